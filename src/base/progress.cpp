#include "base/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include "base/escapes.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"

namespace burro {
namespace {

constexpr int plain_steps = 5;
constexpr int usual_columns = 80;
constexpr int narrowest_bar = 8;
constexpr int widest_bar = 40;
constexpr int shortest_label = 8;
constexpr std::string_view erase_rest_of_line = "\x1B[K";

bool can_redraw(int descriptor) {
  const char* kind = std::getenv("TERM");
  return ::isatty(descriptor) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int columns_of(int descriptor) {
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                        : usual_columns;
}

// A failure to show progress is no reason to stop the job.
void print(int descriptor, std::string_view text) {
  [[maybe_unused]] const ssize_t written = ::write(descriptor, text.data(), text.size());
}

std::string format_duration(double seconds) {
  constexpr int64_t minute = 60;
  constexpr int64_t hour = 60 * minute;
  const int64_t whole = std::llround(seconds);
  if (whole >= hour) {
    return fmt::format("{}h{:02}m", whole / hour, whole % hour / minute);
  }
  return fmt::format("{}:{:02}", whole / minute, whole % minute);
}

// Keeps the end, where file names differ. Bytes stand in for columns, which are never more.
std::string shortened(std::string_view label, int width) {
  constexpr std::string_view gap = "...";
  if (std::ssize(label) <= width) {
    return std::string(label);
  }
  label.remove_prefix(label.size() - width + gap.size());
  while (!label.empty() && utf8::first_character(label).status != utf8::Status::valid) {
    label.remove_prefix(1);
  }
  return fmt::format("{}{}", gap, label);
}

// As the terminal narrows, the bar goes first, then the label's start, then the last figures.
std::string fit(std::string_view label, double fraction, std::string_view figures, int width) {
  const int room = width - static_cast<int>(figures.size()) - 1;
  const int bar_width = std::min<int>(room - std::ssize(label) - std::ssize(" []") + 1, widest_bar);
  if (bar_width < narrowest_bar) {
    const std::string line =
        fmt::format("{} {}", shortened(label, std::max(room, shortest_label)), figures);
    return utf8::Stream().push(std::string_view(line).substr(0, width));
  }
  const std::string filled(static_cast<size_t>(fraction * bar_width), '#');
  return fmt::format("{} [{:.<{}}] {}", label, filled, bar_width, figures);
}

}  // namespace

Progress::Progress(std::string_view label, int64_t total, Unit unit, int64_t done,
                   const ProgressOutput& output)
    : label_(on_one_line(label)),
      total_(total),
      unit_(unit),
      done_at_start_(done),
      done_(done),
      output_(output),
      on_terminal_(can_redraw(output.descriptor)) {}

Progress::~Progress() {
  if (on_terminal_ && shown_step_ >= 0) {
    print(output_.descriptor, fmt::format("\r{}", erase_rest_of_line));
  }
}

void Progress::advance(int64_t amount) {
  done_ += amount;
  const Clock::time_point now = Clock::now();
  if (is_due(now)) {
    show(now);
  }
}

bool Progress::is_due(Clock::time_point now) const {
  if (now - started_at_ < (on_terminal_ ? output_.bar_delay : output_.line_delay)) {
    return false;
  }
  return step() > shown_step_ || (on_terminal_ && now - shown_at_ >= output_.redraw_interval);
}

double Progress::fraction() const {
  return done_ >= total_ ? 1 : static_cast<double>(done_) / static_cast<double>(total_);
}

int Progress::step() const {
  return static_cast<int>(fraction() * plain_steps);
}

std::string Progress::figures(Clock::time_point now) const {
  const auto amount = [&](int64_t value) {
    return unit_ == Unit::bytes ? format_bytes(value) : std::to_string(value);
  };
  std::string text =
      fmt::format("{:3}% {}/{}", static_cast<int>(fraction() * 100), amount(done_), amount(total_));
  const double seconds = std::chrono::duration<double>(now - started_at_).count();
  if (seconds <= 0 || done_ <= done_at_start_) {
    return text;
  }
  const double rate = static_cast<double>(done_ - done_at_start_) / seconds;
  text += unit_ == Unit::bytes ? fmt::format(", {}/s", format_bytes(std::llround(rate)))
                               : fmt::format(", {:.{}f}/s", rate, rate < 1 ? 2 : 1);
  if (done_ >= total_) {
    return fmt::format("{}, took {}", text, format_duration(seconds));
  }
  return fmt::format("{}, {} left", text,
                     format_duration(static_cast<double>(total_ - done_) / rate));
}

void Progress::show(Clock::time_point now) {
  shown_at_ = now;
  shown_step_ = step();
  if (!on_terminal_) {
    print(output_.descriptor, fmt::format("{} {}\n", label_, figures(now)));
    return;
  }
  // Writing in the last column makes some terminals start a new line.
  const std::string line =
      fit(label_, fraction(), figures(now), columns_of(output_.descriptor) - 1);
  print(output_.descriptor, fmt::format("\r{}{}", line, erase_rest_of_line));
}

}  // namespace burro
