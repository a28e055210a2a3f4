#pragma once

#include "server/call.hpp"

namespace burro::server::anthropic {

void list_models(Call& call);
void show_model(Call& call);

}  // namespace burro::server::anthropic
