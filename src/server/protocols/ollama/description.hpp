#pragma once

#include "api/requests/json_field.hpp"
#include "api/service/served_model.hpp"

// A model as Ollama describes one.
namespace burro::server::ollama {

// An entry of a list of models.
Json summarize(const hub::StoredModel& stored);

// The answer of /api/show.
Json describe(ServedModel& model);

}  // namespace burro::server::ollama
