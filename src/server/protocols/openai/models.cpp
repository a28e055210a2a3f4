#include <chrono>
#include <nlohmann/json.hpp>

#include "server/protocols/openai/handlers.hpp"

namespace burro::server::openai {
namespace {

Json model_json(const hub::StoredModel& stored) {
  return {{"id", stored.name},
          {"object", "model"},
          {"created", std::chrono::system_clock::to_time_t(stored.modified)},
          {"owned_by", "burro"}};
}

// Clients look for the context where vLLM, OpenRouter or llama-server put it.
Json model_json(const ServedModel& model) {
  Json json = model_json(model.stored());
  json["capabilities"] = Json::array({model.capability()});
  json["architecture"] = {{"input_modalities", Json::array({"text"})},
                          {"output_modalities", Json::array({"text"})}};
  json["max_model_len"] = model.context();
  json["context_length"] = model.context();
  json["meta"] = {{"n_ctx", model.context()},
                  {"n_ctx_train", model.description().context_length},
                  {"n_vocab", model.description().vocabulary_size},
                  {"size", model.stored().bytes}};
  return json;
}

}  // namespace

void list_models(Call& call) {
  Json data = Json::array();
  for (const hub::StoredModel& stored : call.service.list()) {
    try {
      data.push_back(model_json(*call.service.open_for_its_purpose(stored.name, Naming::exact)));
    } catch (const Error&) {
      data.push_back(model_json(stored));  // a request for it will say what is wrong
    }
  }
  // Codex needs "models" to be there, and takes its own defaults for a model that is not in it.
  call.reply({{"object", "list"}, {"data", std::move(data)}, {"models", Json::array()}});
}

void show_model(Call& call) {
  constexpr std::string_view marker = "/models/";
  const std::string_view path = call.exchange.path();
  const std::string name(path.substr(path.find(marker) + marker.size()));
  if (name.empty()) {
    list_models(call);
  } else {
    call.reply(model_json(*call.service.open_for_its_purpose(name, Naming::lenient)));
  }
}

}  // namespace burro::server::openai
