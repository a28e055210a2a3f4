#pragma once

#include <cstddef>
#include <cstdint>

// Templates come with downloaded models, so all that one can consume is bounded.
namespace burro::jinja {

constexpr size_t max_source_bytes = size_t{2} << 20;
constexpr size_t max_string_bytes = size_t{64} << 20;  // the output is a string too
constexpr size_t max_list_items = size_t{2} << 20;
constexpr size_t max_memory_bytes = size_t{512} << 20;
constexpr int64_t max_range_items = 100'000;  // as in jinja2's sandbox
constexpr size_t max_arguments = 1024;

constexpr int max_syntax_nesting = 100;  // of brackets and blocks
constexpr int max_syntax_height = 500;   // also counts each link of a chain such as a + b + c
constexpr int max_value_depth = 256;
constexpr int max_evaluation_depth = 1500;  // about 300 macro calls, in under 1 MiB of stack

// A step is the evaluation of one node of the syntax tree, or a like amount of other work.
// Large requests get more, since many real templates scan all messages once for each message.
constexpr int64_t base_steps = 20'000'000;
constexpr int64_t steps_per_input_byte = 500;
constexpr int64_t max_steps = 1'000'000'000;

// While it lives, meters the work and the memory of its thread. Without one, nothing is metered.
class Budget {
 public:
  explicit Budget(int64_t steps);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  static void spend(int64_t steps = 1);

  // For copying, comparing or searching text.
  static void spend_on_bytes(size_t bytes);

  // One level of recursion, and one step.
  class Level {
   public:
    Level();
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level();
  };

  // Memory in use. Must not outlive the budget under which it was made.
  class Memory {
   public:
    Memory();
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;
    ~Memory();

    void add(size_t bytes);

   private:
    Budget* budget_;
    size_t bytes_ = 0;
  };

 private:
  int64_t step_limit_;
  int64_t steps_ = 0;
  size_t memory_bytes_ = 0;
  int depth_ = 0;
};

}  // namespace burro::jinja
