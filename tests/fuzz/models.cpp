#include "models.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "backends/cpu/cpu_backend.hpp"
#include "formats/json.hpp"
#include "models/description.hpp"
#include "support/rows.hpp"
#include "support/sample_files.hpp"

namespace burro::fuzz {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// Stands for the memory budget.
constexpr int64_t most_bytes = 64 << 20;

std::string header_for(const Json& shapes) {
  Json header;
  int64_t end = 0;
  for (const auto& entry : shapes.items()) {
    const int64_t start = end;
    end += byte_size(ElementType::bf16, element_count(entry.value().get<Shape>()));
    header[entry.key()] = {
        {"dtype", "BF16"}, {"shape", entry.value()}, {"data_offsets", {start, end}}};
  }
  return header.dump();
}

}  // namespace

Inputs fixture_models() {
  Inputs inputs;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(BURRO_FIXTURES), {})) {
    const Json fixture = read_json(path);
    inputs.push_back(fixture["config"].dump() + divider + header_for(fixture["tensors"]));
  }
  return inputs;
}

fs::path write_model_folder(std::string_view input) {
  write_scratch("config.json", take_part(input));
  const std::string header(take_part(input));
  const fs::path file =
      write_scratch("model.safetensors", testing::with_length(header) + std::string(input));
  if (input.empty()) {
    // The header's last number is where its last tensor ends.
    append_filler(file, std::strtoull(&header[header.rfind(',') + 1], nullptr, 10));
  }
  return scratch_folder();
}

void append_filler(const fs::path& file, size_t count) {
  // As floats of any width these are near 1.
  static const std::string filler(most_filler, '\x3F');
  std::ofstream(file, std::ios::app) << std::string_view(filler).substr(0, count);
}

void read_tensors(const Checkpoint& checkpoint) {
  for (const auto& entry : checkpoint.tensors) {
    succeeds([&] { entry.second.to_floats(); });
  }
}

void run_model(const Checkpoint& checkpoint) {
  static ThreadTeam team(1);
  static const auto backend = make_cpu_backend(team);
  const PlanOptions options{.max_batch_tokens = 2, .page_count = 2};
  ModelDescription model = describe_model(checkpoint);
  const Footprint footprint = backend->measure(model.graph, options);
  if (footprint.weight_bytes + footprint.scratch_bytes > most_bytes) {
    fail("the model is too large");
  }
  testing::run_sequence(*backend->compile(std::move(model.graph), options), std::vector<Token>(2));
}

}  // namespace burro::fuzz
