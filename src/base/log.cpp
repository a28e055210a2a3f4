#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>

#include "base/escapes.hpp"

namespace burro::log {
namespace {

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::off};
  return levels.at(static_cast<size_t>(level));
}

spdlog::logger make_logger() {
  spdlog::logger logger("burro", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern("%v");
  return logger;
}

spdlog::logger& shared_logger() {
  static spdlog::logger logger = make_logger();
  return logger;
}

}  // namespace

void set_level(Level level) {
  shared_logger().set_level(to_spdlog(level));
}

void write(Level level, std::string_view message) {
  const std::string_view prefix = level == Level::warning ? "warning: " : "";
  shared_logger().log(to_spdlog(level), "{}{}", prefix, on_one_line(message));
}

}  // namespace burro::log
