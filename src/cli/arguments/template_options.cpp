#include "cli/arguments/template_options.hpp"

#include "text/template/jinja/json.hpp"

namespace burro::cli {
namespace {

jinja::Dict laid_over(const jinja::Dict& below, const jinja::Dict& above) {
  jinja::DictBuilder both;
  both.set_all(below);
  both.set_all(above);
  return both.finish();
}

}  // namespace

void TemplateOptions::add_to(Options& options) {
  options.add({"--chat-template-kwargs", "JSON", "Variables for the chat template, as an object",
               [this](const std::string& json) { add_variables(json); }});
  options.add({"--reasoning", "WHEN", "on, off or auto (default): whether the model thinks first",
               [this](const std::string& when) {
                 if (when != "auto") {
                   add_variables(fmt::format(R"({{"enable_thinking": {}}})", parse_boolean(when)));
                 }
               }});
  options.add({"--reasoning-effort", "LEVEL", "For a template that reads it: low, medium or high",
               [this](const std::string& level) {
                 if (level.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos) {
                   throw UsageError(fmt::format("'{}' is not a level such as low", level));
                 }
                 if (level != "default") {
                   add_variables(fmt::format(R"({{"reasoning_effort": "{}"}})", level));
                 }
               }});
}

void TemplateOptions::add_variables(const std::string& json) {
  try {
    const jinja::Value value = jinja::parse_json(json, "the value");
    if (!value.is<jinja::Dict>()) {
      fail("the value must be a JSON object");
    }
    variables_ = laid_over(variables_, value.dict());
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  identity_ += json;
}

}  // namespace burro::cli
