#pragma once

#include "formats/metadata.hpp"
#include "text/tokenizer/description.hpp"

// GGUF has three flags for the tokens around a text. The frame of a pair follows from them.
namespace burro::tokenizer {

// What a file without the flags means.
struct FrameDefaults {
  bool adds_bos = false;
  bool adds_eos = false;
};

// The description has its model and its special tokens already.
Frames read_frames(const Metadata& metadata, const Description& description,
                   FrameDefaults defaults);

void write_frames(const Description& description, Metadata& metadata);

}  // namespace burro::tokenizer
