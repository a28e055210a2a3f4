#pragma once

#include <filesystem>
#include <string>

#include "hub/http.hpp"
#include "hub/hub.hpp"
#include "hub/listing.hpp"
#include "hub/settings.hpp"

namespace burro::hub {

// One repository on the hub. Failures that may pass are tried again; the rest become errors that
// say what to do.
class Remote {
 public:
  Remote(const Settings& settings, std::string repository, PullProgress progress = {});

  // The newest commit of the main branch.
  std::string newest_commit();

  Listing list(const std::string& commit);

  // At least `bytes` of a file, or all of it, or less if anything goes wrong.
  std::string read_start(const std::string& commit, const std::string& path, size_t bytes);

  // Completes `target`, which may hold the start of the file, and checks its hash. After a broken
  // transfer it keeps what arrived; after a wrong hash it is removed.
  void download(const std::string& commit, const std::string& path, const RemoteFile& listed,
                const std::filesystem::path& target);

 private:
  struct Document {
    std::string text;
    Response response;
  };

  std::string url_of(const std::string& commit, const std::string& path) const;
  Document read(const std::string& url);
  void append_rest(const std::string& url, const std::string& path, int64_t size,
                   const std::filesystem::path& target);
  void report(std::string_view file, int64_t done, int64_t total) const;

  // Waits before the next attempt, or fails if another one is of no use. `while_waiting` is called
  // each second of a pause that the hub asks for, and may end it by throwing.
  void prepare_retry(const Response& response, int failures, const std::string& subject,
                     FunctionRef<void()> while_waiting) const;
  void wait_as_asked(std::chrono::seconds pause, const std::string& subject,
                     FunctionRef<void()> while_waiting) const;

  Settings settings_;
  std::string repository_;
  PullProgress progress_;
  HttpClient http_;
  bool was_reached_ = false;
};

}  // namespace burro::hub
