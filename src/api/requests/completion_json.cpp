#include "api/requests/completion_json.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>

#include "api/requests/chat_json.hpp"
#include "api/requests/invalid_field.hpp"
#include "base/escapes.hpp"

namespace burro {
namespace {

using Names = std::span<const std::string_view>;

// As in OpenAI's API, where the lowest is a ban.
constexpr double max_logit_bias = 100;

constexpr int64_t short_penalty_window = 64;

constexpr std::string_view idle_fields[] = {"model", "stream", "stream_options",
                                            "user",  "store",  "metadata"};

constexpr std::string_view fields_for_messages[] = {"tools",
                                                    "tool_choice",
                                                    "documents",
                                                    "chat_template_kwargs",
                                                    "add_generation_prompt",
                                                    "continue_final_message"};

// Settings of other servers that would change the answer, with the values that change nothing.
constexpr const char* unimplemented_settings = R"({
    "adaptive_target": [-1], "allowed_token_ids": [], "audio": [], "bad_words": [[]],
    "best_of": [1], "chat_template": [], "dry_multiplier": [0],
    "dynatemp_range": [0], "echo": [false], "function_call": ["none", "auto"], "functions": [[]],
    "grammar_lazy": [false], "guided_choice": [], "guided_grammar": [], "guided_json": [],
    "guided_regex": [], "image_data": [[]], "include_stop_str_in_output": [false],
    "min_keep": [0, 1], "min_tokens": [0], "mirostat": [0], "mirostat_mode": [0],
    "modalities": [["text"]], "moderation": [], "n_indent": [0], "no_repeat_ngram_size": [0],
    "post_sampling_probs": [false], "preserved_tokens": [[]], "reasoning_budget_end_tag": [""],
    "reasoning_budget_end_tags": [[]], "reasoning_budget_message": [""],
    "reasoning_budget_start_tag": [""], "reasoning_format": ["auto", "deepseek"],
    "skip_special_tokens": [true], "stop_token_ids": [[]], "structured_outputs": [],
    "suffix": [""], "t_max_predict_ms": [0, -1], "tfs_z": [1], "top_a": [0],
    "top_n_sigma": [-1, 0], "truncate_prompt_tokens": [], "typ_p": [1], "typical_p": [1],
    "use_beam_search": [false], "verbosity": ["medium"], "web_search_options": [],
    "xtc_probability": [0]})";

bool is_among(Names names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// Any negative count is no limit, and the context caps the others.
void read_max_tokens(const JsonField& field, Completion& completion) {
  const int64_t count = std::min<int64_t>(field.integer(-2, INT64_MAX), INT32_MAX);
  completion.settings.max_tokens = count < 0 ? std::nullopt : std::optional(count);
}

void read_stop(const JsonField& field, Completion& completion) {
  if (field.value.size() > max_stop_strings) {
    field.refuse(fmt::format("at most {} strings", max_stop_strings));
  }
  std::vector<std::string>& stops = completion.settings.stop_strings;
  stops.clear();
  for (const JsonField& item : field.value.is_array() ? field.items() : std::vector{field}) {
    stops.push_back(item.text());
  }
  std::erase(stops, "");
}

float read_bias(const JsonField& field) {
  const bool is_ban = field.value == false || field.value == -max_logit_bias;
  return is_ban ? -std::numeric_limits<float>::infinity()
                : field.number(-max_logit_bias, max_logit_bias);
}

// OpenAI's object, or llama-server's list of pairs.
void read_logit_bias(const JsonField& field, Completion& completion) {
  auto& biases = completion.settings.sampling.logit_biases;
  if (field.value.is_array()) {
    for (const JsonField& pair : field.items()) {
      const std::vector<JsonField> parts = pair.items();
      if (parts.size() != 2) {
        pair.refuse("a token id and a bias");
      }
      biases.emplace_back(parts[0].integer(0, INT32_MAX), read_bias(parts[1]));
    }
    return;
  }
  for (const auto& entry : field.value.items()) {
    const std::string& key = entry.key();
    Token token = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), token);
    if (error != std::errc() || end != key.data() + key.size()) {
      field.refuse("an object from token ids to biases");
    }
    biases.emplace_back(token, read_bias({field.name + "." + key, entry.value()}));
  }
}

// Those that the list leaves out are off.
void read_adapter_scales(const JsonField& field, Completion& completion) {
  std::vector<float>& scales = completion.settings.adapter_scales;
  for (const JsonField& item : field.items()) {
    const int64_t id = item["id"].integer(0, max_adapters - 1);
    scales.resize(std::max(std::ssize(scales), id + 1));
    scales[id] = item["scale"] ? item["scale"].number(-max_adapter_scale, max_adapter_scale) : 1;
  }
}

void read_alternatives(const JsonField& field, Completion& completion) {
  if (const int64_t count = field.integer(0, max_alternatives); count > 0) {
    completion.settings.answer_alternatives = count;
  }
}

// A flag for a chat, or a count of alternatives for a text.
void read_logprobs(const JsonField& field, Completion& completion) {
  std::optional<int64_t>& alternatives = completion.settings.answer_alternatives;
  if (!field.value.is_boolean()) {
    alternatives = field.integer(0, max_alternatives);
  } else {
    alternatives = field.flag() ? std::optional(alternatives.value_or(0)) : std::nullopt;
  }
}

// llama-server's chain of samplers: those that it leaves out are off.
void read_samplers(const JsonField& field, Completion& completion) {
  static const std::vector<std::string> usual_order{
      "penalties", "dry",   "top_n_sigma", "top_k",       "typ_p", "typical_p",
      "top_p",     "min_p", "xtc",         "temperature", "infill"};
  auto position = usual_order.begin();
  for (const JsonField& item : field.items()) {
    position = std::find(position, usual_order.end(), item.text());
    if (position == usual_order.end()) {
      field.refuse("in llama.cpp's default order, since the order cannot be changed");
    }
  }
  const auto has = [&](const char* name) {
    return std::find(field.value.begin(), field.value.end(), name) != field.value.end();
  };
  SamplingSettings& sampling = completion.settings.sampling;
  sampling.penalty_window = has("penalties") ? sampling.penalty_window : 0;
  sampling.top_k = has("top_k") ? sampling.top_k : 0;
  sampling.top_p = has("top_p") ? sampling.top_p : 1;
  sampling.min_p = has("min_p") ? sampling.min_p : 0;
  sampling.temperature = has("temperature") ? sampling.temperature : 1;
  // That sampler keeps only the few likeliest tokens, so the nearest thing is to take the first.
  sampling.temperature = has("infill") ? 0 : sampling.temperature;
}

void read_schema(const JsonField& field, Completion& completion) {
  completion.grammar = json_schema_grammar(to_text(field.value), field.name);
}

void read_grammar(const JsonField& field, Completion& completion) {
  if (const std::string text = field.text(); !text.empty()) {
    completion.grammar = parse_gbnf(text, field.name);
  }
}

void read_response_format(const JsonField& field, Completion& completion) {
  const Json& type = field["type"].value;
  const JsonField schema = field["schema"] ? field["schema"] : field["json_schema"]["schema"];
  if ((type == "json_schema" || type == "json_object") && schema) {
    const bool is_relaxed = field["json_schema"]["strict"].value == false;
    completion.grammar = json_schema_grammar(to_text(schema.value), schema.name,
                                             is_relaxed ? Strictness::relaxed : Strictness::strict);
  } else if (type == "json_object") {
    completion.grammar = json_grammar();
  } else if (type == "text") {
    completion.grammar.reset();
  } else {
    field.refuse(R"(of type "text", "json_object", or "json_schema" with a json_schema.schema)");
  }
}

void read_tool_choice(const JsonField& field, Completion& completion) {
  using Kind = ToolChoice::Kind;
  ToolChoice& choice = completion.tool_choice;
  if (const JsonField name = field["function"]["name"]) {
    choice.kind = Kind::named;
    choice.name = name.text();
  } else if (const JsonField allowed = field["allowed_tools"]) {
    const JsonField mode = allowed["mode"];
    if (mode.value != "auto" && mode.value != "required") {
      mode.refuse(R"("auto" or "required")");
    }
    choice.kind = mode.value == "auto" ? Kind::automatic : Kind::required;
  } else if (field.value == "none" || field.value == "required") {
    choice.kind = field.value == "none" ? Kind::none : Kind::required;
  } else if (field.value != "auto") {
    field.refuse(R"("auto", "none", "required", {"function": {"name": ...}} or "allowed_tools")");
  }
}

// Gives a request's fields, and remembers which were asked for.
class Fields {
 public:
  explicit Fields(const Json& request) : request_{"", request} {}

  JsonField operator[](std::string_view name) {
    asked_.push_back(name);
    return request_[name];
  }

  bool was_asked(std::string_view name) const { return is_among(asked_, name); }

 private:
  JsonField request_;
  std::vector<std::string_view> asked_;
};

void read_sampling(Fields& fields, SamplingSettings& sampling) {
  const auto read_number = [&](std::string_view name, float& setting, double low, double high) {
    if (const JsonField field = fields[name]) {
      setting = field.number(low, high);
    }
  };
  read_number("temperature", sampling.temperature, 0, max_temperature);
  read_number("top_p", sampling.top_p, 0, 1);
  read_number("min_p", sampling.min_p, 0, 1);
  read_number("repetition_penalty", sampling.repeat_penalty, min_repeat_penalty, max_penalty);
  read_number("repeat_penalty", sampling.repeat_penalty, min_repeat_penalty, max_penalty);
  read_number("presence_penalty", sampling.presence_penalty, -max_penalty, max_penalty);
  read_number("frequency_penalty", sampling.frequency_penalty, -max_penalty, max_penalty);
  if (const JsonField field = fields["top_k"]) {
    sampling.top_k = field.limit().value_or(0);
  }
  if (const JsonField field = fields["repeat_last_n"]) {
    sampling.penalty_window = field.integer(whole_history, INT32_MAX);
  }
  if (const JsonField field = fields["seed"]; field && field.value != -1) {
    sampling.seed = field.integer(INT64_MIN, INT64_MAX);
  }
}

void read_counts_and_flags(Fields& fields, Completion& completion) {
  GenerationSettings& settings = completion.settings;
  for (const char* name : {"n_cmpl", "n"}) {
    if (const JsonField field = fields[name]) {
      completion.choices = field.integer(1, max_choices);
    }
  }
  for (const char* name :
       {"thinking_budget_tokens", "reasoning_budget_tokens", "reasoning_budget"}) {
    if (const JsonField field = fields[name]) {
      settings.thinking_budget = field.limit();
    }
  }
  if (const JsonField field = fields["prompt_logprobs"]) {
    settings.prompt_alternatives = field.integer(0, max_alternatives);
  }
  settings.ignore_end = fields["ignore_eos"].flag_or(settings.ignore_end);
  ToolChoice& tool_choice = completion.tool_choice;
  tool_choice.parallel = fields["parallel_tool_calls"].flag_or(tool_choice.parallel);
}

void read_settings(Fields& fields, Completion& completion) {
  // Of two that set the same thing, the later wins.
  constexpr std::pair<std::string_view, void (*)(const JsonField&, Completion&)> readers[] = {
      {"max_tokens", read_max_tokens},     {"max_completion_tokens", read_max_tokens},
      {"n_predict", read_max_tokens},      {"stop", read_stop},
      {"logit_bias", read_logit_bias},     {"n_probs", read_alternatives},
      {"top_logprobs", read_alternatives}, {"logprobs", read_logprobs},
      {"samplers", read_samplers},         {"response_format", read_response_format},
      {"json_schema", read_schema},        {"grammar", read_grammar},
      {"tool_choice", read_tool_choice},   {"lora", read_adapter_scales},
  };
  const JsonField format = fields["response_format"];
  const JsonField grammar = fields["grammar"];
  const bool constraints[] = {format && format["type"].value != "text",
                              static_cast<bool>(fields["json_schema"]),
                              grammar && !grammar.text().empty()};
  if (std::ranges::count(constraints, true) > 1) {
    fail(R"(a request can have only one of "response_format", "json_schema" and "grammar")");
  }
  read_sampling(fields, completion.settings.sampling);
  read_counts_and_flags(fields, completion);
  for (const auto& [name, read] : readers) {
    if (const JsonField field = fields[name]) {
      read(field, completion);
    }
  }
}

void refuse_unimplemented(const Json& request, Names handled = {}) {
  static const Json settings = Json::parse(unimplemented_settings);
  for (const auto& entry : settings.items()) {
    const JsonField field = JsonField{"", request}[entry.key()];
    const Json& neutral = entry.value();
    if (field && !is_among(handled, field.name) &&
        std::find(neutral.begin(), neutral.end(), field.value) == neutral.end()) {
      const std::string other = neutral.empty() ? "" : " or set it to " + to_text(neutral.front());
      throw InvalidField(
          field.name,
          fmt::format("the field \"{}\" is not supported; leave it out{}", field.name, other));
    }
  }
}

void refuse_fields_for_messages(const Json& request) {
  for (const std::string_view name : fields_for_messages) {
    if (JsonField{"", request}[name]) {
      fail(R"("{}" needs "messages" in place of a "prompt")", name);
    }
  }
}

void refuse_unknown(const Json& request, const Fields& fields, bool is_chat) {
  for (const auto& entry : request.items()) {
    const std::string& name = entry.key();
    const bool is_known =
        fields.was_asked(name) || is_among(idle_fields, name) ||
        (is_chat && (is_among(fields_for_messages, name) || is_among(thinking_fields, name)));
    if (!is_known && !entry.value().is_null()) {
      fail("the field \"{}\" is not supported", on_one_line(name));
    }
  }
}

Completion::Input read_prompt(const JsonField& field) {
  if (field.value.is_string()) {
    return field.text();
  }
  if (!field.value.is_array()) {
    field.refuse("a string or a list of token ids");
  }
  std::vector<Token> tokens;
  for (const JsonField& item : field.items()) {
    tokens.push_back(static_cast<Token>(item.integer(0, INT32_MAX)));
  }
  return tokens;
}

}  // namespace

void read_completion(const Json& request, Completion& completion, UnknownFields unknown) {
  Fields fields(request);
  const bool is_chat = static_cast<bool>(fields["messages"]);
  if (is_chat == static_cast<bool>(fields["prompt"])) {
    fail(R"(a request is an object with either "messages" or a "prompt")");
  }
  refuse_unimplemented(request);
  read_settings(fields, completion);
  if (is_chat) {
    read_chat({"", request}, completion);
  } else {
    refuse_fields_for_messages(request);
    completion.input = read_prompt(fields["prompt"]);
  }
  if (unknown == UnknownFields::refuse) {
    refuse_unknown(request, fields, is_chat);
  }
}

void read_completion_settings(const Json& request, Completion& completion,
                              std::initializer_list<std::string_view> handled) {
  refuse_unimplemented(request, handled);
  refuse_fields_for_messages(request);
  Fields fields(request);
  read_settings(fields, completion);
}

void shorten_penalty_window(const JsonField& settings, Completion& completion) {
  int64_t& window = completion.settings.sampling.penalty_window;
  if (window == whole_history && (settings["repeat_penalty"] || settings["presence_penalty"] ||
                                  settings["frequency_penalty"])) {
    window = short_penalty_window;
  }
}

}  // namespace burro
