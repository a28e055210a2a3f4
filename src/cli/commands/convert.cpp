#include "toolchain/convert.hpp"

#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"

namespace burro::cli {

namespace {

ElementType parse_float_type(const std::string& text) {
  const std::optional<ElementType> type = find_element_type(text);
  if (!type || !is_float(*type)) {
    throw UsageError(fmt::format("'{}' is not one of f32, f16, bf16", text));
  }
  return *type;
}

}  // namespace

void convert_command(Options& options) {
  std::string name;
  std::string output;
  std::optional<ElementType> type;
  add_model_name(options, name);
  options.text("-o,--output", "FILE", output, "The GGUF file").required = true;
  options.add({"--type", "TYPE", "f32, f16 or bf16 (default: the model's own)",
               [&](const std::string& text) { type = parse_float_type(text); }});
  options.parse();

  convert_to_gguf(open_model_files(name), output, type);
}

}  // namespace burro::cli
