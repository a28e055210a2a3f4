#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/utf8.hpp"
#include "server/protocols/llama_server/handlers.hpp"
#include "server/protocols/openai/chat.hpp"
#include "server/protocols/openai/prompts.hpp"

// What a model can tell without its weights. The routes for tokens also take vLLM's fields, which
// lm-eval sends.
namespace burro::server::llama_server {
namespace {

// With its piece, a token takes some hundred bytes.
constexpr size_t max_shown_tokens = 1 << 21;

Json spelling_json(const Tokenizer& tokenizer, std::optional<Token> token) {
  return token ? Json(tokenizer.bytes(*token)) : Json();
}

std::string template_source(const ServedModel& model) {
  if (const std::optional<TemplateSource>& given = model.defaults().chat_template) {
    return given->text;
  }
  Metadata keys;
  write_chat_template_keys(model.checkpoint(), keys);
  return keys.find<std::string>("tokenizer.chat_template").value_or("");
}

bool is_loaded(const Service& service, const ServedModel& model) {
  return std::ranges::any_of(service.status().models, [&](const LoadedModelStatus& loaded) {
    return loaded.stored.name == model.name();
  });
}

Json piece_json(const std::string& bytes) {
  return utf8::is_valid(bytes) ? Json(bytes)
                               : Json(std::vector<uint8_t>(bytes.begin(), bytes.end()));
}

}  // namespace

Json settings_json(const GenerationSettings& settings) {
  const SamplingSettings& sampling = settings.sampling;
  return {{"n_predict", settings.max_tokens.value_or(-1)},
          {"max_tokens", settings.max_tokens.value_or(-1)},
          {"seed", static_cast<int64_t>(sampling.seed)},
          {"temperature", sampling.temperature},
          {"top_k", sampling.top_k},
          {"top_p", sampling.top_p},
          {"min_p", sampling.min_p},
          {"repeat_last_n", sampling.penalty_window},
          {"repeat_penalty", sampling.repeat_penalty},
          {"presence_penalty", sampling.presence_penalty},
          {"frequency_penalty", sampling.frequency_penalty},
          {"stop", settings.stop_strings},
          {"ignore_eos", settings.ignore_end},
          {"n_probs", settings.answer_alternatives.value_or(0)}};
}

void show_properties(Call& call) {
  const auto model = call.service.open(call.exchange.query("model"));
  const Tokenizer& tokenizer = model->tokenizer();
  Json settings = settings_json(model->default_completion().settings);
  settings["seed"] = -1;  // each request gets a new one
  call.reply({{"default_generation_settings",
               {{"n_ctx", model->context()}, {"params", std::move(settings)}}},
              {"total_slots", call.service.most_running()},
              {"build_info", "burro " BURRO_VERSION},
              {"model_alias", model->name()},
              {"model_path", model->name()},
              {"chat_template", template_source(*model)},
              {"bos_token", spelling_json(tokenizer, tokenizer.bos())},
              {"eos_token", spelling_json(tokenizer, tokenizer.eos())},
              {"is_sleeping", !is_loaded(call.service, *model)},
              {"modalities", {{"vision", false}, {"audio", false}}}});
}

void show_tokenizer(Call& call) {
  const auto model = call.service.open(call.exchange.query("model"));
  const Tokenizer& tokenizer = model->tokenizer();
  call.reply({{"bos_token", spelling_json(tokenizer, tokenizer.bos())},
              {"eos_token", spelling_json(tokenizer, tokenizer.eos())},
              {"model_max_length", model->context()},
              {"chat_template", template_source(*model)}});
}

// Like a model's, an adapter's path is not for clients to see.
void list_adapters(Call& call) {
  const auto model = call.service.open(call.exchange.query("model"));
  Json list = Json::array();
  for (const AdapterChoice& adapter : model->adapters()) {
    list.push_back({{"id", list.size()}, {"path", adapter.name()}, {"scale", adapter.scale}});
  }
  call.reply(list);
}

void tokenize(Call& call) {
  const JsonField request = call.request();
  const auto model = call.service.open(request["model"].text_or(""));
  const Tokenizer& tokenizer = model->tokenizer();
  const bool is_vllms = request["prompt"] && !request["content"];
  const std::vector<Token> tokens = openai::read_tokens(
      request[is_vllms ? "prompt" : "content"], tokenizer,
      {.add_special = request[is_vllms ? "add_special_tokens" : "add_special"].flag_or(is_vllms),
       .parse_special = request["parse_special"].flag_or(true)});
  if (tokens.size() > max_shown_tokens) {
    fail("the text has {} tokens, and the limit is {}; send it in parts", tokens.size(),
         max_shown_tokens);
  }

  Json list = tokens;
  if (request["with_pieces"].flag_or(false)) {
    for (size_t index = 0; index < tokens.size(); ++index) {
      list[index] = {{"id", tokens[index]}, {"piece", piece_json(tokenizer.bytes(tokens[index]))}};
    }
  }
  call.reply({{"tokens", std::move(list)}, {"count", tokens.size()}});
}

void detokenize(Call& call) {
  const JsonField request = call.request();
  const auto model = call.service.open(request["model"].text_or(""));
  const Tokenizer& tokenizer = model->tokenizer();
  std::vector<Token> tokens;
  for (const JsonField& item : request["tokens"].items()) {
    tokens.push_back(static_cast<Token>(item.integer(0, tokenizer.size() - 1)));
  }
  const std::string text = openai::text_of(tokens, tokenizer);
  call.reply({{"content", text}, {"prompt", text}});
}

void apply_template(Call& call) {
  const JsonField request = call.request();
  const auto model = call.service.open(request["model"].text_or(""));
  call.reply({{"prompt", model->prompter().render(openai::read_chat_request(request, *model))}});
}

}  // namespace burro::server::llama_server
