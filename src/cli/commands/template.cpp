#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/input.hpp"
#include "cli/terminal/output.hpp"
#include "text/template/chat_template.hpp"

namespace burro::cli {

void template_command(Options& options) {
  std::string name;
  std::string file = "-";
  std::optional<std::filesystem::path> template_file;
  add_model_name(options, name);
  options.text("-f,--file", "FILE", file,
               R"(JSON with "messages" and "tools" (default: standard input))");
  options.text("--chat-template-file", "FILE", template_file,
               "A Jinja template in place of the model's");
  options.parse();

  const Checkpoint checkpoint = open_model_files(name, CheckpointParts::settings_only);
  const std::optional<ChatTemplate> chat_template = load_chat_template(checkpoint, template_file);
  if (!chat_template) {
    fail("{} has no chat template; give one with --chat-template-file", name);
  }
  const std::string json = read_text_input(file);
  print(chat_template->render(parse_chat_request(json, name_of_input(file))));
}

}  // namespace burro::cli
