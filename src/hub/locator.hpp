#pragma once

#include <filesystem>

#include "hub/hub.hpp"
#include "hub/model_name.hpp"
#include "hub/settings.hpp"

namespace burro::hub {

// What locate_model does with a hub name, with the settings given instead of read.
std::filesystem::path locate_in_hub(const ModelName& name, const LocateOptions& options,
                                    const Settings& settings);

}  // namespace burro::hub
