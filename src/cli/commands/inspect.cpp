#include <map>

#include "base/escapes.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"
#include "onnx/importer.hpp"

namespace burro::cli {
namespace {

constexpr size_t items_shown = 6;
constexpr size_t characters_shown = 72;

template <class Scalar>
std::string show(Scalar value) {
  return fmt::format("{}", value);
}

// A number that was stored as a float is shown with a float's digits.
std::string show(double value) {
  const auto narrow = static_cast<float>(value);
  return narrow == value ? fmt::format("{}", narrow) : fmt::format("{}", value);
}

std::string show(const std::string& text) {
  size_t end = 0;
  for (size_t count = 0; count < characters_shown && end < text.size(); ++count) {
    end += utf8::first_character(std::string_view(text).substr(end)).length;
  }
  const std::string quoted = '"' + on_one_line(text.substr(0, end)) + '"';
  return end == text.size() ? quoted : fmt::format("{}... ({} bytes)", quoted, text.size());
}

template <class Item>
std::string show(const std::vector<Item>& items) {
  std::string list;
  for (size_t index = 0; index < std::min(items.size(), items_shown); ++index) {
    list += (index == 0 ? "" : ", ") + show(items[index]);
  }
  return items.size() <= items_shown ? "[" + list + "]"
                                     : fmt::format("[{}, ...] ({} items)", list, items.size());
}

void print_settings(const Metadata& settings) {
  print("settings:\n");
  for (const auto& [key, value] : settings.entries()) {
    const std::string shown = std::visit([](const auto& held) { return show(held); }, value);
    print(fmt::format("  {:<44} {}\n", on_one_line(key), shown));
  }
}

void print_tensors(const Checkpoint& checkpoint) {
  print("tensors:\n");
  int64_t values = 0;
  int64_t bytes = 0;
  std::map<std::string_view, int64_t> bytes_by_type;
  for (const auto& [name, tensor] : checkpoint.tensors) {
    const std::string_view type = traits(tensor.type()).name;
    print(fmt::format("  {:<52} {:<5} {:<18} {:>10}\n", on_one_line(name), type,
                      to_string(tensor.shape()), format_bytes(tensor.bytes())));
    values += element_count(tensor.shape());
    bytes += tensor.bytes();
    bytes_by_type[type] += tensor.bytes();
  }
  print(fmt::format("total: {} tensors, {} values, {}\n", checkpoint.tensors.size(), values,
                    format_bytes(bytes)));
  for (const auto& [type, type_bytes] : bytes_by_type) {
    print(fmt::format("  {:<5} {:>10}\n", type, format_bytes(type_bytes)));
  }
}

void print_ports(std::string_view heading, const std::vector<generic::Port>& ports) {
  print(fmt::format("{}:\n", heading));
  for (const generic::Port& port : ports) {
    print(fmt::format("  {:<44} {}\n", on_one_line(port.name), port.describe()));
  }
}

void print_network(const std::filesystem::path& file) {
  const generic::Definition definition = onnx::import_file(file);
  print(fmt::format("ONNX file: {}\n", on_one_line(file.string())));
  print_ports("inputs", definition.inputs);
  print_ports("outputs", definition.outputs);
  print(fmt::format("weights: {}\n", format_bytes(definition.weight_bytes)));
}

void print_line(std::string_view label, std::string_view text) {
  print(fmt::format("  {:<10} {}\n", label, text));
}

std::string describe_weights(const MemoryPlan& plan) {
  const std::string all = format_bytes(plan.footprint.weight_bytes);
  if (!plan.holds_all_weights()) {
    return fmt::format("{} of {} in memory, mapped; the rest is read as it is needed",
                       format_bytes(plan.resident_weight_bytes), all);
  }
  return all + (plan.is_mapped ? ", mapped and shared between processes" : ", all in memory");
}

void print_memory_plan(Model& model) {
  const MemoryPlan plan = model.memory_plan();
  const StateSizes& sizes = plan.footprint.state;
  const MemoryBudget& budget = model.host()->budget;
  print_line("budget", fmt::format("{} ({})", format_bytes(budget.bytes), budget.reason));
  print_line("weights", describe_weights(plan));
  print_line("scratch", format_bytes(plan.footprint.scratch_bytes));
  if (plan.context == 0) {
    print_line("context", "none: the model does not fit");
    return;
  }
  print_line("state", fmt::format("up to {}, taken as it is used", format_bytes(plan.state_bytes)));
  if (const int64_t bytes = sizes.bytes(StateKind::page) / page_tokens; bytes > 0) {
    print_line("", fmt::format("{} for each token", format_bytes(bytes)));
  }
  if (const int64_t bytes = sizes.bytes(StateKind::window_page) / page_tokens; bytes > 0) {
    print_line("", fmt::format("{} for each of the last {}", format_bytes(bytes), sizes.window));
  }
  if (const int64_t bytes = sizes.bytes(StateKind::slot); bytes > 0) {
    print_line("", fmt::format("{} for each sequence and snapshot", format_bytes(bytes)));
  }
  print_line("context",
             fmt::format("{}, which take {}", describe_context_of(plan.context, model.limits()),
                         format_bytes(sizes.sequence_bytes(plan.context, 0))));
}

}  // namespace

void inspect_command(Options& options) {
  std::string name;
  ModelOptions model_options;
  add_model_name(options, name);
  add_engine_options(options, model_options);
  options.parse();

  const Checkpoint checkpoint = open_model_files(name);
  const bool is_gguf = checkpoint.format == CheckpointFormat::gguf;
  if (checkpoint.network.empty()) {
    print(fmt::format("{}: {}\n", is_gguf ? "GGUF file" : "Hugging Face folder",
                      on_one_line(checkpoint.path.string())));
    print_settings(checkpoint.settings);
    print_tensors(checkpoint);
  } else {
    print_network(checkpoint.network);
  }
  print("memory:\n");
  // A file that cannot be run is one of the reasons to inspect it.
  std::optional<Model> model;
  try {
    model.emplace(checkpoint.network.empty() ? checkpoint.path.string() : name, model_options);
  } catch (const Error& error) {
    print_line("no plan", on_one_line(error.what()));
    return;
  }
  print_memory_plan(*model);
}

}  // namespace burro::cli
