#pragma once

#include "server/call.hpp"

namespace burro::server::openai {

void chat(Call& call);
void count_chat_tokens(Call& call);
void complete(Call& call);
void embed(Call& call);
void list_models(Call& call);
void show_model(Call& call);

}  // namespace burro::server::openai
