#include "support/program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/error.hpp"

namespace burro::testing {
namespace {

constexpr int patience_milliseconds = 60'000;

struct Streams {
  std::array<int, 3> ours{-1, -1, -1};
  std::array<int, 3> theirs{-1, -1, -1};
};

Streams open_pipes() {
  Streams streams;
  for (int number = 0; number < 3; ++number) {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) {
      fail_with_errno("cannot make a pipe");
    }
    const bool we_write = number == STDIN_FILENO;
    streams.ours[number] = ends[we_write ? 1 : 0];
    streams.theirs[number] = ends[we_write ? 0 : 1];
  }
  return streams;
}

Streams open_terminal() {
  const int keyboard = ::posix_openpt(O_RDWR | O_NOCTTY);
  if (keyboard < 0 || ::grantpt(keyboard) != 0 || ::unlockpt(keyboard) != 0) {
    fail_with_errno("cannot make a terminal");
  }
  const int terminal = ::open(::ptsname(keyboard), O_RDWR | O_NOCTTY);
  return {{keyboard, ::dup(keyboard), -1}, {terminal, ::dup(terminal), ::dup(terminal)}};
}

void close_stream(int& descriptor) {
  if (descriptor >= 0) {
    ::close(std::exchange(descriptor, -1));
  }
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t index = 0; index < strings.size(); ++index) {
    pointers[index] = strings[index].data();
  }
  return pointers;
}

[[noreturn]] void become_burro(Arguments arguments, Surroundings surroundings, Streams streams) {
  for (int number = 0; number < 3; ++number) {
    ::dup2(streams.theirs[number], number);
    close_stream(streams.theirs[number]);
    close_stream(streams.ours[number]);
  }
  if (surroundings.on_terminal) {
    ::setsid();
    ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  }
  if (surroundings.output_file) {
    ::dup2(::open(surroundings.output_file->c_str(), O_WRONLY), STDOUT_FILENO);
  }
  if (surroundings.max_file_bytes) {
    const auto bytes = static_cast<rlim_t>(*surroundings.max_file_bytes);
    const rlimit limit{bytes, bytes};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGHUP, SIG_DFL);
  arguments.insert(arguments.begin(), BURRO_PROGRAM);
  arguments.insert(arguments.begin(), surroundings.launcher.begin(), surroundings.launcher.end());
  if (surroundings.in_script) {
    arguments.insert(arguments.begin(), {"/bin/sh", "-c", R"("$0" "$@"; exit $?)"});
  }
  surroundings.variables.insert(surroundings.variables.end(), {"HF_HUB_OFFLINE=1", "TERM=dumb"});
  ::execve(arguments.front().c_str(), pointers_to(arguments).data(),
           pointers_to(surroundings.variables).data());
  std::_Exit(127);
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\noutput: " << outcome.output
                << "\nerrors: " << outcome.errors;
}

Program::Program(const Arguments& arguments, const Surroundings& surroundings) {
  std::signal(SIGPIPE, SIG_IGN);
  Streams streams = surroundings.on_terminal ? open_terminal() : open_pipes();
  process_ = ::fork();
  if (process_ < 0) {
    fail_with_errno("cannot start the program");
  }
  if (process_ == 0) {
    become_burro(arguments, surroundings, streams);
  }
  for (int& descriptor : streams.theirs) {
    close_stream(descriptor);
  }
  streams_ = streams.ours;
}

Program::~Program() {
  if (process_ > 0) {
    send(SIGKILL);
    ::waitpid(process_, nullptr, 0);
  }
  for (int& descriptor : streams_) {
    close_stream(descriptor);
  }
}

void Program::type(std::string_view text) const {
  // The program may have ended already; its outcome then says why.
  [[maybe_unused]] const ssize_t written =
      ::write(streams_[STDIN_FILENO], text.data(), text.size());
}

void Program::close_input() {
  close_stream(streams_[STDIN_FILENO]);
}

void Program::close_output() {
  close_stream(streams_[STDOUT_FILENO]);
}

void Program::send(int signal) const {
  ::kill(process_, signal);
}

void Program::await(const std::string& stream, std::string_view text) {
  while (stream.find(text) == std::string::npos) {
    if (!read_more()) {
      fail("the program ended without printing '{}': {}{}", text, outcome_.output, outcome_.errors);
    }
  }
}

void Program::await_message(std::string_view text) {
  await(outcome_.errors, text);
}

std::string Program::read_until(std::string_view text) {
  await(outcome_.output, text);
  std::string before = outcome_.output.substr(0, outcome_.output.find(text));
  outcome_.output.erase(0, before.size() + text.size());
  return before;
}

Outcome Program::wait() {
  while (read_more()) {
  }
  int status = 0;
  ::waitpid(std::exchange(process_, -1), &status, 0);
  outcome_.status = WIFEXITED(status) ? WEXITSTATUS(status) : ended_by(WTERMSIG(status));
  return outcome_;
}

bool Program::read_more() {
  if (streams_[STDOUT_FILENO] < 0 && streams_[STDERR_FILENO] < 0) {
    return false;
  }
  std::array<pollfd, 2> waits{
      {{streams_[STDOUT_FILENO], POLLIN}, {streams_[STDERR_FILENO], POLLIN}}};
  if (::poll(waits.data(), waits.size(), patience_milliseconds) <= 0) {
    fail("the program hangs after printing: {}{}", outcome_.output, outcome_.errors);
  }
  const int number = waits[0].revents != 0 ? STDOUT_FILENO : STDERR_FILENO;
  std::array<char, 4096> buffer{};
  const ssize_t count = ::read(streams_[number], buffer.data(), buffer.size());
  if (count <= 0) {
    close_stream(streams_[number]);
  } else {
    (number == STDOUT_FILENO ? outcome_.output : outcome_.errors).append(buffer.data(), count);
  }
  return true;
}

Outcome run_burro(const Arguments& arguments, std::string_view input,
                  const Surroundings& surroundings) {
  Program program(arguments, surroundings);
  program.type(input);
  program.close_input();
  return program.wait();
}

}  // namespace burro::testing
