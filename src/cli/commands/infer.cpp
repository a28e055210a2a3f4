#include <algorithm>
#include <set>

#include "api/networks/hosted_network.hpp"
#include "base/escapes.hpp"
#include "base/stopwatch.hpp"
#include "cli/arguments/model_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"
#include "formats/npy.hpp"
#include "formats/npy_reader.hpp"
#include "onnx/importer.hpp"

namespace burro::cli {
namespace {

namespace fs = std::filesystem;
using generic::Definition;

// A network with one input needs no name for it.
std::vector<Array> read_inputs(const Definition& definition,
                               const std::vector<std::string>& given) {
  std::vector<std::string> files(definition.inputs.size());
  for (const std::string& text : given) {
    const size_t sign = text.find('=');
    if (sign == std::string::npos && files.size() != 1) {
      throw UsageError(fmt::format("--input: '{}' is not of the form NAME=FILE.npy", text));
    }
    files[sign == std::string::npos ? 0 : definition.find_input(text.substr(0, sign))] =
        text.substr(sign + 1);
  }
  std::vector<Array> inputs;
  for (size_t index = 0; index < files.size(); ++index) {
    const generic::Port& port = definition.inputs[index];
    if (files[index].empty()) {
      fail("give --input {}=FILE.npy, with {}", port.name, port.describe());
    }
    inputs.push_back(read_npy(files[index]));
  }
  return inputs;
}

// An output's name must not lead out of the folder, nor to another output's file.
fs::path file_for(const fs::path& folder, std::string name, std::set<std::string>& taken) {
  std::ranges::replace(name, '/', '_');
  while (!taken.insert(name).second) {
    name += '_';
  }
  return folder / (name + ".npy");
}

void write_outputs(const Definition& definition, std::span<const ArrayView> outputs,
                   const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    fail("cannot make the folder {}: {}", folder.string(), error.message());
  }
  std::set<std::string> taken;
  for (size_t index = 0; index < outputs.size(); ++index) {
    const fs::path file = file_for(folder, definition.outputs[index].name, taken);
    write_npy(file, outputs[index]);
    print(fmt::format("{}: {} {}\n", on_one_line(file.string()),
                      array_type_name(outputs[index].type), to_string(outputs[index].shape)));
  }
}

void time_runs(generic::Network& network, std::span<const ArrayView> inputs, int64_t runs) {
  std::vector<double> times;
  while (std::ssize(times) < runs) {
    const Stopwatch stopwatch;
    network.run(inputs);
    times.push_back(stopwatch.seconds() * 1000);
  }
  std::ranges::sort(times);
  print_aside(fmt::format("best {:.3f} ms, median {:.3f} ms\n", times.front(), times[runs / 2]));
}

}  // namespace

void infer_command(Options& options) {
  std::string name;
  std::vector<std::string> given;
  std::string folder;
  int64_t runs = 0;
  Resources resources;
  options.text("MODEL", "MODEL", name, "An ONNX file, or a folder or org/repo that has one")
      .required = true;
  options.add({.names = "-i,--input",
               .placeholder = "NAME=FILE",
               .help = "A .npy file for one input; repeat it for each",
               .set = [&](const std::string& text) { given.push_back(text); }});
  options.text("-o,--output", "DIR", folder, "The folder for a .npy file of each output").required =
      true;
  options.integer("-r,--runs", runs, 0, INT32_MAX, "Then time this many more runs");
  add_resource_options(options, resources);
  add_power_options(options, resources.power);
  options.parse();

  HostedNetwork hosted(onnx::import_file(open_network_files(name).network), resources);
  const std::vector<Array> inputs = read_inputs(hosted.network.definition(), given);
  std::vector<ArrayView> views;
  std::ranges::transform(inputs, std::back_inserter(views), &Array::view);
  write_outputs(hosted.network.definition(), hosted.network.run(views), folder);
  if (runs > 0) {
    time_runs(hosted.network, views, runs);
  }
}

}  // namespace burro::cli
