#include "cli/common/lines.hpp"

#include "cli/arguments/model_options.hpp"
#include "cli/terminal/input.hpp"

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
  text_ = read_prose_input(file_);
  return split_lines(text_);
}

}  // namespace burro::cli
