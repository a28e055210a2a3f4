// An input is config.json, the header of model.safetensors and perhaps its data. Or it is one part,
// which is a whole file or an index of shards.

#include "formats/safetensors.hpp"

#include "formats/arrays.hpp"
#include "models.hpp"
#include "support/sample_files.hpp"

namespace burro::fuzz {
namespace {

const std::string shard = testing::safetensors_sample("a", 1);

void run(std::string_view input) {
  if (input.find(divider) != input.npos) {
    const Checkpoint checkpoint = open_checkpoint(write_model_folder(input));
    const bool names_a_model = checkpoint.settings.lookup("model_type") != nullptr;
    names_a_model ? run_model(checkpoint) : read_tensors(checkpoint);
  } else if (input.starts_with('{')) {
    Checkpoint checkpoint{CheckpointFormat::hugging_face, scratch_folder()};
    write_scratch("1.safetensors", shard);
    read_safetensors_shards(write_scratch("index.json", input), checkpoint);
    read_tensors(checkpoint);
  } else {
    read_arrays(write_scratch("arrays.safetensors", input));
  }
}

Inputs seeds() {
  Inputs all = fixture_models();
  std::ranges::move(read_seeds("safetensors.txt"), std::back_inserter(all));
  all.push_back(shard);
  return all;
}

// The settings are short, but more depends on them than on the header.
std::string mutate(std::string input, std::string_view donor, Random& random) {
  const size_t end = input.find(divider);
  if (end == input.npos || random() % 4 == 0) {
    return mutate_text(std::move(input), donor, random);
  }
  return input.replace(0, end, mutate_text(input.substr(0, end), take_part(donor), random));
}

}  // namespace

const Target target{run, seeds, mutate};

}  // namespace burro::fuzz
