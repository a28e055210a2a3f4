#include <fmt/ranges.h>

#include "base/log.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/input.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {

void tokenize_command(Options& options) {
  std::string name;
  std::string file = "-";
  bool no_special = false;
  add_model_name(options, name);
  options.text("-f,--file", "FILE", file, "The text (default: standard input)");
  options.flag("--no-special", no_special, "Add no BOS or EOS");
  options.parse();

  const Tokenizer tokenizer =
      load_tokenizer(open_model_files(name, CheckpointParts::settings_only));
  const std::string text = read_input(file);
  if (decode_text(text) != text) {
    log::warn(
        "{} begins with a byte order mark, and is tokenized byte for byte; save it as plain UTF-8",
        name_of_input(file));
  }
  const std::vector<Token> tokens = tokenizer.encode(text, {.add_special = !no_special});
  print(fmt::format("[{}]\n", fmt::join(tokens, ", ")));
}

}  // namespace burro::cli
