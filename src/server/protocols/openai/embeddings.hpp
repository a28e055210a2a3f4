#pragma once

#include <memory>

#include "server/call.hpp"

namespace burro::server::openai {

// Embeds a text or a list of texts, with the request's "dimensions" and "embd_normalize". One that
// is too long is refused, unless the request has "truncate".
TextRows embed_texts(Call& call, const std::shared_ptr<ServedModel>& model, const JsonField& input);

}  // namespace burro::server::openai
