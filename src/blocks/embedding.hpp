#pragma once

#include "blocks/scope.hpp"

// The two ends of a language model.
namespace burro {

ValueId embed_tokens(const Scope& model);

// One learned row for each position of the context.
ValueId embed_positions(const Scope& model);

// The logits. Without a matrix of its own the head shares the token embedding's, which a Hugging
// Face model must allow: by its settings, or else by `tied_by_default`.
ValueId output_head(const Scope& model, ValueId input, bool tied_by_default = false);

}  // namespace burro
