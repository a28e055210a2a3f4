#pragma once

#include <string_view>

#include "api/model/model.hpp"

namespace burro {

// Joins the other ranks that mpirun has started. On rank 0 it then makes `options` run the model
// across them all, and returns true. Any other rank works until rank 0 is done, and returns false.
bool lead_pipeline(std::string_view name, ModelOptions& options);

}  // namespace burro
