#pragma once

#include <chrono>
#include <cstdint>

namespace burro::server {

struct HttpLimits {
  int64_t connections = 256;
  int64_t header_bytes = 64 << 10;
  int64_t body_bytes = 32 << 20;
  int64_t all_bodies_bytes = 256 << 20;  // of the requests in progress

  // For a request to begin, and for a client to take any of a response.
  std::chrono::milliseconds idle_time = std::chrono::seconds(60);

  // A request has this long to arrive, and a second more for so many of its bytes.
  std::chrono::milliseconds sending_time = std::chrono::seconds(10);
  int64_t slowest_bytes_per_second = 16 << 10;

  // Whether a stop waits for the answers in progress, or ends them with an error.
  bool finishes_answers = true;
};

}  // namespace burro::server
