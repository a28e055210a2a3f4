#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/service/generation.hpp"
#include "api/service/model_runner.hpp"
#include "api/service/served_model.hpp"
#include "api/service/service_status.hpp"

namespace burro {

class UnknownModel : public Error {
 public:
  using Error::Error;
};

struct ServiceOptions {
  ModelOptions model;
  ServingDefaults defaults;

  // Served beside the store's. They load at the start, and stay unless the budget needs their room.
  std::vector<hub::StoredModel> models;
  std::map<std::string, std::string> aliases;  // to a model's name

  // How long any other model stays loaded without a request.
  KeepAlive keep_alive = std::chrono::minutes(5);
  bool unloads_given_models = false;  // after that time too
};

// Whether a name that is not known may stand for one of the models given at the start. It does if
// only one was given, or if it is a vendor's, such as "claude-sonnet-4" or "gpt-4o".
enum class Naming { exact, lenient };

// Texts for an embedding model, or with a query for a reranker.
struct TextJob {
  std::vector<std::string> texts;
  std::optional<std::string> query;
  bool truncates = false;  // or else a text that is too long throws ContextOverflow
};

struct TextRows {
  std::vector<std::vector<float>> rows;
  int64_t tokens = 0;
};

// Many models behind one door, for any number of threads. They load as requests name them, and
// unload when idle or when the budget needs their room. It never reads a path that a request gives,
// and never downloads.
class Service {
 public:
  // Called again and again while a call waits. It gives up the wait by throwing.
  using Check = FunctionRef<void()>;

  explicit Service(ServiceOptions options);

  // Those given at the start, then the store's.
  std::vector<hub::StoredModel> list() const;

  // Reads headers only. An empty name is the first suitable model of those given at the start.
  std::shared_ptr<ServedModel> open(const std::string& name, Naming naming = Naming::lenient,
                                    ModelOutput output = ModelOutput::tokens);

  // The same, for embeddings or classes if that is what the model is made for.
  std::shared_ptr<ServedModel> open_for_its_purpose(const std::string& name, Naming naming);

  // For a caller that has found the model itself.
  std::shared_ptr<ServedModel> open_stored(const hub::StoredModel& stored, ModelOutput output);

  // Returns once the requests are accepted. Throws ContextOverflow, QueueFull or another Error.
  Generation generate(const std::shared_ptr<ServedModel>& model, std::vector<Request> requests,
                      Check check);

  // `model` was opened for embeddings or classes.
  TextRows read_texts(const std::shared_ptr<ServedModel>& model, const TextJob& job, Check check);

  void load(const std::shared_ptr<ServedModel>& model, Check check);

  // From now on, if it is loaded. Zero unloads it as soon as it is idle.
  void keep_alive(const std::shared_ptr<ServedModel>& model, KeepAlive time);

  // Loads the models given at the start.
  void warm_up();
  bool is_warm() const { return is_warm_; }

  ServiceStatus status() const { return runner_.status(); }
  Governor& governor() const { return options_.model.host->governor; }
  int64_t most_running() const { return options_.model.scheduling.most_running; }

 private:
  using Key = std::pair<std::string, ModelOutput>;

  hub::StoredModel resolve(std::string name, Naming naming, ModelOutput output) const;
  std::shared_ptr<ServedModel> find_opened(const Key& key);
  KeepAlive usual_keep_alive(const ServedModel& model) const;

  ServiceOptions options_;
  std::vector<ModelOutput> natural_outputs_;  // of the models given at the start
  std::mutex opening_mutex_;                  // held while files are read, which `mutex_` never is
  std::mutex mutex_;
  std::map<Key, std::weak_ptr<ServedModel>> opened_;
  std::deque<std::shared_ptr<ServedModel>> recent_;  // so that they are not opened for each request
  std::atomic<bool> is_warm_ = false;
  ModelRunner runner_;
};

}  // namespace burro
