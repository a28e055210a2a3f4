#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/service/service.hpp"
#include "cli/arguments/options.hpp"
#include "server/access.hpp"

namespace burro::cli {

// The flags of `serve` that no other command has.
class ServerOptions {
 public:
  void add_to(Options& options);

  // The rest are for after parsing. The flags come first, then llama-server's variables, then
  // Ollama's.
  std::string host() const;
  int port() const;

  // For --pipeline, which needs one.
  std::string first_model() const;
  server::Access access() const;
  double heartbeat_seconds() const { return heartbeat_seconds_; }

  // Finds or downloads the models.
  void apply_to(ServiceOptions& service) const;

  // llama-server needs to be told what burro reads from the model, so the two only have to agree.
  void check_pooling(Service& service) const;

 private:
  void add_access_to(Options& options);

  std::vector<std::string> models_;
  std::optional<std::string> host_;
  std::optional<int> port_;
  std::vector<std::string> aliases_;
  std::optional<std::string> key_file_;
  std::optional<std::string> template_file_;
  std::optional<std::string> reasoning_field_;
  std::optional<std::string> pooling_;
  server::Access access_;
  std::optional<KeepAlive> keep_alive_;
  double heartbeat_seconds_ = 5;
};

}  // namespace burro::cli
