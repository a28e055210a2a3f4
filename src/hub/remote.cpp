#include "hub/remote.hpp"

#include <fcntl.h>

#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/log.hpp"
#include "base/progress.hpp"
#include "hub/answers.hpp"
#include "hub/checksum.hpp"

namespace burro::hub {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_document_bytes = 64 << 20;
constexpr int max_pages = 1000;  // of 1000 entries each

// A resumed file may have been spoilt by an earlier run, so it gets one fresh start.
constexpr int checksum_attempts = 2;

// A login page of a hotel's network, for instance.
void reject_web_page(const std::string& url, std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start != std::string_view::npos && text[start] == '<') {
    fail("{} answered with a web page; check the network, the proxy and HF_ENDPOINT", url);
  }
}

}  // namespace

Remote::Remote(const Settings& settings, std::string repository, PullProgress progress)
    : settings_(settings),
      repository_(std::move(repository)),
      progress_(std::move(progress)),
      http_(settings) {}

std::string Remote::newest_commit() {
  const std::string url =
      fmt::format("{}/api/models/{}/revision/main", settings_.endpoint, repository_);
  return parse_commit(read(url).text, url);
}

Listing Remote::list(const std::string& commit) {
  const std::string url =
      fmt::format("{}/api/models/{}/tree/{}", settings_.endpoint, repository_, commit);
  Listing listing;
  std::string query = "?recursive=true";
  for (int page = 0; !query.empty(); ++page) {
    if (page == max_pages) {
      fail("the list of files in {} is longer than {} pages", repository_, max_pages);
    }
    const Document document = read(url + query);
    listing.merge(parse_tree_page(document.text, repository_ + " on the hub"));
    query = next_page_query(document.response);
  }
  return listing;
}

std::string Remote::read_start(const std::string& commit, const std::string& path, size_t bytes) {
  struct Enough {};
  std::string start;
  try {
    http_.get(url_of(commit, path), 0, [&](std::string_view piece) {
      start += piece;
      if (start.size() >= bytes) {
        throw Enough();
      }
    });
  } catch (const Enough&) {
    return start;
  }
  return start;
}

void Remote::download(const std::string& commit, const std::string& path, const RemoteFile& listed,
                      const fs::path& target) {
  const std::string url = url_of(commit, path);
  for (int attempt = 0; attempt < checksum_attempts; ++attempt) {
    append_rest(url, path, listed.size, target);
    if (has_listed_hash(target, listed, "checking " + path)) {
      return;
    }
    fs::remove(target);
  }
  fail("{} of {} arrived with a wrong checksum and was discarded; try again, and check any proxy",
       path, repository_);
}

std::string Remote::url_of(const std::string& commit, const std::string& path) const {
  return fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, repository_, commit,
                     escape_url_path(path));
}

Remote::Document Remote::read(const std::string& url) {
  for (int failures = 1;; ++failures) {
    Document document;
    document.response = http_.get(url, 0, [&](std::string_view bytes) {
      if (document.text.size() + bytes.size() > max_document_bytes) {
        fail("{} is larger than the limit of {} MiB", url, max_document_bytes >> 20);
      }
      document.text += bytes;
    });
    if (succeeded(document.response)) {
      reject_web_page(url, document.text);
      was_reached_ = true;
      return document;
    }
    prepare_retry(document.response, failures, repository_, [&] { report(repository_, 0, 0); });
  }
}

void Remote::append_rest(const std::string& url, const std::string& path, int64_t size,
                         const fs::path& target) {
  const FileDescriptor file(target, O_WRONLY | O_CREAT | O_APPEND);
  auto done = static_cast<int64_t>(fs::file_size(target));
  Progress progress(path, size, Progress::Unit::bytes, done);
  const auto append = [&](std::string_view bytes) {
    if (done + std::ssize(bytes) > size) {
      fs::remove(target);
      fail("{} of {} is longer than the {} bytes that the hub lists", path, repository_, size);
    }
    file.write(std::as_bytes(std::span(bytes)));
    done += std::ssize(bytes);
    progress.advance(std::ssize(bytes));
    report(path, done, size);
  };
  int failures = 0;
  while (done < size) {
    const int64_t offset = done;
    const int64_t end = std::min(size, offset + settings_.longest_range_bytes);
    Response response =
        http_.get(url, offset, append, end < size ? std::optional(end) : std::nullopt);
    if (done >= end) {
      failures = 0;
      continue;
    }
    if (succeeded(response)) {
      response = {Response::Outcome::interrupted, "the file ended early"};
    }
    failures = done > offset ? 1 : failures + 1;
    prepare_retry(response, failures, fmt::format("{} of {}", path, repository_),
                  [&] { report(path, done, size); });
  }
  file.sync();
}

void Remote::report(std::string_view file, int64_t done, int64_t total) const {
  if (progress_) {
    progress_(file, done, total);
  }
}

void Remote::prepare_retry(const Response& response, int failures, const std::string& subject,
                           FunctionRef<void()> while_waiting) const {
  if (is_refusal(response)) {
    fail("{}", explain_refusal(response, settings_, repository_, subject));
  }
  if (response.outcome == Response::Outcome::unreachable && !was_reached_) {
    fail("cannot reach {} for {} ({}); check the network, the proxy and HF_ENDPOINT",
         settings_.endpoint, subject, response.problem);
  }
  const std::string problem =
      response.problem.empty() ? fmt::format("HTTP {}", response.status) : response.problem;
  if (failures >= settings_.attempts) {
    fail("cannot download {} in {} attempts ({}); run the command again to resume", subject,
         failures, problem);
  }
  wait_as_asked(requested_pause(response), subject, while_waiting);
  log::debug("trying {} again: {}", subject, problem);
  std::this_thread::sleep_for(settings_.first_retry_delay * (1 << (failures - 1)));
}

void Remote::wait_as_asked(std::chrono::seconds pause, const std::string& subject,
                           FunctionRef<void()> while_waiting) const {
  constexpr std::chrono::seconds step{1};
  if (pause > settings_.longest_pause) {
    fail("{} takes no request for {} in the next {} s; run the command again then{}",
         settings_.endpoint, subject, pause.count(),
         settings_.token.empty() ? ", or set HF_TOKEN for a higher limit" : "");
  }
  if (pause >= step) {
    log::info("waiting {} s, as the hub asks", pause.count());
  }
  for (; pause >= step; pause -= step) {
    while_waiting();
    std::this_thread::sleep_for(step);
  }
}

}  // namespace burro::hub
