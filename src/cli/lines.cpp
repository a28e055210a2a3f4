#include "cli/lines.hpp"

#include <algorithm>

#include "cli/input.hpp"
#include "cli/model_options.hpp"

namespace burro::cli {

LinesJob::LinesJob(Options& options, ModelOutput output)
    : options_(options), model_options_{.output = output} {
  add_model_name(options, name_);
}

void LinesJob::parse() {
  options_.text("-f,--file", "FILE", file_, "One text on each line (default: standard input)");
  add_engine_options(options_, model_options_,
                     "The most tokens of a text; the rest is cut (default: the model's own)");
  options_.parse();
}

Model& LinesJob::model() {
  return model_ ? *model_ : model_.emplace(name_, model_options_);
}

std::vector<std::string_view> LinesJob::read_lines() {
  text_ = read_text_input(file_);
  const char line_break = text_.find('\n') == std::string::npos ? '\r' : '\n';
  std::vector<std::string_view> lines;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find(line_break));
    lines.push_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  }
  return lines;
}

}  // namespace burro::cli
