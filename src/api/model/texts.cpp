#include "api/model/texts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro {
namespace {

// Bounds the tokens that wait for their batch.
constexpr size_t texts_at_once = 4096;

void read_texts(Model& model, const TextFraming& framing, Texts texts, OutputReceiver receive) {
  const TextFramer frame(model, framing);
  Engine& engine = model.engine();
  const int64_t limit = engine.context();
  std::vector<size_t> shortened;
  for (size_t first = 0; first < texts.size(); first += texts_at_once) {
    std::vector<WholeInput> inputs;
    for (size_t index = first; index < std::min(texts.size(), first + texts_at_once); ++index) {
      FramedText framed = frame(texts[index], limit);
      if (framed.input.tokens.empty()) {
        fail("text {} is empty, and this model needs at least one token", index + 1);
      }
      if (framed.was_cut) {
        shortened.push_back(index + 1);
      }
      inputs.push_back(std::move(framed.input));
    }
    read_packed(engine, inputs, receive);
  }
  if (!shortened.empty()) {
    log::warn("{} of {} texts were cut to the limit of {} tokens; the first is number {}",
              shortened.size(), texts.size(), limit, shortened.front());
  }
}

}  // namespace

TextFramer::TextFramer(Model& model, const TextFraming& framing)
    : model_(model), framing_(framing) {
  if (!framing.prefix.empty() && !model.description().inputs.pools_prompt) {
    fail("the model leaves its prompt out of the pooling (include_prompt), which is not supported");
  }
  if (const size_t count = model.description().labels.size(); framing.query && count != 1) {
    fail("a reranker gives one score, but this model has {} classes; try `burro classify`", count);
  }
  if (model.description().kind == ModelKind::decoder && !model.description().labels.empty()) {
    if (!framing.query) {
      fail("this model judges a text by a query; try `burro rerank`");
    }
    question_.emplace(model.checkpoint(), find_prompt(model, std::nullopt));
  }
}

std::string TextFramer::prepare(std::string_view text) const {
  const bool lowers = model_.description().inputs.lowers_case;
  return std::string(lowers ? jinja::to_lower_case(jinja::Text(std::string(text))).view() : text);
}

// A cut takes what comes before the question's ending, since the answer follows that.
FramedText TextFramer::ask_about(std::string_view text, int64_t limit) const {
  const auto encode = [&](std::string_view part) {
    return model_.tokenizer().encode(prepare(part), {.add_special = false});
  };
  std::vector<Token> tokens = encode(question_.value().fill(framing_.query.value(), text));
  if (std::ssize(tokens) <= limit) {
    return {{std::move(tokens)}, false};
  }
  const std::vector<Token> ending = encode(question_.value().ending());
  if (std::ssize(ending) >= limit) {
    fail("a limit of {} tokens leaves no room for the query and the text", limit);
  }
  tokens.resize(limit - ending.size());
  tokens.insert(tokens.end(), ending.begin(), ending.end());
  return {{std::move(tokens)}, true};
}

FramedText TextFramer::operator()(std::string_view text, int64_t limit) const {
  if (question_) {
    return ask_about(text, limit);
  }
  const Tokenizer& tokenizer = model_.tokenizer();
  const std::string whole = prepare(fmt::format("{}{}", framing_.prefix, text));
  EncodedInput encoded = framing_.query
                             ? tokenizer.encode_input(prepare(*framing_.query), whole, limit)
                             : tokenizer.encode_input(whole, std::nullopt, limit);
  const int64_t second = std::ranges::find(encoded.types, 1) - encoded.types.begin();
  return {{std::move(encoded.tokens), second}, encoded.dropped > 0};
}

std::string find_prompt(const Model& model, const std::optional<std::string>& name) {
  const SentenceInputs& inputs = model.description().inputs;
  const std::string wanted = name.value_or(inputs.default_prompt);
  if (const auto found = inputs.prompts.find(wanted); found != inputs.prompts.end()) {
    return found->second;
  }
  if (wanted.empty()) {
    return "";
  }
  std::vector<std::string_view> names;
  names.reserve(inputs.prompts.size());
  for (const auto& [known, prompt] : inputs.prompts) {
    names.push_back(known);
  }
  fail("the model has no prompt named \"{}\"; it has {}", wanted,
       names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

void embed(Model& model, Texts texts, std::string_view prompt, OutputReceiver receive) {
  read_texts(model, {.prefix = prompt}, texts, receive);
}

void classify(Model& model, Texts texts, OutputReceiver receive) {
  std::vector<float> shares;
  read_texts(model, {}, texts, [&](std::span<const float> scores) {
    shares.assign(scores.begin(), scores.end());
    turn_into_probabilities(model.description().class_scores, shares);
    receive(shares);
  });
}

void rerank(Model& model, std::string_view query, Texts texts, FunctionRef<void(float)> receive) {
  read_texts(model, {.query = query}, texts,
             [&](std::span<const float> scores) { receive(scores.front()); });
}

}  // namespace burro
