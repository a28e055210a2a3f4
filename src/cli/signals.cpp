#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

#include "base/atomic_file.hpp"

namespace burro::cli {
namespace {

using Handler = void (*)(int);

std::atomic<bool> interrupted = false;

// Unlike signal(), this never restarts the call that the signal interrupts.
void set_handler(int signal, Handler handler) {
  struct sigaction action {};
  action.sa_handler = handler;
  sigemptyset(&action.sa_mask);
  ::sigaction(signal, &action, nullptr);
}

bool is_ignored(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void clean_up_and_end(int signal) {
  AtomicFile::remove_unfinished();
  set_handler(signal, SIG_DFL);
  std::raise(signal);
}

// This is how a mapped file reports that it cannot be read.
void report_bus_error(int /*signal*/) {
  constexpr std::string_view message =
      "burro: a file was cut short or became unreadable while in use\n";
  AtomicFile::remove_unfinished();
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    // What nohup or a shell has turned off stays off.
    if (!is_ignored(signal)) {
      set_handler(signal, clean_up_and_end);
    }
  }
  set_handler(SIGPIPE, clean_up_and_end);
  set_handler(SIGBUS, report_bus_error);
  set_handler(SIGXFSZ, SIG_IGN);
}

std::atomic<bool>& catch_interrupts() {
  set_handler(SIGINT, [](int) { interrupted = true; });
  return interrupted;
}

}  // namespace burro::cli
