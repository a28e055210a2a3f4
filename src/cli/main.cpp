#include <algorithm>
#include <array>
#include <new>
#include <span>

#include "cli/arguments/llama_arguments.hpp"
#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/signals.hpp"
#include "platform/cores.hpp"

namespace burro::cli {
namespace {

enum ExitStatus { success = 0, failure = 1, wrong_usage = 2 };

constexpr auto commands = std::to_array<Command>({
    {"run", "Answer a prompt, or chat", run_command},
    {"serve", "Serve models to OpenAI, Anthropic and Ollama clients, and a chat page",
     serve_command},
    {"embed", "Print an embedding of each line of a text", embed_command},
    {"rerank", "Score how well each line of a text answers a query", rerank_command},
    {"classify", "Print the classes of images, or of each line of a text", classify_command},
    {"infer", "Run any ONNX network on NumPy files", infer_command},
    {"list", "List the models on this machine, or those to be had", list_command},
    {"pull", "Download a model", pull_command},
    {"rm", "Remove a downloaded model", rm_command},
    {"ps", "List the models that a running server has loaded", ps_command},
    {"inspect", "Print a model's settings and tensors", inspect_command},
    {"info", "Print this machine's instruction sets, cores and memory budget", info_command},
    {"tokenize", "Print the token ids of a text", tokenize_command},
    {"template", "Print the prompt that a chat request becomes", template_command},
    {"logits", "Write the logits of some tokens to a NumPy file", logits_command},
    {"perplexity", "Measure how well a model predicts a text", perplexity_command},
    {"bench", "Measure prefill and decode speed", bench_command},
    {"tune", "Find and store the fastest settings for this machine", tune_command},
    {"convert", "Write a Hugging Face model as a GGUF file", convert_command},
    {"quantize", "Write a model with fewer bits for each weight", quantize_command},
    {"prune", "Write a model without its least useful layers, channels or experts", prune_command},
    {"finetune", "Train a LoRA adapter on conversations or text", finetune_command},
    {"merge", "Write a model with adapters folded in", merge_command},
    {"distill", "Train a model to predict what a better one does", distill_command},
    {"completions", "Print a script that completes these commands in a shell", completions_command},
});

std::string overview() {
  std::string text =
      "burro runs language models on your CPU.\n\n"
      "Usage: burro COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<13}{}\n", command.name, command.summary);
  }
  return text +
         "\nTry: burro run HuggingFaceTB/SmolLM2-360M-Instruct \"What is a burro?\"\n"
         "`burro COMMAND --help` lists a command's options; `burro --version` prints the "
         "version.\n";
}

void execute(const std::string& name, std::vector<std::string> arguments) {
  const auto is_named = [&](const Command& command) {
    return command.name == (name == "ls" ? "list" : name);
  };
  const auto command = std::find_if(commands.begin(), commands.end(), is_named);
  if (command == commands.end()) {
    throw UsageError(fmt::format("'{}' is not a command; see `burro --help`", name));
  }
  Options options("burro " + name, command->summary, std::move(arguments));
  if (name == "run" || name == "serve") {
    options.rewrite_with(translate_llama_arguments);
  }
  try {
    command->execute(options);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}; see `burro {} --help`", error.what(), name));
  }
}

void dispatch(std::span<char*> arguments) {
  if (arguments.empty()) {
    throw UsageError("a command is needed; see `burro --help`");
  }
  const std::string first = arguments.front();
  const auto rest = arguments.subspan(1);
  if (first == "--version") {
    print("burro " BURRO_VERSION "\n");
  } else if (first == "help" && !rest.empty()) {
    execute(rest.front(), {"--help"});
  } else if (first == "help" || first == "--help" || first == "-h") {
    print(overview());
  } else {
    execute(first, {rest.begin(), rest.end()});
  }
}

ExitStatus run_program(std::span<char*> arguments) {
  try {
    skip_topology_plugins();
    handle_signals();
    dispatch(arguments);
    return success;
  } catch (const HelpShown&) {
    return success;
  } catch (const UsageError& error) {
    print_error(error.what());
    return wrong_usage;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  } catch (...) {
    print_error("an unknown error occurred");
  }
  return failure;
}

}  // namespace

std::span<const Command> all_commands() {
  return commands;
}

}  // namespace burro::cli

int main(int argc, char** argv) {
  return burro::cli::run_program({argv + std::min(argc, 1), argv + argc});
}
