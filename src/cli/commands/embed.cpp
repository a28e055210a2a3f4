#include "api/model/texts.hpp"
#include "cli/commands.hpp"
#include "cli/common/lines.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {

void embed_command(Options& options) {
  LinesJob job(options, ModelOutput::embedding);
  std::optional<std::string> prompt;
  std::optional<std::string> prompt_name;
  options.text("--prompt", "TEXT", prompt, "Put this before each line");
  options.text("--prompt-name", "NAME", prompt_name,
               "The same with one of the model's own prompts");
  job.parse();
  if (prompt && prompt_name) {
    throw UsageError("--prompt cannot be combined with --prompt-name");
  }

  Model& model = job.model();
  const std::string prefix = prompt ? *prompt : find_prompt(model, prompt_name);
  embed(model, job.read_lines(), prefix,
        [](std::span<const float> row) { print(json_array(row) + "\n"); });
}

}  // namespace burro::cli
