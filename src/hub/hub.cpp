#include "hub/hub.hpp"

#include "base/error.hpp"
#include "hub/locator.hpp"

namespace burro::hub {

std::filesystem::path locate_model(std::string_view name, const LocateOptions& options) {
  std::error_code error;
  if (std::filesystem::exists(name, error)) {
    return name;
  }
  if (error == std::errc::permission_denied) {
    fail("cannot open {}: {}", name, error.message());
  }
  const ModelName hub_name = parse_model_name(name);
  return locate_in_hub(hub_name, options, Settings::from_environment());
}

}  // namespace burro::hub
