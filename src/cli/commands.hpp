#pragma once

#include <span>

#include "cli/arguments/options.hpp"

// Each declares its options, parses them and does its work. It fails by throwing.
namespace burro::cli {

struct Command {
  const char* name;
  const char* summary;
  void (*execute)(Options&);
};

std::span<const Command> all_commands();

void bench_command(Options& options);
void classify_command(Options& options);
void completions_command(Options& options);
void convert_command(Options& options);
void distill_command(Options& options);
void embed_command(Options& options);
void finetune_command(Options& options);
void infer_command(Options& options);
void info_command(Options& options);
void inspect_command(Options& options);
void list_command(Options& options);
void logits_command(Options& options);
void merge_command(Options& options);
void perplexity_command(Options& options);
void prune_command(Options& options);
void ps_command(Options& options);
void pull_command(Options& options);
void quantize_command(Options& options);
void rerank_command(Options& options);
void rm_command(Options& options);
void run_command(Options& options);
void serve_command(Options& options);
void template_command(Options& options);
void tokenize_command(Options& options);
void tune_command(Options& options);

}  // namespace burro::cli
