#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "api/model/model.hpp"
#include "engine/packing.hpp"
#include "text/template/rerank_prompt.hpp"

// Many texts through an embedding model or a classifier. Each gives one row, in their order. A text
// that is longer than the model's limit is cut to it, with a warning.
namespace burro {

using Texts = std::span<const std::string_view>;

// Each text follows `prefix`, and with a `query` is the second of a pair.
struct TextFraming {
  std::string_view prefix;
  std::optional<std::string_view> query;
};

struct FramedText {
  WholeInput input;
  bool was_cut;
};

// Turns texts into a model's inputs. It refuses a framing that the model cannot take.
class TextFramer {
 public:
  TextFramer(Model& model, const TextFraming& framing);

  FramedText operator()(std::string_view text, int64_t limit) const;

 private:
  std::string prepare(std::string_view text) const;
  FramedText ask_about(std::string_view text, int64_t limit) const;

  Model& model_;
  TextFraming framing_;
  std::optional<RerankPrompt> question_;  // for a decoder that reranks
};

// The model's prompt of that name, or its default one, or nothing.
std::string find_prompt(const Model& model, const std::optional<std::string>& name);

// For ModelOutput::embedding. `prompt` goes before each text.
void embed(Model& model, Texts texts, std::string_view prompt, OutputReceiver receive);

// For ModelOutput::classes: each class's probability, and each text's raw score as an answer.
void classify(Model& model, Texts texts, OutputReceiver receive);
void rerank(Model& model, std::string_view query, Texts texts, FunctionRef<void(float)> receive);

}  // namespace burro
