#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/arguments/options.hpp"

namespace burro::cli {

// Asks a running server.
class ServerClient {
 public:
  // Declares --host, --port and --api-key.
  void add_to(Options& options);

  // Whether the user has said where it is.
  bool is_named() const { return host_ || port_; }

  std::string url_of(const std::string& path) const;

  // Fails unless it answers with success.
  std::string get(const std::string& path) const;

 private:
  std::optional<std::string> host_;
  std::optional<int64_t> port_;
  std::string key_;
};

}  // namespace burro::cli
