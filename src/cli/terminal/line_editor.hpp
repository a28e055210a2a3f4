#pragma once

#include <histedit.h>

#include <memory>
#include <string>

namespace burro::cli {

// Reads UTF-8 lines from the terminal, with editing keys and the history of this run. It draws on
// standard error.
class LineEditor {
 public:
  enum class Outcome { line, interrupted, end_of_input };

  struct Input {
    Outcome outcome;
    std::string text;  // without its line break
  };

  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  Input read(const char* prompt);

 private:
  static char* current_prompt(EditLine* editor);

  std::string prompt_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace burro::cli
