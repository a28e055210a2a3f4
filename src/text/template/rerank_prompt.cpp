#include "text/template/rerank_prompt.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "formats/json.hpp"
#include "text/template/chat_template.hpp"

namespace burro {
namespace {

constexpr std::string_view query_mark = "{query}";
constexpr std::string_view document_mark = "{document}";

constexpr const char* pattern_key = "tokenizer.chat_template.rerank";

// What Qwen3-Reranker was trained on. Its first folders do not hold it.
constexpr std::string_view qwens_pattern =
    "<|im_start|>system\nJudge whether the Document meets the requirements based on the Query and "
    "the Instruct provided. Note that the answer can only be \"yes\" or \"no\".<|im_end|>\n"
    "<|im_start|>user\n<Instruct>: Given a web search query, retrieve relevant passages that "
    "answer the query\n<Query>: {query}\n<Document>: {document}<|im_end|>\n"
    "<|im_start|>assistant\n<think>\n\n</think>\n\n";

std::string render(const ChatTemplate& chat, std::string_view instruction, std::string_view query,
                   std::string_view document) {
  std::vector<ChatMessage> messages{{"query", std::string(query)},
                                    {"document", std::string(document)}};
  if (!instruction.empty()) {
    messages.insert(messages.begin(), {"system", std::string(instruction)});
  }
  ChatRequest request = make_chat_request(messages);
  request.add_generation_prompt = false;
  return chat.render(request);
}

ChatTemplate load_pair_template(const Checkpoint& checkpoint) {
  const Metadata settings = read_json_metadata(checkpoint.path / "sentence_bert_config.json");
  const auto chat = load_chat_template(checkpoint);
  if (!chat || settings.lookup("modality_config.message.method") == nullptr) {
    fail("{}: a reranker without a chat template and modality_config.message is not supported",
         settings.origin());
  }
  return *chat;
}

}  // namespace

RerankPrompt::RerankPrompt(const Checkpoint& checkpoint, std::string_view instruction)
    : pattern_(qwens_pattern) {
  if (checkpoint.format == CheckpointFormat::gguf) {
    pattern_ = checkpoint.settings.get<std::string>(pattern_key);
  } else if (std::filesystem::exists(checkpoint.path / "modules.json")) {
    constexpr std::string_view probe = " A \"probe\"\n";
    const ChatTemplate chat = load_pair_template(checkpoint);
    pattern_ = render(chat, instruction, query_mark, document_mark);
    if (fill(probe, probe) != render(chat, instruction, probe, probe)) {
      fail("{}: a chat template that changes the query or the document is not supported",
           checkpoint.path.string());
    }
  }
  if (pattern_.find(query_mark) == pattern_.npos || pattern_.find(document_mark) == pattern_.npos) {
    fail("{}: the template for reranking must hold a query and a document",
         checkpoint.path.string());
  }
}

std::string RerankPrompt::fill(std::string_view query, std::string_view document) const {
  std::string prompt;
  for (std::string_view rest = pattern_; !rest.empty();) {
    if (rest.starts_with(query_mark)) {
      prompt += query;
      rest.remove_prefix(query_mark.size());
    } else if (rest.starts_with(document_mark)) {
      prompt += document;
      rest.remove_prefix(document_mark.size());
    } else {
      prompt += rest.front();
      rest.remove_prefix(1);
    }
  }
  return prompt;
}

std::string_view RerankPrompt::ending() const {
  return std::string_view(pattern_).substr(
      std::max(pattern_.rfind(query_mark) + query_mark.size(),
               pattern_.rfind(document_mark) + document_mark.size()));
}

void RerankPrompt::write_to(Metadata& header) const {
  using Names = std::vector<std::string>;
  if (header.lookup(pattern_key) == nullptr) {
    Names names = header.find<Names>(template_names_key).value_or(Names());
    names.emplace_back("rerank");
    header.set(template_names_key, names);
  }
  header.set(pattern_key, pattern_);
}

}  // namespace burro
