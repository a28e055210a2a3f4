#include "api/model/texts.hpp"
#include "cli/commands.hpp"
#include "cli/common/lines.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {

void rerank_command(Options& options) {
  LinesJob job(options, ModelOutput::classes);
  std::string query;
  options.text("QUERY", "QUERY", query, "What each line should answer").required = true;
  job.parse();

  Model& model = job.model();
  rerank(model, query, job.read_lines(), [](float score) { print(json_float(score) + "\n"); });
}

}  // namespace burro::cli
