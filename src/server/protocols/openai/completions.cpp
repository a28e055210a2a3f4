#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/requests/completion_json.hpp"
#include "api/service/infill.hpp"
#include "base/utf8.hpp"
#include "server/protocols/openai/handlers.hpp"
#include "server/protocols/openai/prompts.hpp"
#include "server/protocols/openai/response.hpp"

namespace burro::server::openai {
namespace {

// A part of a character is spelled "bytes:\xe2\x82", so that two such tokens are two keys.
std::string token_name(const std::string& bytes) {
  if (utf8::is_valid(bytes)) {
    return bytes;
  }
  std::string name = "bytes:";
  for (const char byte : bytes) {
    name += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
  return name;
}

int64_t characters_begun(std::string_view bytes) {
  return std::ranges::count_if(bytes, [](char byte) { return (byte & 0xC0) != 0x80; });
}

class TextWriter final : public ChoiceWriter {
 public:
  TextWriter(Tokenizer tokenizer, std::span<const Prompt> prompts, const Completion& completion,
             bool echoes)
      : tokenizer_(std::move(tokenizer)),
        prompts_(prompts),
        choices_per_prompt_(completion.choices),
        echoes_(echoes),
        has_logprobs_(completion.settings.answer_alternatives ||
                      completion.settings.prompt_alternatives),
        progress_(prompts.size() * completion.choices) {}

  Names names() const override { return {"cmpl-", "text_completion", "text_completion"}; }

  Json whole(int index, const Choice& choice) override {
    Json json = write(index, choice, choice.content);
    json["finish_reason"] = choice.finish_reason();
    return json;
  }

  Json piece(int index, const Choice& choice, const ReplyEvent* event) override {
    return write(index, choice, event != nullptr ? event->text : "");
  }

 private:
  struct Progress {
    bool has_begun = false;
    int64_t offset = 0;  // in characters
  };

  Json write(int index, const Choice& choice, std::string text) {
    Progress& progress = progress_[index];
    const Prompt& prompt = prompts_[index / choices_per_prompt_];
    std::vector<TokenReport> reports;
    if (!std::exchange(progress.has_begun, true) && echoes_) {
      text.insert(0, prompt.text ? *prompt.text : text_of(prompt.tokens, tokenizer_));
      reports.push_back({.token = prompt.tokens.front(), .is_prompt = true});
    }
    Json json{{"index", index}, {"text", std::move(text)}, {"logprobs", nullptr}};
    if (has_logprobs_) {
      reports.insert(reports.end(), choice.prompt_tokens.begin(), choice.prompt_tokens.end());
      reports.insert(reports.end(), choice.tokens.begin(), choice.tokens.end());
      json["logprobs"] = logprobs(reports, progress.offset);
    }
    return json;
  }

  // Four lists side by side. Nothing predicts a prompt's first token, so it has nulls.
  Json logprobs(std::span<const TokenReport> reports, int64_t& offset) const {
    Json json;
    for (const char* list : {"tokens", "token_logprobs", "top_logprobs", "text_offset"}) {
      json[list] = Json::array();
    }
    for (const TokenReport& report : reports) {
      const std::string bytes = tokenizer_.bytes(report.token);
      Json top;
      for (const TokenChance& other : report.alternatives) {
        top.emplace(token_name(tokenizer_.bytes(other.token)), Json(other.log_probability));
      }
      Json own;
      if (report.log_probability) {
        own = *report.log_probability;
        top.emplace(token_name(bytes), Json(own));
      }
      json["tokens"].push_back(token_name(bytes));
      json["token_logprobs"].push_back(std::move(own));
      json["top_logprobs"].push_back(std::move(top));
      json["text_offset"].push_back(offset);
      offset += characters_begun(bytes);
    }
    return json;
  }

  Tokenizer tokenizer_;
  std::span<const Prompt> prompts_;
  int64_t choices_per_prompt_;
  bool echoes_;
  bool has_logprobs_;
  std::vector<Progress> progress_;
};

void add_suffix(ServedModel& model, const std::string& suffix, std::vector<Prompt>& prompts) {
  for (Prompt& prompt : prompts) {
    if (!prompt.text) {
      fail(R"(with a "suffix", the "prompt" must be text)");
    }
    prompt.tokens = infill_prompt(model, *prompt.text, suffix);
  }
}

}  // namespace

void complete(Call& call) {
  const JsonField request = call.request();
  const auto model = call.service.open(request["model"].text_or(""));
  Completion completion = model->default_completion();
  read_completion_settings(request.value, completion, {"echo", "suffix"});
  std::vector<Prompt> prompts = read_prompts(request["prompt"], model->tokenizer());

  const bool echoes = request["echo"].flag_or(false);
  if (const std::string suffix = request["suffix"].text_or(""); !suffix.empty()) {
    if (echoes) {
      fail(R"(a request cannot have both "echo" and a "suffix")");
    }
    add_suffix(*model, suffix, prompts);
    add_infill_stops(*model, completion);
  }
  if (GenerationSettings& settings = completion.settings; echoes && !settings.prompt_alternatives) {
    settings.prompt_alternatives = settings.answer_alternatives;
  }
  TextWriter writer(model->tokenizer(), prompts, completion, echoes);
  respond(call, model, requests_for(*model, completion, prompts), completion.choices, writer);
}

}  // namespace burro::server::openai
