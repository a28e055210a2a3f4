// An input is a GGUF file. If it names an architecture, filler follows it.

#include "../text/tokenizer/examples.hpp"
#include "formats/gguf_writer.hpp"
#include "models.hpp"
#include "models/description.hpp"
#include "support/sample_files.hpp"
#include "text/template/chat_template.hpp"
#include "tokenizing.hpp"

namespace burro::fuzz {
namespace {

using namespace testing;

constexpr const char* architecture_key = "general.architecture";

void run(std::string_view input) {
  const std::filesystem::path file = write_scratch("model.gguf", input);
  if (input.find(architecture_key) != input.npos) {
    append_filler(file);
    return run_model(open_checkpoint(file));
  }
  const Checkpoint checkpoint = open_checkpoint(file);
  read_tensors(checkpoint);
  load_chat_template(checkpoint);
  if (checkpoint.settings.lookup("tokenizer.ggml.model") != nullptr) {
    use_tokenizer(load_tokenizer(checkpoint), input.substr(input.size() - input.size() / 64));
  }
}

// Without the tensors' data, but for as much as their alignment takes.
std::string header_of(const Metadata& settings, const NamedWeights& tensors = {}) {
  const std::filesystem::path path = scratch_folder() / "seed.gguf";
  write_gguf(path, settings, tensors, [](int64_t /*bytes*/) {});
  std::string bytes = read_bytes(path);
  for (const auto& [name, weight] : tensors) {
    bytes.resize(bytes.size() - weight.bytes());
  }
  return bytes;
}

// Of every kind of setting, and of each type of tensor that is known.
void add_samples(Inputs& all) {
  constexpr uint32_t type_numbers = 64;
  constexpr uint64_t block = 256;
  const std::vector<std::string> settings{
      setting("general.alignment", type_id::u32, 32),
      setting("split.count", type_id::u16, uint16_t{0}),
      setting("tokenizer.chat_template", type_id::string, with_length("{{ bos_token }}")),
      setting("nested", type_id::array, type_id::array, uint64_t{1}, type_id::f64, uint64_t{1},
              1.0)};
  for (uint32_t type = 0; type < type_numbers; ++type) {
    const GgufSample sample{settings, {tensor("a", {block, 1}, type)}, std::string(4 * block, 'a')};
    if (succeeds([&] { run(sample.bytes()); })) {
      all.push_back(sample.bytes());
    }
  }
}

Inputs seeds() {
  Inputs all;
  add_samples(all);
  for (const Json& json :
       {byte_level_json(), sentencepiece_json(), word_piece_json(), unigram_json()}) {
    all.push_back(header_of(to_gguf(load_folder(json))));
  }
  for (const std::string& input : fixture_models()) {
    ModelDescription model = describe_model(open_checkpoint(write_model_folder(input)));
    model.gguf_settings.set(architecture_key, model.architecture);
    if (model.fits_gguf) {
      all.push_back(header_of(model.gguf_settings, model.gguf_tensors));
    }
  }
  return all;
}

// Settings are short, and lie before the long table of tensors. Most are of four bytes.
std::string mutate(std::string input, std::string_view /*donor*/, Random& random) {
  constexpr auto values = std::to_array<uint32_t>({0, 1, 2, 3, 5, 16, 64, 1 << 16, 1U << 31, ~0U});
  const size_t settings_end = std::min(input.find(".weight"), input.size());
  const std::string type = bytes_of(random() % 4 == 0 ? type_id::f32 : type_id::u32);
  const size_t found = input.find(type, random() % (settings_end + 1));
  const std::string value = bytes_of(values[random() % values.size()]);
  return found == input.npos ? input : input.replace(found + type.size(), value.size(), value);
}

}  // namespace

const Target target{run, seeds, mutate};

}  // namespace burro::fuzz
