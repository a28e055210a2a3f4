#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "hub/locator.hpp"
#include "loopback_server.hpp"
#include "support/scoped_variable.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {

using Files = std::map<std::string, std::string>;

// The name of the blob that holds `content`, a large file if `path` names weights.
std::string blob_name(const std::string& path, const std::string& content);

// Serves the repository org/model as the public hub does: its listing comes in pages, and weights
// come by a redirect to a second server. It was once named org/former. Each test has an empty
// cache.
class MockHub : public ::testing::Test {
 protected:
  using Fault = std::function<void(HttpReply&)>;

  MockHub();

  // Makes `files` the newest commit, whose hash is `digit` forty times.
  void publish(const Files& files, char digit = 'a');

  // Spoils the next `times` replies to requests whose target holds `part`.
  void spoil(const std::string& part, int times, const Fault& fault);

  // Those so far whose target holds `part`. The second server's start with /storage/.
  std::vector<HttpRequest> requests(const std::string& part = "");

  std::filesystem::path locate(const std::string& quant = "",
                               const hub::LocateOptions& options = {}) const;

  static Files files_in(const std::filesystem::path& snapshot);

  TemporaryFolder cache;
  std::filesystem::path repository = cache.path() / "models--org--model";
  hub::Settings settings;

 private:
  HttpReply handle(const HttpRequest& request);
  HttpReply route(const HttpRequest& request) const;
  HttpReply list(size_t first) const;

  ScopedVariable no_proxy_{"no_proxy", "127.0.0.1"};
  std::mutex mutex_;
  Files files_;
  std::string commit_;
  std::multimap<std::string, Fault> faults_;
  std::vector<HttpRequest> requests_;
  LoopbackServer storage_{[this](const HttpRequest& request) { return handle(request); }};
  LoopbackServer hub_{[this](const HttpRequest& request) { return handle(request); }};
};

}  // namespace burro::testing
