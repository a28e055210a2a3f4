#pragma once

#include <string_view>

#include "hub/store.hpp"

namespace burro {

// hub::pull_model, which first refuses an architecture that burro does not run.
hub::StoredModel pull_runnable_model(std::string_view name, const hub::PullProgress& progress = {},
                                     hub::PullOptions options = {});

}  // namespace burro
