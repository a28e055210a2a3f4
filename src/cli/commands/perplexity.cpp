#include "engine/perplexity.hpp"

#include <algorithm>

#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/input.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {
namespace {

// The reference runs on the CPU as its file has it: not quantized, adapted or thinned out.
ModelOptions options_for_reference(Model& model, ModelOptions options, int64_t window) {
  options.quantization.reset();
  options.adapters.clear();
  options.cache_type = ModelOptions().cache_type;
  options.cache_fallback.reset();
  options.least_expert_share = 0;
  options.resources.device = {};
  options.context = window;
  options.host = model.host()->device ? nullptr : model.host();
  return options;
}

void check_same_tokens(Model& model, Model& reference, std::string_view text) {
  const EncodeOptions plain{.add_special = false, .parse_special = false};
  if (model.tokenizer().encode(text, plain) != reference.tokenizer().encode(text, plain)) {
    fail("the models cannot be compared: they cut the text into different tokens");
  }
}

std::string result_json(const PerplexityResult& result) {
  return fmt::format(R"({{"perplexity": {}, "kl": {}, "top1": {}, "standard_error": {}, )"
                     R"("reference_perplexity": {}, "windows": {}, "scored_tokens": {}}})"
                     "\n",
                     json_number(result.perplexity), json_number(result.kl),
                     json_number(result.top1), json_number(result.standard_error),
                     json_number(result.reference_perplexity), result.windows,
                     result.scored_tokens);
}

std::string result_text(const PerplexityResult& result) {
  std::string text =
      fmt::format("perplexity       {:.4f} +/- {:.4f} ({} tokens in {} windows)\n",
                  result.perplexity, result.standard_error, result.scored_tokens, result.windows);
  if (result.kl) {
    text += fmt::format("reference        {:.4f}\n", *result.reference_perplexity);
    text += fmt::format("KL divergence    {:.6f}\n", *result.kl);
    text += fmt::format("same top token   {:.2f}%\n", 100 * *result.top1);
  }
  return text;
}

}  // namespace

void perplexity_command(Options& options) {
  std::string name;
  std::string file;
  std::optional<std::string> reference_name;
  bool json = false;
  PerplexitySettings settings;
  ModelOptions model_options;
  add_model_name(options, name);
  options.text("-f,--file", "FILE", file, "The text; - is standard input").required = true;
  options.text("--against", "MODEL", reference_name,
               "A reference, for KL divergence and top-1 agreement");
  options.integer("--chunks", settings.max_windows, 1, INT32_MAX, "Score the first N windows only");
  options.flag("--json", json, "Print JSON");
  add_engine_options(options, model_options, "The tokens in a window (default 512)");
  options.parse();

  const std::string text = read_prose_input(file);
  Model model(name, model_options);
  const Tokenizer& tokenizer = model.tokenizer();
  const std::vector<Token> tokens = tokenizer.encode(text, {.parse_special = false});
  settings.bos = tokenizer.adds_bos() ? tokenizer.bos() : std::nullopt;
  settings.window = model_options.context > 0
                        ? model_options.context
                        : std::min(settings.window, model.limits().wanted_context);
  Engine& engine = model.engine();

  std::optional<Model> reference;
  if (reference_name) {
    reference.emplace(*reference_name,
                      options_for_reference(model, model_options, settings.window));
    check_same_tokens(model, *reference, text);
  }
  const PerplexityResult result =
      measure_perplexity(engine, reference ? &reference->engine() : nullptr, tokens, settings);
  print(json ? result_json(result) : result_text(result));
}

}  // namespace burro::cli
