#include "cli/terminal/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "base/atomic_file.hpp"

namespace burro::cli {
namespace {

using Handler = void (*)(int);

std::atomic<bool> interrupted = false;
std::atomic<const std::function<void()>*> stop_call = nullptr;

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

void stop_or_end(int signal) {
  if (const auto* stop = stop_call.exchange(nullptr)) {
    (*stop)();
  } else {
    clean_up_and_end(signal);
  }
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

StopOnSignal::StopOnSignal(std::function<void()> stop) : stop_(std::move(stop)) {
  stop_call = &stop_;
  set_handler(SIGINT, stop_or_end);
  set_handler(SIGTERM, stop_or_end);
  set_handler(SIGPIPE, SIG_IGN);
}

StopOnSignal::~StopOnSignal() {
  stop_call = nullptr;
}

}  // namespace burro::cli
