#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "server/protocols/llama_server/handlers.hpp"
#include "server/protocols/openai/embeddings.hpp"

namespace burro::server::llama_server {
namespace {

std::string read_document(const JsonField& field) {
  if (field["image"]) {
    fail(R"("{}" has an image, but burro reads only text)", field.name);
  }
  return (field.value.is_object() ? field["text"] : field).text();
}

// The best first.
std::vector<size_t> ranking(const TextRows& scores) {
  std::vector<size_t> order(scores.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t index) { return scores.rows[index].front(); });
  return order;
}

}  // namespace

void embed(Call& call) {
  const JsonField request = call.request();
  const auto model =
      call.service.open(request["model"].text_or(""), Naming::lenient, ModelOutput::embedding);
  const TextRows result =
      openai::embed_texts(call, model, request[request["input"] ? "input" : "content"]);

  Json list = Json::array();
  for (const std::vector<float>& row : result.rows) {
    list.push_back({{"index", list.size()}, {"embedding", Json::array({Json(row)})}});
  }
  call.reply(list);
}

// In Jina's form with "documents", and in that of Text Embeddings Inference with "texts".
void rerank(Call& call) {
  const JsonField request = call.request();
  const bool is_jinas = !request["texts"];
  const JsonField documents = request[is_jinas ? "documents" : "texts"];
  const bool repeats = request[is_jinas ? "return_documents" : "return_text"].flag_or(false);
  const bool is_raw = request["raw_scores"].flag_or(false);
  const size_t wanted = request["top_n"] ? request["top_n"].integer(1, INT32_MAX) : INT32_MAX;
  TextJob job{.query = read_document(request["query"]),
              .truncates = request["truncate"].flag_or(false)};
  std::ranges::transform(documents.items(), std::back_inserter(job.texts), read_document);
  if (job.texts.empty()) {
    documents.refuse("a list of at least one text");
  }
  const auto model =
      call.service.open(request["model"].text_or(""), Naming::lenient, ModelOutput::classes);
  const TextRows scores = call.read_texts(model, job);

  std::vector<size_t> order = ranking(scores);
  order.resize(std::min(order.size(), wanted));
  Json results = Json::array();
  for (const size_t index : order) {
    const double logit = scores.rows[index].front();
    const double score = is_raw ? logit : 1 / (1 + std::exp(-logit));
    Json result{{"index", index}, {is_jinas ? "relevance_score" : "score", score}};
    if (repeats) {
      (is_jinas ? result["document"] : result)["text"] = job.texts[index];
    }
    results.push_back(std::move(result));
  }
  if (!is_jinas) {
    call.reply(results);
    return;
  }
  call.reply({{"model", model->name()},
              {"object", "list"},
              {"usage", {{"prompt_tokens", scores.tokens}, {"total_tokens", scores.tokens}}},
              {"results", std::move(results)}});
}

}  // namespace burro::server::llama_server
