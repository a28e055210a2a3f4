#include "fixture.hpp"

#include <algorithm>
#include <random>

#include "formats/gguf_writer.hpp"
#include "support/byte_vocabulary.hpp"

namespace burro::testing {
namespace {

constexpr int64_t width = 64;

constexpr const char* chat_template =
    "{{ bos_token }}{% for message in messages %}{{ message.role }}:{{ message.content }};"
    "{% endfor %}assistant:";

void add_random_tensors(Checkpoint& checkpoint) {
  std::mt19937 random(1);
  const auto add = [&](const std::string& name, const Shape& shape, float low, float high) {
    std::uniform_real_distribution<float> any_value(low, high);
    std::vector<float> values(element_count(shape));
    std::generate(values.begin(), values.end(), [&] { return any_value(random); });
    checkpoint.tensors.emplace(name, Weight::from_floats(name, shape, values));
  };
  for (const std::string name : {"token_embd", "output"}) {
    add(name + ".weight", {byte_vocabulary::size, width}, -0.3F, 0.3F);
  }
  for (const std::string name :
       {"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"}) {
    add("blk.0." + name + ".weight", {width, width}, -0.3F, 0.3F);
  }
  for (const std::string name : {"blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"}) {
    add(name + ".weight", {width}, 0.5F, 1.5F);
  }
}

}  // namespace

std::string output_of(const Arguments& arguments, std::string_view input) {
  const Outcome outcome = run_burro(arguments, input);
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome.output;
}

Arguments operator+(Arguments left, const Arguments& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

WithModel::WithModel() : checkpoint{CheckpointFormat::gguf} {
  Metadata& settings = checkpoint.settings;
  settings.set("general.architecture", std::string("llama"));
  settings.set("llama.block_count", int64_t{1});
  settings.set("llama.context_length", context);
  settings.set("llama.embedding_length", width);
  settings.set("llama.feed_forward_length", width);
  settings.set("llama.attention.head_count", int64_t{2});
  settings.set("llama.attention.layer_norm_rms_epsilon", 1e-5);
  settings.set("tokenizer.chat_template", std::string(chat_template));
  byte_vocabulary::add_to(settings);
  add_random_tensors(checkpoint);
  model = save("model.gguf");
}

std::string WithModel::save(const std::string& name) const {
  write_gguf(path_of(name), checkpoint.settings,
             {checkpoint.tensors.begin(), checkpoint.tensors.end()}, [](int64_t, int64_t) {});
  return path_of(name);
}

std::vector<std::string> WithModel::files() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    names.push_back(entry.path().filename());
  }
  return names;
}

}  // namespace burro::testing
