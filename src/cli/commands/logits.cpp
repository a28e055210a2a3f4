#include <algorithm>

#include "api/model/pipeline.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "formats/npy.hpp"

namespace burro::cli {
namespace {

// "1,2,3", or "[1, 2, 3]" as `tokenize` prints it.
std::vector<Token> parse_tokens(std::string_view text) {
  std::vector<Token> tokens;
  for (const std::string_view item : split_items(trimmed(text, "[] \n"))) {
    tokens.push_back(static_cast<Token>(parse_integer(item, INT32_MIN, INT32_MAX)));
  }
  return tokens;
}

}  // namespace

void logits_command(Options& options) {
  std::string name;
  std::vector<Token> tokens;
  std::string output;
  size_t chunk = INT32_MAX;
  ModelOptions model_options;
  add_model_name(options, name);
  options.add({.names = "--tokens",
               .placeholder = "IDS",
               .help = "Token ids, such as 1,2,3",
               .set = [&](const std::string& text) { tokens = parse_tokens(text); },
               .required = true});
  options
      .text("-o,--output", "FILE", output,
            "The .npy file: float32 [tokens, vocabulary], or hidden states")
      .required = true;
  options.integer("--chunk", chunk, 1, INT32_MAX, "Feed N tokens at a time (default: all)");
  add_engine_options(options, model_options);
  add_pipeline_option(options, model_options);
  options.parse();
  if (model_options.is_pipelined && !lead_pipeline(name, model_options)) {
    return;
  }

  Model model(name, model_options);
  model.fit_cache_to(std::ssize(tokens));
  Engine& engine = model.engine();
  engine.check_fits("the input", std::ssize(tokens));
  engine.check_in_vocabulary(tokens);
  Sequence sequence = engine.new_sequence();
  if (engine.decoder_start()) {
    sequence.restart_with_source(tokens);
  }
  NpyWriter writer(output, {std::ssize(tokens), engine.row_size()});
  const auto write_row = [&](int, int64_t, std::span<const float> row) { writer.write(row); };
  for (size_t begin = 0; begin < tokens.size(); begin += chunk) {
    const auto part = std::span(tokens).subspan(begin, std::min(chunk, tokens.size() - begin));
    engine.feed({&sequence, part, std::ssize(part)}, write_row);
  }
  writer.commit();
}

}  // namespace burro::cli
