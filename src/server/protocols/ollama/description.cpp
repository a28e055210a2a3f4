#include "server/protocols/ollama/description.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "api/service/infill.hpp"
#include "base/error.hpp"
#include "server/protocols/ollama/times.hpp"

namespace burro::server::ollama {
namespace {

int64_t count_parameters(const Checkpoint& checkpoint) {
  int64_t count = 0;
  for (const auto& [name, tensor] : checkpoint.tensors) {
    count += element_count(tensor.shape());
  }
  return count;
}

// "134.52M", "7.6B"
std::string short_count(double count) {
  return count >= 1e9 ? fmt::format("{:.1f}B", count / 1e9) : fmt::format("{:.2f}M", count / 1e6);
}

std::string_view commonest_type(const Checkpoint& checkpoint) {
  std::map<ElementType, int64_t> counts{{ElementType::f32, 0}};
  for (const auto& [name, tensor] : checkpoint.tensors) {
    counts[tensor.type()] += element_count(tensor.shape());
  }
  const auto by_count = [](const auto& entry) { return entry.second; };
  return traits(std::ranges::max_element(counts, {}, by_count)->first).name;
}

Json details(const Checkpoint& checkpoint) {
  const bool is_gguf = checkpoint.format == CheckpointFormat::gguf;
  const std::string family =
      checkpoint.settings.find<std::string>(is_gguf ? "general.architecture" : "model_type")
          .value_or("");
  return {{"parent_model", ""},
          {"format", is_gguf ? "gguf" : "safetensors"},
          {"family", family},
          {"families", Json::array({family})},
          {"parameter_size", short_count(count_parameters(checkpoint))},
          {"quantization_level", commonest_type(checkpoint)}};
}

// Clients ask for the list all the time, and a header holds a whole vocabulary.
Json remembered_details(const hub::StoredModel& stored) {
  static std::mutex mutex;
  static std::map<std::string, Json> known;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = known.try_emplace(stored.path.string() + stored.digest);
  if (is_new) {
    try {
      entry->second = details(open_checkpoint(stored.path));
    } catch (const Error&) {
      entry->second = Json::object();  // the error shows when the model is used
    }
  }
  return entry->second;
}

bool can_think(const Prompter& prompter) {
  const std::vector<ChatMessage> greeting{{"user", "Hello"}};
  try {
    const std::vector<Request> probe =
        prompter.requests_for({.input = make_chat_request(greeting)});
    return !probe.front().syntax.reasoning_end.empty();
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> capabilities(ServedModel& model) {
  std::vector<std::string> found{model.capability()};
  if (found.front() != "completion") {
    return found;
  }
  if (model.prompter().has_template()) {
    found.emplace_back("tools");
  }
  if (can_think(model.prompter())) {
    found.emplace_back("thinking");
  }
  if (can_infill(model)) {
    found.emplace_back("insert");
  }
  return found;
}

// Clients search Ollama's Go template for what a model can do. None is applied here.
std::string template_stand_in(const std::vector<std::string>& abilities) {
  const auto mark = [&](const char* ability, const char* variable) {
    return std::ranges::count(abilities, ability) > 0 ? variable : "";
  };
  return fmt::format("{{{{/* burro applies the model's own template{}{} */}}}}{{{{ .Prompt }}}}",
                     mark("tools", "; tools: .Tools"), mark("insert", "; suffix: .Suffix"));
}

// A line for each value. Clients take the context from num_ctx.
std::string parameter_lines(const ServedModel& model) {
  Json parameters = Json::parse(model.stored().parameters, nullptr, false);
  if (!parameters.is_object()) {
    parameters = Json::object();
  }
  parameters["num_ctx"] = model.context();
  std::string lines;
  for (const auto& parameter : parameters.items()) {
    for (const Json& value : parameter.value()) {
      lines +=
          fmt::format("{}{:<30} {}", lines.empty() ? "" : "\n", parameter.key(), to_text(value));
    }
  }
  return lines;
}

Json model_info(const ServedModel& model) {
  const ModelDescription& description = model.description();
  Json info{{"general.architecture", description.architecture},
            {"general.basename", model.name()},
            {"general.parameter_count", count_parameters(model.checkpoint())}};
  for (const auto& [key, value] : description.gguf_settings.entries()) {
    info.emplace(key, std::visit([](const auto& plain) { return Json(plain); }, value));
  }
  info[description.architecture + ".context_length"] = model.context();
  return info;
}

}  // namespace

Json summarize(const hub::StoredModel& stored) {
  // Open WebUI adds this tag to a name that has none, and then looks the name up in the list.
  const std::string name =
      stored.name.find(':') == std::string::npos ? stored.name + ":latest" : stored.name;
  return {{"name", name},
          {"model", name},
          {"modified_at", timestamp(stored.modified)},
          {"size", stored.bytes},
          {"digest", stored.digest},
          {"details", remembered_details(stored)}};
}

Json describe(ServedModel& model) {
  const std::vector<std::string> abilities = capabilities(model);
  Json description{{"modelfile", fmt::format("FROM {}\n", model.name())},
                   {"parameters", parameter_lines(model)},
                   {"template", template_stand_in(abilities)},
                   {"details", details(model.checkpoint())},
                   {"model_info", model_info(model)},
                   {"capabilities", abilities},
                   {"modified_at", timestamp(model.stored().modified)}};
  if (model.stored().system) {
    description["system"] = *model.stored().system;
  }
  return description;
}

}  // namespace burro::server::ollama
