#include "models.hpp"

#include "arrays.hpp"
#include "errors.hpp"

using namespace burro;
using namespace burro::library;

struct burro_engine {
  std::shared_ptr<Service> service;
};

namespace {

// The service takes this many at once, however wide the model.
constexpr size_t texts_at_once = 1024;

std::shared_ptr<Service> make_service(int threads, int64_t memory_bytes) {
  return std::make_shared<Service>(
      ServiceOptions{.model = {.resources = {as_limit(threads), as_limit(memory_bytes)}},
                     .keep_alive = std::nullopt});
}

std::shared_ptr<Service> shared_service() {
  static std::mutex mutex;
  static std::weak_ptr<Service> shared;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Service> service = shared.lock();
  if (!service) {
    shared = service = make_service(0, 0);
  }
  return service;
}

LoadedModel& loaded(burro_model* model) {
  return *required(model, "the model")->loaded;
}

std::string text_of(burro_text text) {
  return text.size == 0 ? "" : std::string(required(text.data, "a text"), text.size);
}

std::string detokenize(const Tokenizer& tokenizer, std::span<const Token> tokens) {
  Detokenizer detokenizer(tokenizer, {.show_control = true, .starts_text = true});
  std::string text;
  for (const Token token : tokens) {
    if (token < 0 || token >= tokenizer.size()) {
      fail("token id {} is outside the vocabulary, 0 to {}", token, tokenizer.size() - 1);
    }
    text += detokenizer.push(token);
  }
  return text + detokenizer.finish();
}

// [texts, width]
Array read_texts(LoadedModel& model, TextJob job, const burro_text* texts, size_t count) {
  const auto served = model.served_for(job.query ? ModelOutput::classes : ModelOutput::embedding);
  const Graph& graph = served->description().graph;
  std::vector<float> values;
  job.truncates = true;
  for (size_t first = 0; first < count; first += texts_at_once) {
    job.texts.clear();
    for (size_t index = first; index < std::min(count, first + texts_at_once); ++index) {
      job.texts.push_back(text_of(required(texts, "the list of texts")[index]));
    }
    for (const std::vector<float>& row :
         model.service().read_texts(served, job, keep_waiting).rows) {
      values.insert(values.end(), row.begin(), row.end());
    }
  }
  return Array::of(ElementType::f32, {static_cast<int64_t>(count), graph.width(graph.output)},
                   values);
}

}  // namespace

LoadedModel::LoadedModel(std::string_view name, std::shared_ptr<Service> service)
    : service_(std::move(service)),
      stored_(hub::obtain_model(name)),
      served_(served_for(natural_output(open_checkpoint(stored_.path)))) {
  service_->load(served_, keep_waiting);
}

LoadedModel::~LoadedModel() {
  for (const std::shared_ptr<ServedModel>& model : opened_) {
    service_->keep_alive(model, std::chrono::milliseconds(0));
  }
}

std::shared_ptr<ServedModel> LoadedModel::served_for(ModelOutput output) {
  std::shared_ptr<ServedModel> model = service_->open_stored(stored_, output);
  const std::lock_guard lock(mutex_);
  opened_.insert(model);
  return model;
}

burro_engine* burro_engine_create(int threads, int64_t memory_bytes) {
  return guarded([&] { return new burro_engine{make_service(threads, memory_bytes)}; });
}

void burro_engine_free(burro_engine* engine) {
  delete engine;
}

burro_model* burro_model_load(const char* name, burro_engine* engine) {
  return guarded([&] {
    return new burro_model{std::make_shared<LoadedModel>(
        required(name, "the name"), engine != nullptr ? engine->service : shared_service())};
  });
}

void burro_model_free(burro_model* model) {
  delete model;
}

burro_arrays* burro_tokenize(burro_model* model, burro_text text, int adds_special) {
  return guarded([&] {
    const Tokenizer& tokenizer = loaded(model).served()->tokenizer();
    const std::vector<Token> tokens =
        tokenizer.encode(text_of(text), {.add_special = adds_special != 0});
    return hand_over(
        Array::of(ElementType::i32, {std::ssize(tokens)}, Shape(tokens.begin(), tokens.end())));
  });
}

burro_arrays* burro_detokenize(burro_model* model, const int32_t* tokens, size_t count) {
  return guarded([&] {
    const std::span all(count == 0 ? tokens : required(tokens, "the list of tokens"), count);
    const std::string text = detokenize(loaded(model).served()->tokenizer(), all);
    const auto* bytes = reinterpret_cast<const std::byte*>(text.data());
    return hand_over(Array(ElementType::u8, ArrayView{ElementType::u8, {std::ssize(text)}, bytes}));
  });
}

burro_arrays* burro_embed(burro_model* model, const burro_text* texts, size_t count) {
  return guarded([&] { return hand_over(read_texts(loaded(model), {}, texts, count)); });
}

burro_arrays* burro_rerank(burro_model* model, burro_text query, const burro_text* texts,
                           size_t count) {
  return guarded([&] {
    Array scores = read_texts(loaded(model), {.query = text_of(query)}, texts, count);
    scores.shape.pop_back();
    return hand_over(std::move(scores));
  });
}
