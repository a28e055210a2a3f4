#include "api/service/service.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "api/model/texts.hpp"
#include "base/log.hpp"
#include "hub/model_name.hpp"

namespace burro {
namespace {

constexpr size_t recent_models = 4;

// Answers go on between two pieces of a long list of texts.
constexpr size_t tokens_per_piece = 512;

// The model stays loaded for this long between them, even if it is to leave as soon as it is idle.
constexpr std::chrono::milliseconds least_keep_alive = std::chrono::seconds(1);

// One request's tokens and results are all in memory at once. The numbers are those of OpenAI's
// limit, 2,048 texts, for the widest models.
constexpr int64_t max_text_tokens = 1 << 24;
constexpr int64_t max_result_numbers = 2048 * 4096;
constexpr int64_t max_texts = 1 << 15;

void check_text_count(const Model& model, int64_t count) {
  const int64_t most =
      std::min(max_texts, max_result_numbers / model.limits().row_size.value_or(1));
  if (count > most) {
    fail("the request has {} texts, and this model takes {} at once; send them in parts", count,
         most);
  }
}

struct FramedPieces {
  std::vector<std::vector<WholeInput>> pieces;
  int64_t tokens;
};

FramedPieces frame_in_pieces(Model& model, int64_t context, const TextJob& job,
                             Service::Check check) {
  const std::string prefix = job.query ? "" : find_prompt(model, std::nullopt);
  const TextFramer frame(model, {prefix, job.query});
  int64_t tokens = 0;
  std::vector<std::vector<WholeInput>> pieces(1);
  size_t piece_tokens = 0;
  for (const std::string& text : job.texts) {
    check();
    const int64_t limit = job.truncates ? context : INT32_MAX;
    auto [input, was_cut] = frame(text, limit);
    if (was_cut) {
      log::warn("a text was cut to the limit of {} tokens", limit);
    }
    if (std::ssize(input.tokens) > context) {
      throw ContextOverflow("the input", std::ssize(input.tokens), context,
                            fmt::format("{} tokens", context));
    }
    tokens += std::ssize(input.tokens);
    if (tokens > max_text_tokens) {
      fail("the texts have more than {} tokens in all; send them in parts", max_text_tokens);
    }
    piece_tokens += input.tokens.size();
    if (piece_tokens > tokens_per_piece && !pieces.back().empty()) {
      pieces.emplace_back();
      piece_tokens = input.tokens.size();
    }
    pieces.back().push_back(std::move(input));
  }
  return {std::move(pieces), tokens};
}

bool looks_like_a_path(std::string_view name) {
  return name.find_first_of("/.~\\") == 0 || name.find("..") != std::string_view::npos;
}

// Clients send these whatever they are pointed at.
bool is_a_vendors_name(const std::string& name) {
  constexpr std::array starts{"claude", "gpt-", "chatgpt", "o1",
                              "o3",     "o4",   "codex",   "text-embedding-"};
  return std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

bool goes_by(const hub::StoredModel& model, const std::string& name) {
  return hub::without_latest(name) == hub::without_latest(model.name) ||
         name == model.path.native() || name == model.path.filename().native();
}

ServiceOptions with_host(ServiceOptions options) {
  if (!options.model.host) {
    options.model.host = std::make_shared<Host>(options.model.resources);
  }
  return options;
}

}  // namespace

Service::Service(ServiceOptions options)
    : options_(with_host(std::move(options))), runner_(options_.model.host) {
  for (const hub::StoredModel& stored : options_.models) {
    natural_outputs_.push_back(natural_output(open_model_files(stored.path.string())));
    open_stored(stored, natural_outputs_.back());
  }
}

std::vector<hub::StoredModel> Service::list() const {
  std::vector<hub::StoredModel> models = options_.models;
  for (hub::StoredModel& stored : hub::list_stored_models()) {
    const auto is_same = [&](const hub::StoredModel& given) {
      return given.name == stored.name || given.digest == stored.digest;
    };
    if (std::ranges::none_of(options_.models, is_same)) {
      models.push_back(std::move(stored));
    }
  }
  return models;
}

std::shared_ptr<ServedModel> Service::open(const std::string& name, Naming naming,
                                           ModelOutput output) {
  return open_stored(resolve(name, naming, output), output);
}

std::shared_ptr<ServedModel> Service::open_for_its_purpose(const std::string& name, Naming naming) {
  const auto model = open(name, naming);
  return open_stored(model->stored(), natural_output(model->checkpoint()));
}

hub::StoredModel Service::resolve(std::string name, Naming naming, ModelOutput output) const {
  if (const auto alias = options_.aliases.find(hub::without_latest(name));
      alias != options_.aliases.end()) {
    name = alias->second;
  }
  for (const hub::StoredModel& given : options_.models) {
    if (goes_by(given, name)) {
      return given;
    }
  }
  if (std::optional<hub::StoredModel> stored = hub::find_stored_model(name)) {
    const auto given =
        std::ranges::find(options_.models, stored->digest, &hub::StoredModel::digest);
    return given == options_.models.end() ? *stored : *given;
  }
  const bool may_stand_in = naming == Naming::lenient && !looks_like_a_path(name) &&
                            (options_.models.size() == 1 || is_a_vendors_name(name));
  if (!options_.models.empty() && (name.empty() || may_stand_in)) {
    const auto suitable = std::ranges::find(natural_outputs_, output);
    return options_
        .models[suitable == natural_outputs_.end() ? 0 : suitable - natural_outputs_.begin()];
  }
  if (name.empty()) {
    fail("\"model\" is needed, since the server was started without one");
  }
  constexpr size_t longest_shown = 200;
  throw UnknownModel(
      fmt::format("model '{}' not found; `burro list` shows those on this machine, and "
                  "`burro pull` downloads one",
                  name.substr(0, longest_shown)));
}

std::shared_ptr<ServedModel> Service::open_stored(const hub::StoredModel& stored,
                                                  ModelOutput output) {
  const Key key{stored.name + ' ' + stored.digest, output};
  std::shared_ptr<ServedModel> model = find_opened(key);
  std::unique_lock opening(opening_mutex_, std::defer_lock);
  if (!model) {
    opening.lock();
    model = find_opened(key);  // another request may have opened it meanwhile
  }
  if (!model) {
    ModelOptions options = options_.model;
    options.output = output;
    const bool is_first = !options_.models.empty() && stored.name == options_.models.front().name;
    if (!is_first) {
      options.draft.reset();
      options.adapters.clear();
    }
    if (!is_first || output != ModelOutput::tokens) {
      options.pipeline.reset();
    }
    model = std::make_shared<ServedModel>(stored, options, options_.defaults);
  }
  const std::lock_guard lock(mutex_);
  opened_[key] = model;
  std::erase(recent_, model);
  recent_.push_front(model);
  recent_.resize(std::min(recent_.size(), recent_models));
  return model;
}

std::shared_ptr<ServedModel> Service::find_opened(const Key& key) {
  const std::lock_guard lock(mutex_);
  std::erase_if(opened_, [](const auto& entry) { return entry.second.expired(); });
  const auto found = opened_.find(key);
  return found == opened_.end() ? nullptr : found->second.lock();
}

Generation Service::generate(const std::shared_ptr<ServedModel>& model,
                             std::vector<Request> requests, Check check) {
  std::vector<Token> prompt = requests.front().prompt;
  Generation generation(requests);
  const auto submit = [&](Model& loaded) { loaded.scheduler().submit(std::move(requests)); };
  runner_.run(model, usual_keep_alive(*model), submit, check, context_needed_by(requests));
  model->recent_prompts_.add(std::move(prompt), model->tokenizer());
  return generation;
}

TextRows Service::read_texts(const std::shared_ptr<ServedModel>& model, const TextJob& job,
                             Check check) {
  check_text_count(model->model_, std::ssize(job.texts));
  KeepAlive keep_alive = usual_keep_alive(*model);
  if (keep_alive) {
    keep_alive = std::max(*keep_alive, least_keep_alive);
  }
  runner_.run(
      model, keep_alive, [](Model& /*loaded*/) {}, check);
  const auto [pieces, tokens] = frame_in_pieces(model->model_, model->context(), job, check);
  TextRows result{.tokens = tokens};
  const auto keep = [&](std::span<const float> row) {
    result.rows.emplace_back(row.begin(), row.end());
  };
  for (const std::vector<WholeInput>& piece : pieces) {
    check();
    const auto read = [&](Model& loaded) { read_packed(loaded.engine(), piece, keep); };
    runner_.run(model, keep_alive, read, check);
  }
  return result;
}

void Service::load(const std::shared_ptr<ServedModel>& model, Check check) {
  runner_.run(
      model, usual_keep_alive(*model), [](Model& /*loaded*/) {}, check);
}

void Service::keep_alive(const std::shared_ptr<ServedModel>& model, KeepAlive time) {
  runner_.set_keep_alive(*model, time);
}

void Service::warm_up() {
  for (size_t index = 0; index < options_.models.size(); ++index) {
    const auto model = open_stored(options_.models[index], natural_outputs_[index]);
    if (model->model_.generates_text()) {
      model->prompter();
    }
    load(model, [] {});
  }
  is_warm_ = true;
}

KeepAlive Service::usual_keep_alive(const ServedModel& model) const {
  const bool was_given =
      std::ranges::count(options_.models, model.name(), &hub::StoredModel::name) > 0;
  return was_given && !options_.unloads_given_models ? std::nullopt : options_.keep_alive;
}

}  // namespace burro
