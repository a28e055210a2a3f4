#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace burro::testing {

using Arguments = std::vector<std::string>;

// As a shell reports it.
constexpr int ended_by(int signal) {
  return 128 + signal;
}

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

struct Surroundings {
  std::vector<std::string> variables;  // "NAME=value"; none is inherited, and the hub is offline
  bool on_terminal = false;            // all three streams, and everything is read as output
  bool in_script = false;              // its parent is a shell that has the same three streams
  std::optional<std::string> output_file;
  std::optional<int64_t> max_file_bytes;
  Arguments launcher;  // such as mpirun, with its full path and its options
};

// The built program, running. A wait that takes too long throws, and the program is then killed.
class Program {
 public:
  explicit Program(const Arguments& arguments, const Surroundings& surroundings = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  void type(std::string_view text) const;
  void close_input();
  void close_output();
  void send(int signal) const;

  // Consumes the output up to and including `text`, and returns what came before it.
  std::string read_until(std::string_view text);

  // Returns once `text` has appeared on standard error.
  void await_message(std::string_view text);

  // What has been read of standard error.
  const std::string& messages() const { return outcome_.errors; }

  pid_t process() const { return process_; }

  Outcome wait();

 private:
  // Returns false once there is nothing left to read.
  bool read_more();

  // `stream` is a part of `outcome_`.
  void await(const std::string& stream, std::string_view text);

  pid_t process_ = -1;
  std::array<int, 3> streams_{-1, -1, -1};  // our ends of the program's
  Outcome outcome_;
};

Outcome run_burro(const Arguments& arguments, std::string_view input = {},
                  const Surroundings& surroundings = {});

}  // namespace burro::testing
