#pragma once

#include "formats/checkpoint.hpp"
#include "harness.hpp"

// What the fuzzers of GGUF and safetensors share.
namespace burro::fuzz {

// For each fixture of tests/models: its config.json, and the header of its safetensors file.
Inputs fixture_models();

// Writes such an input as a folder. The header is followed by the third part, or else by filler.
std::filesystem::path write_model_folder(std::string_view input);

// Stands for a model's weights, so that an input needs to hold only a header.
constexpr size_t most_filler = 4 << 20;
void append_filler(const std::filesystem::path& file, size_t count = most_filler);

void read_tensors(const Checkpoint& checkpoint);

// Builds the graph and runs two tokens.
void run_model(const Checkpoint& checkpoint);

}  // namespace burro::fuzz
