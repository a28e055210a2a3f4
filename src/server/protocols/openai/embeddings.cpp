#include "server/protocols/openai/embeddings.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "server/base64.hpp"
#include "server/protocols/openai/handlers.hpp"

namespace burro::server::openai {
namespace {

// The values of llama-server's "embd_normalize" that are not the power of a norm.
constexpr int64_t no_norm = -1;
constexpr int64_t int16_range = 0;

constexpr int64_t max_norm_power = 16;
constexpr double largest_in_int16_range = 32760;

double length_of(std::span<const float> vector, int64_t power) {
  double sum = 0;
  double largest = 0;
  for (const double value : vector) {
    sum += std::pow(std::abs(value), power);
    largest = std::max(largest, std::abs(value));
  }
  return power == int16_range ? largest / largest_in_int16_range
                              : std::pow(sum, 1 / static_cast<double>(power));
}

void normalize(std::span<float> vector, int64_t power) {
  const double length = power == no_norm ? 1 : length_of(vector, power);
  for (float& value : vector) {
    value = length > 0 ? static_cast<float>(value / length) : value;
  }
}

std::vector<std::string> read_texts(const JsonField& input) {
  if (input.value.empty()) {
    input.refuse("a string or a list of strings");
  }
  std::vector<std::string> texts;
  for (const JsonField& item : input.value.is_array() ? input.items() : std::vector{input}) {
    // They would be ids of OpenAI's vocabulary, which give meaningless vectors and no error.
    if (item.value.is_array() || item.value.is_number()) {
      input.refuse("text, not token ids; in LangChain, set check_embedding_ctx_length=False");
    }
    texts.push_back(item.text());
  }
  return texts;
}

}  // namespace

TextRows embed_texts(Call& call, const std::shared_ptr<ServedModel>& model,
                     const JsonField& input) {
  const JsonField request = call.request();
  const JsonField norm = request["embd_normalize"];
  const int64_t power = norm ? norm.integer(no_norm, max_norm_power) : 2;
  TextRows result = call.read_texts(
      model, {.texts = read_texts(input), .truncates = request["truncate"].flag_or(false)});
  for (std::vector<float>& row : result.rows) {
    if (const JsonField dimensions = request["dimensions"]) {
      row.resize(dimensions.integer(1, std::ssize(row)));
    }
    normalize(row, power);
  }
  return result;
}

void embed(Call& call) {
  const JsonField request = call.request();
  const std::string format = request["encoding_format"].text_or("float");
  if (format != "float" && format != "base64") {
    request["encoding_format"].refuse(R"("float" or "base64")");
  }
  const auto model =
      call.service.open(request["model"].text_or(""), Naming::lenient, ModelOutput::embedding);
  const TextRows result = embed_texts(call, model, request["input"]);

  Json data = Json::array();
  for (const std::vector<float>& row : result.rows) {
    data.push_back(
        {{"object", "embedding"},
         {"index", data.size()},
         {"embedding",
          format == "base64" ? Json(to_base64(std::as_bytes(std::span(row)))) : Json(row)}});
  }
  call.reply({{"object", "list"},
              {"data", std::move(data)},
              {"model", model->name()},
              {"usage", {{"prompt_tokens", result.tokens}, {"total_tokens", result.tokens}}}});
}

}  // namespace burro::server::openai
