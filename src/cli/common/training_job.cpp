#include "cli/common/training_job.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/log.hpp"
#include "toolchain/adapters/merge.hpp"
#include "toolchain/output_check.hpp"

namespace burro::cli {
namespace {

namespace fs = std::filesystem;

// More would take longer than it is worth, every time.
constexpr int64_t most_validation_tokens = 8192;

std::string with_default(std::string_view help, auto value) {
  return fmt::format("{} (default {})", help, value);
}

}  // namespace

TrainingJob::TrainingJob(Options& options, TrainingSettings usual)
    : job_(options, "PATH", "A folder for the adapter, or a .gguf file for the model with it"),
      settings_(std::move(usual)) {
  options.text("-f,--data", "FILE", data_, "Conversations or texts as JSONL, or plain text")
      .required = true;
  options.text("--validation", "SHARE|FILE", validation_,
               "What to hold out (default 5%), or other data");
  options.integer("-c,--context", context_, 2, max_context,
                  "The most tokens in a text (default: 512 for plain text, else any)");
  add_lora_options(options);
  add_schedule_options(options);
  options.number("--save-every", settings_.checkpoint_seconds, 0, INT32_MAX,
                 "Seconds between checkpoints (default 60)");
  options.flag("--restart", settings_.restarts, "Do not resume from a checkpoint");
}

void TrainingJob::add_lora_options(Options& options) {
  LoraSettings& lora = settings_.lora;
  options.integer("--rank", lora.rank, 1, max_adapter_rank,
                  with_default("The adapter's rank", lora.rank).c_str());
  options.number("--alpha", alpha_, 1e-6, 1e6,
                 "Its scale times its rank (default: twice the rank)");
  options.add({"--targets", "NAMES", "Modules such as q_proj,v_proj (default: all in the layers)",
               [&lora](const std::string& text) { lora.targets = split_names(text); }});
  options.text("--from", "FOLDER", settings_.start, "Go on from this PEFT adapter");
}

void TrainingJob::add_schedule_options(Options& options) {
  OptimizerSettings& optimizer = settings_.optimizer;
  options.integer("--epochs", settings_.epochs, 1, INT32_MAX,
                  with_default("Passes over the data", settings_.epochs).c_str());
  options.integer("--steps", settings_.steps, 1, INT32_MAX,
                  "So many steps, in the place of --epochs");
  options.integer("--batch", settings_.batch_texts, 1, INT32_MAX,
                  with_default("Texts in a step", settings_.batch_texts).c_str());
  options.number("--learning-rate,--lr", optimizer.rate, 0, 1,
                 with_default("The highest rate", optimizer.rate).c_str());
  options.add({"--warmup", "SHARE", "The steps in which it rises (default 5%)",
               [&optimizer](const std::string& text) { optimizer.warm_up = parse_share(text); }});
  options.number("--weight-decay", optimizer.weight_decay, 0, 1, "AdamW's (default 0)");
  options.number("--clip", optimizer.most_gradient_norm, 0, INT32_MAX,
                 "The longest gradient; 0 for any (default 1)");
  options.integer("--seed", settings_.seed, 0, INT64_MAX,
                  "For the start and the order (default 0)");
}

TrainingData TrainingJob::read_data(const GgufModel& model) const {
  TrainingData data{read_texts(data_, model, context_)};
  if (validation_.find_first_not_of("0123456789.%") != std::string::npos) {
    data.validation = read_texts(validation_, model, context_);
    return data;
  }
  const int64_t texts = std::ssize(data.training);
  const int64_t affordable =
      divide_rounding_up(most_validation_tokens * texts, token_count(data.training));
  const int64_t wanted = std::llround(parse_share(validation_) * texts);
  data.validation = take_spread(data.training, std::min({wanted, affordable, texts - 1}));
  return data;
}

void TrainingJob::prepare_output(const GgufModel& model, const GgufModel* teacher) {
  const fs::path& output = job_.output();
  const std::vector<fs::path> inputs{data_, validation_, settings_.start.value_or(data_),
                                     model.source().path,
                                     (teacher != nullptr ? *teacher : model).source().path};
  if (writes_model()) {
    job_.check_output_file(inputs);
    settings_.checkpoint = output.string() + ".training";
    return;
  }
  check_not_an_input(output, inputs);
  std::error_code error;
  if (fs::create_directories(output, error); error) {
    fail("cannot make the folder {}: {}", output.string(), error.message());
  }
  settings_.checkpoint = output / "training_state.safetensors";
  check_output(settings_.checkpoint, {});
}

void TrainingJob::run(const std::optional<std::string>& teacher_name) {
  settings_.lora.alpha = alpha_.value_or(2.0 * settings_.lora.rank);
  const GgufModel& model = job_.open();
  std::optional<GgufModel> opened;
  const GgufModel* teacher =
      teacher_name ? &opened.emplace(open_model_files(*teacher_name)) : nullptr;
  check_trainable(model, teacher);
  const TrainingData data = read_data(model);
  prepare_output(model, teacher);
  job_.offer_for_report(data.validation);

  Trained trained = train(job_.workshop(), model, teacher, data, settings_);
  if (trained.tokens > 0) {
    log::info("trained on {} tokens in {:.1f} s, {:.0f} a second", trained.tokens, trained.seconds,
              trained.tokens / trained.seconds);
  }
  finish(model, teacher, std::move(trained.adapter));
}

void TrainingJob::finish(const GgufModel& model, const GgufModel* teacher, PeftAdapter trained) {
  const std::vector adapters{fit_to_model(trained, model)};
  const Candidate before(model);
  const auto taught = teacher != nullptr ? std::optional(Candidate(*teacher)) : std::nullopt;
  if (writes_model()) {
    merged(model, adapters).write(job_.output(), "merging");
    std::error_code ignored;
    fs::remove(settings_.checkpoint, ignored);
    job_.report_on_output(before, taught ? &*taught : nullptr);
    return;
  }
  trained.base_model = job_.model_name();
  write_peft(job_.output(), trained);
  Candidate after(model);
  apply_adapters(model, adapters, after.graph);
  after.bytes += adapters.front().bytes();
  job_.report(before, after, taught ? &*taught : nullptr);
}

}  // namespace burro::cli
