#include "cli/terminal/line_editor.hpp"

#include <langinfo.h>

#include <cerrno>
#include <clocale>
#include <cstdio>
#include <string_view>

#include "base/error.hpp"

namespace burro::cli {
namespace {

constexpr int history_lines = 1000;

// libedit drops what its locale cannot decode, and containers often have no locale set.
void choose_utf8_locale() {
  for (const char* name : {"", "C.UTF-8", "en_US.UTF-8"}) {
    if (std::setlocale(LC_CTYPE, name) != nullptr &&
        std::string_view(nl_langinfo(CODESET)) == "UTF-8") {
      return;
    }
  }
}

}  // namespace

LineEditor::LineEditor() : history_(history_init(), history_end), editor_(nullptr, el_end) {
  choose_utf8_locale();
  editor_.reset(el_init("burro", stdin, stderr, stderr));
  if (!editor_ || !history_) {
    fail("cannot set up line editing");
  }
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, history_lines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  el_set(editor_.get(), EL_HIST, history, history_.get());
  el_set(editor_.get(), EL_CLIENTDATA, this);
  el_set(editor_.get(), EL_PROMPT, current_prompt);
  el_set(editor_.get(), EL_EDITOR, "emacs");
  // Puts the terminal back in order if a signal stops or ends the program.
  el_set(editor_.get(), EL_SIGNAL, 1);
  // What people expect from a shell, and tabs in pasted code.
  el_set(editor_.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_.get(), EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);
}

LineEditor::Input LineEditor::read(const char* prompt) {
  prompt_ = prompt;
  // libedit would do this only after the prompt, and lose a Ctrl-D that comes in between.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  int count = 0;
  errno = 0;
  const char* line = el_gets(editor_.get(), &count);
  if (line == nullptr) {
    const bool interrupted = count < 0 && errno == EINTR;
    std::fputc('\n', stderr);
    return {interrupted ? Outcome::interrupted : Outcome::end_of_input};
  }
  std::string text = line;
  if (text.ends_with('\n')) {
    text.pop_back();
  }
  if (!text.empty()) {
    HistEvent event{};
    history(history_.get(), &event, H_ENTER, text.c_str());
  }
  return {Outcome::line, text};
}

char* LineEditor::current_prompt(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return static_cast<LineEditor*>(self)->prompt_.data();
}

}  // namespace burro::cli
