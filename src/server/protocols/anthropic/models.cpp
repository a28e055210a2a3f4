#include "server/protocols/anthropic/models.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "server/protocols/ollama/times.hpp"

namespace burro::server::anthropic {
namespace {

constexpr int64_t usual_page_size = 20;
constexpr int64_t max_page_size = 1000;

Json model_json(const ServedModel& model) {
  return {{"type", "model"},
          {"id", model.name()},
          {"display_name", model.name()},
          {"created_at", ollama::timestamp(model.stored().modified)},
          {"lifecycle", "active"},
          {"max_input_tokens", model.context()},
          {"max_tokens", model.context()}};
}

// Those that can answer a message.
std::vector<Json> usable_models(Service& service) {
  std::vector<Json> models;
  for (const hub::StoredModel& stored : service.list()) {
    try {
      const auto model = service.open_for_its_purpose(stored.name, Naming::exact);
      if (model->capability() == std::string_view("completion")) {
        models.push_back(model_json(*model));
      }
    } catch (const Error&) {
      continue;  // a request for it will say what is wrong
    }
  }
  return models;
}

int64_t read_page_size(const Exchange& exchange) {
  const std::string text = exchange.query("limit");
  const Json limit = text.empty() ? Json(usual_page_size) : Json::parse(text, nullptr, false);
  return JsonField{"limit", limit}.integer(1, max_page_size);
}

std::optional<int64_t> find_cursor(const Exchange& exchange, const char* name,
                                   const std::vector<Json>& models) {
  const Json id = exchange.query(name);
  if (id == Json("")) {
    return std::nullopt;
  }
  const auto found = std::ranges::find_if(models, [&](const Json& one) { return one["id"] == id; });
  if (found == models.end()) {
    JsonField{name, id}.refuse("the id of a model");
  }
  return found - models.begin();
}

}  // namespace

void list_models(Call& call) {
  const int64_t page_size = read_page_size(call.exchange);
  const std::vector<Json> models = usable_models(call.service);
  const std::optional<int64_t> before = find_cursor(call.exchange, "before_id", models);
  const int64_t begin = find_cursor(call.exchange, "after_id", models).value_or(-1) + 1;
  const int64_t end = std::max(begin, before.value_or(std::ssize(models)));
  const int64_t count = std::min(page_size, end - begin);
  const auto first = models.begin() + (before ? end - count : begin);
  const std::vector<Json> page(first, first + count);
  call.reply({{"data", page},
              {"has_more", count < end - begin},
              {"first_id", page.empty() ? Json() : page.front()["id"]},
              {"last_id", page.empty() ? Json() : page.back()["id"]}});
}

void show_model(Call& call) {
  constexpr std::string_view folder = "/v1/models/";
  const std::string name(call.exchange.path().substr(folder.size()));
  call.reply(model_json(*call.service.open(name)));
}

}  // namespace burro::server::anthropic
