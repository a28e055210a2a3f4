#pragma once

#include "api/requests/json_field.hpp"
#include "engine/governor/governor.hpp"

namespace burro {

// The settings, the readings, the decision and its reason, and a "summary" of them all for people:
// pairs of a label and a text.
Json power_json(const PowerStatus& status);

// Lays the fields that are there over `settings`. A null lifts a cap.
PowerSettings read_power_settings(const JsonField& request, PowerSettings settings);

}  // namespace burro
