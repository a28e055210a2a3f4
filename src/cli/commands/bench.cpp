#include "api/machine/machine.hpp"
#include "api/model/pipeline.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/common/profile_report.hpp"
#include "cli/terminal/output.hpp"
#include "engine/benchmark.hpp"
#include "platform/memory.hpp"

namespace burro::cli {
namespace {

constexpr int64_t max_streams = 1024;

struct Report {
  BenchmarkResult result;
  double load_seconds;
  int64_t peak_bytes;
  int threads;
  std::optional<cpu::Ceilings> ceilings;  // with a profile
  std::string device;
  std::optional<double> device_bandwidth;  // with a profile
};

// The model is gone when this returns, which leaves the memory budget to the ceilings.
Report measure(const std::string& name, const ModelOptions& options,
               const BenchmarkSettings& settings) {
  const Stopwatch loading;
  Model model(name, options);
  model.fit_cache_to(settings.longest_sequence());
  Engine& engine = model.engine();
  const double load_seconds = loading.seconds();
  Report report{run_benchmark(engine, settings), load_seconds, peak_resident_bytes(),
                model.host()->team.size()};
  if (gpu::Device* device = model.host()->device.get(); device != nullptr && settings.profile) {
    model.unload();
    report.device = device->traits().name;
    report.device_bandwidth = gpu::measure_bandwidth(*device);
  }
  return report;
}

std::string json_phase(std::string_view phase, const std::optional<Rate>& rate) {
  std::string text =
      fmt::format(R"("{0}_tps": {1}, "{0}_best_tps": {2})", phase,
                  rate ? json_number(rate->mean) : "null", rate ? json_number(rate->best) : "null");
  text += fmt::format(R"(, "{0}_cpu_s_per_token": {1}, "{0}_joules_per_token": {2})", phase,
                      rate ? json_number(rate->cpu_seconds) : "null",
                      json_number(rate ? rate->joules : std::nullopt));
  if (rate && !rate->profile.empty()) {
    text += fmt::format(R"(, "{}_profile": {})", phase, profile_json(*rate));
  }
  return text;
}

std::string report_json(const Report& report) {
  std::string ceilings =
      report.ceilings ? R"(, "ceilings": )" + ceilings_json(*report.ceilings) : "";
  if (report.device_bandwidth) {
    ceilings += fmt::format(R"(, "gpu_gb_s": {})", *report.device_bandwidth / 1e9);
  }
  return fmt::format(R"({{{}, {}, "load_s": {}, "peak_rss_bytes": {}{}}})"
                     "\n",
                     json_phase("prefill", report.result.prefill),
                     json_phase("decode", report.result.decode), report.load_seconds,
                     report.peak_bytes, ceilings);
}

std::string describe_cost(const Rate& rate) {
  const std::string energy = rate.joules ? fmt::format(" and {:.3g} J", *rate.joules) : "";
  return fmt::format("{:.3g} CPU-seconds{}", rate.cpu_seconds, energy);
}

std::string report_text(const Report& report, int64_t runs) {
  std::string rates;
  std::string profiles;
  for (const auto& [phase, rate] :
       {std::pair("prefill", report.result.prefill), {"decode", report.result.decode}}) {
    if (rate) {
      rates += fmt::format("{:<17}{:.1f} tokens/s (mean of {}; best {:.1f}); {} a token\n", phase,
                           rate->mean, runs, rate->best, describe_cost(*rate));
      profiles += rate->profile.empty() ? "" : profile_text(phase, *rate);
    }
  }
  if (report.device_bandwidth) {
    rates += fmt::format("GPU ceiling      {:.0f} GB/s on {}\n", *report.device_bandwidth / 1e9,
                         report.device);
  }
  return fmt::format("{}load             {:.2f} s\npeak memory      {}\n{}{}", rates,
                     report.load_seconds, format_bytes(report.peak_bytes),
                     report.ceilings ? ceilings_text(*report.ceilings) : "", profiles);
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
  options.flag("--profile", settings.profile, "Show each op's time and rates, and the ceilings");
  options.flag("--json", json, "Print JSON");
  add_engine_options(options, model_options);
  add_pipeline_option(options, model_options);
  options.parse();
  if (model_options.is_pipelined && !lead_pipeline(name, model_options)) {
    return;
  }

  settings.sensor_root = model_options.resources.power.root;
  Report report = measure(name, model_options, settings);
  if (settings.profile) {
    report.ceilings = measure_ceilings(report.threads, model_options.resources.memory_bytes);
  }
  print(json ? report_json(report) : report_text(report, settings.runs));
}

}  // namespace burro::cli
