#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/temporary_folder.hpp"
#include "text/template/chat_template.hpp"

namespace burro {
namespace {

using testing::fails_with;

constexpr std::string_view named_templates = R"({"chat_template": [
    {"name": "default", "template": "plain"},
    {"name": "tool_use", "template": "tools"},
    {"name": "my rag", "template": "{% broken"}]})";

std::string render_greeting(const std::optional<ChatTemplate>& chat, bool with_tools = false) {
  const ChatMessage messages[] = {{"user", "Hi"}};
  ChatRequest request = make_chat_request(messages);
  if (with_tools) {
    request.tools.emplace();
  }
  return chat.value().render(request);
}

class FolderTemplate : public ::testing::Test {
 protected:
  std::optional<ChatTemplate> load() const { return load_chat_template(checkpoint); }

  testing::TemporaryFolder folder;
  Checkpoint checkpoint = {CheckpointFormat::hugging_face, folder.path()};
};

TEST_F(FolderTemplate, FollowsTheOrderOfPrecedence) {
  EXPECT_FALSE(load());
  folder.write("chat_template.json", R"({"chat_template": "processor"})");
  EXPECT_EQ(render_greeting(load()), "processor");
  folder.write("tokenizer_config.json", named_templates);
  EXPECT_EQ(render_greeting(load()), "plain");
  EXPECT_EQ(render_greeting(load(), true), "tools");
  folder.write("chat_template.jinja", "\xEF\xBB\xBF{{ 'file' }}\r\n");
  EXPECT_EQ(render_greeting(load(), true), "file");
  folder.write("additional_chat_templates/tool_use.jinja", "tool file");
  EXPECT_EQ(render_greeting(load()), "file");
  EXPECT_EQ(render_greeting(load(), true), "tool file");
  EXPECT_EQ(render_greeting(load_chat_template(checkpoint, folder.write("mine", "mine")), true),
            "mine");
}

TEST_F(FolderTemplate, FindsSpecialTokens) {
  folder.write("chat_template.jinja", "{{ [bos_token, eos_token, unk_token, image_token] }}");
  folder.write("tokenizer_config.json", R"({"tokenizer_class": "LlamaTokenizerFast",
      "eos_token": {"content": "E"}, "unk_token": null, "add_bos_token": true,
      "extra_special_tokens": {"image_token": "I"}})");
  EXPECT_EQ(render_greeting(load()), "['<s>', 'E', Undefined, 'I']");
  folder.write("special_tokens_map.json", R"({"eos_token": "old"})");
  EXPECT_EQ(render_greeting(load()), "['<s>', 'old', Undefined, 'I']");
  folder.write("tokenizer_config.json", R"({"added_tokens_decoder": {}, "eos_token": "new"})");
  EXPECT_EQ(render_greeting(load()), "[Undefined, 'new', Undefined, Undefined]");
}

TEST_F(FolderTemplate, NamesTheFileAtFault) {
  const auto loading = [&] { load(); };
  folder.write("tokenizer_config.json", R"({"chat_template": 3})");
  EXPECT_THAT(loading, fails_with("tokenizer_config.json", "must be a string or a list"));
  folder.write("tokenizer_config.json", R"({"chat_template": [{"name": "a", "template": ""}]})");
  EXPECT_THAT(loading, fails_with("'a'", "no default"));
  folder.write("tokenizer_config.json", R"({"chat_template": "\n{{ }}"})");
  EXPECT_THAT(loading, fails_with("chat_template in", "tokenizer_config.json, line 2"));
  EXPECT_THAT([&] { load_chat_template(checkpoint, "absent.jinja"); }, fails_with("absent.jinja"));
  EXPECT_THAT([&] { load_chat_template(checkpoint, folder.write("blank.jinja", "")); },
              fails_with("blank.jinja is empty"));
}

TEST_F(FolderTemplate, SurvivesConversionToGguf) {
  folder.write("tokenizer_config.json", named_templates);
  Checkpoint converted = {CheckpointFormat::gguf};
  write_chat_template_keys(checkpoint, converted.settings);
  EXPECT_EQ(converted.settings.get<std::string>("tokenizer.chat_template"), "plain");
  EXPECT_THAT(converted.settings.get<std::vector<std::string>>("tokenizer.chat_templates"),
              ::testing::ElementsAre("my_rag", "tool_use"));
  EXPECT_EQ(render_greeting(load_chat_template(converted)), "plain");
  EXPECT_EQ(render_greeting(load_chat_template(converted), true), "tools");
}

TEST(GgufTemplate, SpellsSpecialTokensFromTheVocabulary) {
  Checkpoint checkpoint = {CheckpointFormat::gguf, "model.gguf", Metadata("model.gguf")};
  Metadata& header = checkpoint.settings;
  EXPECT_FALSE(load_chat_template(checkpoint));
  header.set("tokenizer.chat_template", std::string("{{ [bos_token, eos_token, pad_token] }}"));
  header.set("tokenizer.ggml.tokens", std::vector<std::string>{"</s>", "<s>"});
  header.set("tokenizer.ggml.bos_token_id", int64_t{1});
  header.set("tokenizer.ggml.eos_token_id", int64_t{0});
  header.set("tokenizer.ggml.padding_token_id", int64_t{-1});
  EXPECT_EQ(render_greeting(load_chat_template(checkpoint)), "['<s>', '</s>', Undefined]");
  header.set("tokenizer.ggml.eos_token_id", int64_t{2});
  EXPECT_THAT([&] { load_chat_template(checkpoint); }, fails_with("model.gguf", "eos_token_id"));
}

TEST(GgufTemplate, TheNameOfABuiltInOneIsAnError) {
  Checkpoint checkpoint{.format = CheckpointFormat::gguf, .settings = Metadata("model.gguf")};
  for (const std::string name : {"rwkv-world", "mistral-v7-tekken"}) {
    checkpoint.settings.set("tokenizer.chat_template", name);
    EXPECT_THAT([&] { load_chat_template(checkpoint); }, fails_with("model.gguf", "only the name"));
  }
}

}  // namespace
}  // namespace burro
