#pragma once

#include "formats/checkpoint.hpp"

// Hugging Face checkpoints that keep a weight as codes in one tensor and scales in another.
namespace burro {

// Fails if config.json names any packed form but FP8 and MXFP4.
void reject_unknown_packing(const Metadata& config);

// Replaces the parts of each FP8 or MXFP4 weight by one lazy weight under the plain name.
void join_packed_weights(Checkpoint& checkpoint);

}  // namespace burro
