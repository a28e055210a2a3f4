#pragma once

#include <cstdint>
#include <string>

namespace burro::cli {

constexpr int64_t max_port = 65535;

struct ServerAddress {
  std::string scheme = "http";
  std::string host = "127.0.0.1";
  int64_t port = 8080;

  // For a client. A server that listens on every address is asked on this machine's own.
  std::string url() const;
};

// That of OLLAMA_HOST, which is [SCHEME://]HOST[:PORT], or else burro's own.
ServerAddress default_server_address();

}  // namespace burro::cli
