#include "toolchain/training/train.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/log.hpp"
#include "base/progress.hpp"
#include "base/stopwatch.hpp"
#include "graph/training/differentiate.hpp"
#include "text/tokenizer/comparison.hpp"
#include "toolchain/training/lesson.hpp"
#include "toolchain/training/state_file.hpp"

namespace burro {
namespace {

using TextList = std::vector<const ScoredText*>;

// Short texts go through the model together, up to so many tokens and texts. More tokens would take
// more memory, and hardly be faster.
constexpr int64_t packed_tokens = 512;
constexpr int64_t packed_texts = 16;

constexpr int64_t most_validations = 5;

// Values and gradients, two moments, and the copies of three while a checkpoint is written.
constexpr int64_t parameter_copies = 7;

TextList list_of(const ScoredTexts& texts) {
  TextList list;
  for (const ScoredText& text : texts) {
    list.push_back(&text);
  }
  return list;
}

// The same with every standard library.
TextList shuffled(const ScoredTexts& texts, uint64_t seed, int64_t epoch) {
  TextList list = list_of(texts);
  std::mt19937_64 random(Hash().then(bytes_of(seed)).then(bytes_of(epoch)).low);
  for (size_t left = list.size(); left > 1; --left) {
    std::swap(list[left - 1], list[random() % left]);
  }
  return list;
}

// Its first rows tell it from another of the same shapes.
Hash with_model(Hash hash, const GgufModel& model) {
  std::vector<std::byte> scratch;
  for (const auto& [name, weight] : model.contents().tensors) {
    hash = hash.then(name).then(weight.read_rows(0, std::min<int64_t>(1, weight.rows()), scratch));
    weight.release_rows(0, weight.rows());
  }
  return hash;
}

Hash hash_of(const ScoredTexts& texts, const TrainingSettings& settings, int64_t total_steps) {
  Hash hash = Hash().then(bytes_of(settings.optimizer));
  hash = hash.then(fmt::format("{} {} {} {} {} {}", settings.lora.rank, settings.lora.alpha,
                               settings.batch_texts, total_steps, settings.seed,
                               settings.start.value_or("").string()));
  for (const std::string& target : settings.lora.targets) {
    hash = hash.then(target);
  }
  for (const ScoredText& text : texts) {
    hash = hash.then(std::as_bytes(std::span(text.tokens))).then(bytes_of(text.target_count()));
  }
  return hash;
}

int64_t target_count(TextBatch texts) {
  int64_t count = 0;
  for (const ScoredText* text : texts) {
    count += text->target_count();
  }
  return count;
}

class Trainer {
 public:
  Trainer(const Workshop& workshop, const GgufModel& model, const GgufModel* teacher,
          const TrainingData& data, const TrainingSettings& settings)
      : workshop_(workshop),
        data_(data),
        settings_(settings),
        epoch_steps_(divide_rounding_up(std::ssize(data.training), settings.batch_texts)),
        total_steps_(settings.steps.value_or(settings.epochs * epoch_steps_)),
        adapter_(model, settings.lora, settings.seed),
        optimizer_(adapter_.parameters(), settings.optimizer, total_steps_),
        state_(settings.checkpoint,
               with_model(with_model(hash_of(data.training, settings, total_steps_), model),
                          teacher != nullptr ? *teacher : model),
               adapter_, optimizer_) {
    if (settings.start) {
      start_from(*settings.start);
    }
    step_ = settings.restarts ? 0 : state_.restore();
    load(model, teacher);
  }

  Trained run() {
    log::info("{} {} steps on {} texts of {} tokens in all",
              step_ > 0 ? fmt::format("resuming after {} of", step_) : "training for", total_steps_,
              data_.training.size(), token_count(data_.training));
    const int64_t validation_period = divide_rounding_up(total_steps_, most_validations);
    Progress progress("training", total_steps_, Progress::Unit::items, step_);
    Stopwatch since_checkpoint;
    while (step_ < total_steps_) {
      take_step();
      if (step_ == total_steps_ || since_checkpoint.seconds() >= settings_.checkpoint_seconds) {
        state_.save(step_);
        since_checkpoint = {};
      }
      if (step_ == total_steps_ || step_ % validation_period == 0) {
        show_losses();
      }
      progress.advance();
    }
    return {adapter_.to_peft(), tokens_, seconds_};
  }

 private:
  void start_from(const std::filesystem::path& path) {
    const PeftAdapter start = read_peft(find_peft_folder(path).value_or(path));
    try {
      if (start.alpha != settings_.lora.alpha || start.divides_by_root || !start.alphas.empty()) {
        fail("it is scaled otherwise");
      }
      if (start.tensors.size() > adapter_.to_peft().tensors.size()) {
        fail("it has more modules");
      }
      adapter_.from_tensors(start.tensors, adapter_.values());
    } catch (const Error& error) {
      fail("cannot go on from {}: {}; the model, --rank, --alpha and --targets must be its own",
           path.string(), error.what());
    }
  }

  void load(const GgufModel& model, const GgufModel* teacher) {
    const int64_t longest = std::max(longest_of(data_.training), longest_of(data_.validation));
    RunShape shape{std::max(longest, std::min(packed_tokens, longest * settings_.batch_texts)),
                   packed_texts};
    int64_t floats = teacher != nullptr ? shape.tokens * model.description().vocabulary_size : 0;
    for (const training::Parameter* parameter : adapter_.parameters()) {
      floats += parameter_copies * std::ssize(parameter->values);
    }
    reservation_.emplace(workshop_.ledger, byte_size(ElementType::f32, floats));
    lesson_.emplace(teacher != nullptr ? &load_teacher(*teacher, shape) : nullptr);
    Graph graph = model.description().graph;
    differentiate(graph, {&*lesson_, adapter_.add_to(graph)});
    while (shape.tokens / 2 >= longest && !RunningModel::fits_whole(workshop_, graph, shape)) {
      shape.tokens /= 2;
    }
    student_.emplace(workshop_, model.description(), graph, shape);
  }

  Engine& load_teacher(const GgufModel& teacher, RunShape shape) {
    shape.most_weight_bytes = workshop_.ledger.free_bytes() / 3;
    return teacher_.emplace(workshop_, teacher.description(), teacher.description().graph, shape)
        .engine();
  }

  // Returns the sum of the losses.
  double read_all(TextBatch texts, bool wants_gradients) {
    Engine& engine = student_->engine();
    double loss = 0;
    while (!texts.empty()) {
      size_t count = 0;
      for (int64_t room = engine.batch_tokens();
           count < std::min<size_t>(texts.size(), packed_texts) &&
           (room -= std::ssize(texts[count]->tokens) - 1) >= 0;) {
        ++count;
      }
      loss += lesson_->teach(engine, texts.first(count), wants_gradients);
      texts = texts.subspan(count);
    }
    return loss;
  }

  void take_step() {
    const Stopwatch stopwatch;
    const int64_t first = step_ % epoch_steps_ * settings_.batch_texts;
    if (first == 0 || order_.empty()) {
      order_ = shuffled(data_.training, settings_.seed, step_ / epoch_steps_);
    }
    const TextBatch batch = TextBatch(order_).subspan(
        first, std::min(settings_.batch_texts, std::ssize(order_) - first));
    recent_loss_ += read_all(batch, /*wants_gradients=*/true);
    recent_targets_ += target_count(batch);
    optimizer_.update(step_++, 1.0 / target_count(batch), workshop_.team);
    for (const ScoredText* text : batch) {
      tokens_ += std::ssize(text->tokens);
    }
    seconds_ += stopwatch.seconds();
  }

  void show_losses() {
    std::string line =
        fmt::format("step {} of {}: loss {:.4f}", step_, total_steps_,
                    std::exchange(recent_loss_, 0) / std::exchange(recent_targets_, 0));
    if (const TextList texts = list_of(data_.validation); !texts.empty()) {
      line += fmt::format(", validation loss {:.4f}",
                          read_all(texts, /*wants_gradients=*/false) / target_count(texts));
    }
    log::info("{}", line);
  }

  const Workshop& workshop_;
  const TrainingData& data_;
  const TrainingSettings& settings_;
  int64_t epoch_steps_;
  int64_t total_steps_;
  TrainableAdapter adapter_;
  Optimizer optimizer_;
  TrainingStateFile state_;
  std::optional<Reservation> reservation_;
  std::optional<RunningModel> teacher_;
  std::optional<Lesson> lesson_;
  std::optional<RunningModel> student_;

  int64_t step_ = 0;
  TextList order_;  // of the present epoch
  double recent_loss_ = 0;
  int64_t recent_targets_ = 0;
  int64_t tokens_ = 0;
  double seconds_ = 0;
};

}  // namespace

void check_trainable(const GgufModel& model, const GgufModel* teacher) {
  for (const GgufModel* either : {&model, teacher}) {
    if (either != nullptr && either->description().kind != ModelKind::decoder) {
      fail("{} is no decoder, and training needs one", either->source().path.string());
    }
  }
  if (const auto op = op_without_gradient(model.description().graph)) {
    fail("training is not implemented for {}: its {} has no gradient",
         model.description().architecture, *op);
  }
  if (teacher != nullptr) {
    check_same_vocabulary(load_tokenizer(model.source()), load_tokenizer(teacher->source()),
                          teacher->source().path.string() + " has another vocabulary");
  }
}

Trained train(const Workshop& workshop, const GgufModel& model, const GgufModel* teacher,
              const TrainingData& data, const TrainingSettings& settings) {
  return Trainer(workshop, model, teacher, data, settings).run();
}

}  // namespace burro
