// An input is a text, and then the files of a tokenizer's folder. An empty one is absent.

#include "../text/tokenizer/examples.hpp"
#include "tokenizing.hpp"

namespace burro::fuzz {
namespace {

void run(std::string_view input) {
  const std::string_view text = take_part(input);
  for (const char* name :
       {"tokenizer.json", "tokenizer_config.json", "vocab.txt", "rwkv_vocab_v20230424.txt"}) {
    std::filesystem::remove(scratch_folder() / name);
    if (const std::string_view content = take_part(input); !content.empty()) {
      write_scratch(name, content);
    }
  }
  const Tokenizer tokenizer = load_tokenizer({CheckpointFormat::hugging_face, scratch_folder()});
  use_tokenizer(tokenizer, text);
  succeeds([&] {
    Checkpoint exported{CheckpointFormat::gguf};
    export_to_gguf(tokenizer, exported.settings, tokenizer.size() + 1);
    use_tokenizer(load_tokenizer(exported), text);
  });
}

// Vocabularies with a token for each byte are too long to write by hand.
Inputs seeds() {
  Inputs all = read_seeds("tokenizer.txt");
  std::string rwkv;
  for (int byte = 0; byte < 256; ++byte) {
    rwkv += fmt::format("{} b'\\x{:02x}' 1\n", byte + 1, byte);
  }
  all.push_back(
      fmt::format("abé\n{0}{0}{0}{0}{1}257 'ab' 2\n258 \"\\u00e9\\n\" 3\n", divider, rwkv));
  for (const testing::Json& json : {testing::byte_level_json(), testing::sentencepiece_json()}) {
    all.push_back("<s>abc aa  é<|im_end|>12" + divider + json.dump());
  }
  return all;
}

}  // namespace

const Target target{run, seeds, mutate_text};

}  // namespace burro::fuzz
