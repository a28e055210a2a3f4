#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/model_options.hpp"
#include "cli/output.hpp"
#include "engine/benchmark.hpp"
#include "engine/stopwatch.hpp"
#include "platform/memory.hpp"

namespace burro::cli {
namespace {

constexpr int64_t max_streams = 1024;

std::string json_rate(std::string_view part, const std::optional<Rate>& rate) {
  return fmt::format(R"("{0}_tps": {1}, "{0}_best_tps": {2})", part,
                     rate ? json_number(rate->mean) : "null",
                     rate ? json_number(rate->best) : "null");
}

std::string as_json(const BenchmarkResult& result, double load_seconds) {
  return fmt::format(R"({{{}, {}, "load_s": {}, "peak_rss_bytes": {}}})"
                     "\n",
                     json_rate("prefill", result.prefill), json_rate("decode", result.decode),
                     load_seconds, peak_resident_bytes());
}

std::string text_rate(std::string_view part, const std::optional<Rate>& rate, int64_t runs) {
  if (!rate) {
    return {};
  }
  return fmt::format("{:<13}{:.1f} tokens/s (mean of {}; best {:.1f})\n", part, rate->mean, runs,
                     rate->best);
}

std::string as_text(const BenchmarkResult& result, double load_seconds, int64_t runs) {
  return text_rate("prefill", result.prefill, runs) + text_rate("decode", result.decode, runs) +
         fmt::format("load         {:.2f} s\npeak memory  {}\n", load_seconds,
                     format_bytes(peak_resident_bytes()));
}

}  // namespace

void bench_command(Options& options) {
  std::string name;
  bool json = false;
  BenchmarkSettings settings;
  ModelOptions model_options;
  add_model_name(options, name);
  options.integer("-p,--prompt", settings.prompt_tokens, 0, max_context,
                  "Prompt tokens per stream; 0 skips prefill (default 512)");
  options.integer("-n,--generate", settings.generated_tokens, 0, max_context,
                  "Generated tokens per stream; 0 skips decode (default 128)");
  options.integer("-d,--depth", settings.depth, 0, max_context,
                  "Tokens already in each stream, not timed (default 0)");
  options.integer("--parallel", settings.streams, 1, max_streams,
                  "Streams; the rates are totals (default 1)");
  options.integer("-r,--runs", settings.runs, 1, INT32_MAX,
                  "Timed runs, after one warm-up (default 3)");
  options.flag("--json", json, "Print JSON");
  add_engine_options(options, model_options);
  options.parse();

  model_options.sequences = settings.streams;
  const Stopwatch loading;
  Model model(name, model_options);
  Engine& engine = model.engine();
  const double load_seconds = loading.seconds();
  const BenchmarkResult result = run_benchmark(engine, settings);
  print(json ? as_json(result, load_seconds) : as_text(result, load_seconds, settings.runs));
}

}  // namespace burro::cli
