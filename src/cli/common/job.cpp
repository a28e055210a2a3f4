#include "cli/common/job.hpp"

#include <utility>

#include "base/log.hpp"
#include "base/units.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/table.hpp"
#include "toolchain/output_check.hpp"

namespace burro::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t report_tokens = 2048;
constexpr int64_t evaluation_tokens = 16384;

std::string figures_json(const Figures& figures) {
  return fmt::format(R"({{"bytes": {}, "prefill_tps": {}, "decode_tps": {}, "perplexity": {}, )"
                     R"("kl": {}, "top1": {}}})",
                     figures.bytes, json_number(figures.prefill_rate),
                     json_number(figures.decode_rate), json_number(figures.perplexity),
                     json_number(figures.kl), json_number(figures.top1));
}

void print_report(const Report& report, bool has_teacher) {
  Table table{{"", "before", "after"},
              {"size", format_bytes(report.before.bytes), format_bytes(report.after.bytes)}};
  const auto add = [&](const char* label, std::optional<double> Figures::*figure, int digits) {
    const auto text = [&](const Figures& figures) {
      return figures.*figure ? fmt::format("{:.{}f}", *(figures.*figure), digits) : "-";
    };
    if (report.before.*figure || report.after.*figure) {
      table.push_back({label, text(report.before), text(report.after)});
    }
  };
  add("prefill tokens/s", &Figures::prefill_rate, 0);
  add("decode tokens/s", &Figures::decode_rate, 1);
  add("perplexity", &Figures::perplexity, 3);
  add(has_teacher ? "KL from the teacher" : "KL from before", &Figures::kl, 5);
  add("share of same top tokens", &Figures::top1, 3);
  print_table(table);
  if (report.scored_tokens > 0) {
    log::info("quality was measured on {} tokens{}", report.scored_tokens,
              report.is_on_own_text ? " that the model wrote; --eval FILE takes others" : "");
  }
}

}  // namespace

Job::Job(Options& options, const char* output_placeholder, const char* output_help) {
  add_model_name(options, name_);
  options.text("-o,--output", output_placeholder, output_, output_help).required = true;
  options.text("--eval", "FILE", evaluation_, "Text or JSONL for the figures at the end");
  options.flag("--no-report", skips_report_, "Do not measure the result");
  options.flag("--json", json_, "Print the figures as JSON");
  add_resource_options(options, model_options_.resources);
  add_power_options(options, model_options_.resources.power);
  add_precise_option(options, model_options_);
}

const GgufModel& Job::open() {
  Checkpoint checkpoint = open_model_files(name_);
  narrow_fp8_weights(checkpoint);
  model_.emplace(std::move(checkpoint));
  if (evaluation_) {
    ScoredTexts texts = read_texts(*evaluation_, *model_);
    report_texts_ = take_tokens(texts, evaluation_tokens);
  }
  return *model_;
}

void Job::check_output_file(std::vector<fs::path> other_inputs) const {
  other_inputs.insert(other_inputs.end(), {model_->source().path, evaluation_.value_or("")});
  std::erase(other_inputs, "");
  check_output(output_, other_inputs);
}

Workshop Job::workshop() {
  if (!host_) {
    host_.emplace(model_options_.resources);
    // For the work that is no plan's.
    const Decision decision = host_->governor.status().decision;
    host_->controls.follow(decision);
    host_->team.use(decision.prefill_threads);
  }
  return {*host_->backend, host_->team, host_->ledger, model_options_.precise};
}

Windows Job::read_calibration(const fs::path& path, int64_t most_tokens) {
  constexpr int64_t most_held_out = 8;  // one in so many
  ScoredTexts texts = read_texts(path, *model_);
  if (!evaluation_ && !skips_report_ && std::ssize(texts) >= most_held_out) {
    report_texts_ = take_tokens(texts, std::min(report_tokens, token_count(texts) / most_held_out));
  }
  const ScoredTexts used = take_tokens(texts, most_tokens);
  log::info("calibrating on {} tokens", token_count(used));
  return windows_of(used, usual_window);
}

void Job::offer_for_report(ScoredTexts texts) {
  if (!evaluation_) {
    report_texts_ = take_tokens(texts, evaluation_tokens);
  }
}

void Job::report_on_output(const Candidate& before, const Candidate* teacher) {
  std::error_code absent;
  if (!skips_report_ && fs::is_regular_file(output_, absent)) {
    const GgufModel written(open_checkpoint(output_));
    report(before, Candidate(written), teacher);
  }
}

void Job::report(const Candidate& before, const Candidate& after, const Candidate* teacher) {
  if (skips_report_) {
    return;
  }
  log::info("wrote {}; measuring it", output_.string());
  const Report report = compare(workshop(), before, after, teacher, report_texts_);
  if (json_) {
    print(fmt::format(R"({{"before": {}, "after": {}, "scored_tokens": {}}})"
                      "\n",
                      figures_json(report.before), figures_json(report.after),
                      report.scored_tokens));
  } else {
    print_report(report, teacher != nullptr);
  }
}

Option& add_calibration_options(Options& options, std::optional<fs::path>& path,
                                int64_t& most_tokens) {
  most_tokens = 16384;
  Option& option =
      options.text("--calibrate", "FILE", path, "Text or JSONL like what the model will see");
  options.integer("--calibration-tokens", most_tokens, 1, INT32_MAX,
                  "The most of it to use, spread over the file (default 16384)");
  return option;
}

}  // namespace burro::cli
