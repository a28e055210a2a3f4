#include "api/requests/stored_completion.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "api/requests/completion_json.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "engine/sampling/sampling_defaults.hpp"
#include "formats/json.hpp"

namespace burro {
namespace {

nlohmann::ordered_json parameters_of(const hub::StoredModel& stored) {
  return stored.parameters.empty() ? nlohmann::ordered_json::object()
                                   : parse_json(stored.parameters, stored.name);
}

// These are about speed and memory, or belong to a sampler that another parameter turns on.
bool changes_nothing(const std::string& key, const nlohmann::ordered_json& value) {
  static const std::set<std::string_view> idle{
      "num_ctx",   "num_keep",     "num_batch",    "num_thread", "num_gpu",
      "num_gqa",   "main_gpu",     "numa",         "low_vram",   "use_mmap",
      "use_mlock", "mirostat_tau", "mirostat_eta", "f16_kv",     "draft_num_predict"};
  static const std::map<std::string_view, nlohmann::ordered_json> neutral{
      {"mirostat", 0}, {"typical_p", 1}, {"tfs_z", 1}, {"penalize_newline", true}};
  return idle.contains(key) || (neutral.contains(key) && neutral.at(key) == value);
}

// As a request that `read_completion` takes.
nlohmann::ordered_json request_from(const hub::StoredModel& stored) {
  static const std::set<std::string_view> same{"temperature",
                                               "top_k",
                                               "top_p",
                                               "min_p",
                                               "seed",
                                               "stop",
                                               "repeat_last_n",
                                               "repeat_penalty",
                                               "presence_penalty",
                                               "frequency_penalty"};
  const nlohmann::ordered_json parameters = parameters_of(stored);
  nlohmann::ordered_json request{{"prompt", ""}};
  for (const auto& [key, value] : parameters.items()) {
    if (key == "num_predict") {
      const bool is_unlimited = value.is_number_integer() && value <= 0;
      request["max_tokens"] = is_unlimited ? nlohmann::ordered_json(-1) : value;
    } else if (same.contains(key)) {
      request[key] = value;
    } else if (!changes_nothing(key, value)) {
      log::warn("Ollama's {} has the parameter {}, which burro does not apply", stored.name, key);
    }
  }
  return request;
}

}  // namespace

Completion stored_completion(const Checkpoint& checkpoint, const hub::StoredModel& stored) {
  Completion completion{.settings = {.sampling = load_sampling_defaults(checkpoint)},
                        .system = stored.system};
  try {
    const Json request = request_from(stored);
    shorten_penalty_window({"", request}, completion);
    read_completion(request, completion);
  } catch (const Error& error) {
    fail("in the parameters of Ollama's {}, {}", stored.name, error.what());
  }
  return with_fresh_seed(std::move(completion), stored);
}

Completion with_fresh_seed(Completion completion, const hub::StoredModel& stored) {
  const nlohmann::ordered_json seed = parameters_of(stored)["seed"];
  if (seed.is_null() || seed == -1) {
    completion.settings.sampling.seed = std::random_device()();
  }
  return completion;
}

}  // namespace burro
