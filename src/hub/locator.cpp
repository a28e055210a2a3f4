#include "hub/locator.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/units.hpp"
#include "hub/architecture.hpp"
#include "hub/remote.hpp"
#include "hub/stock.hpp"

namespace burro::hub {
namespace {

namespace fs = std::filesystem;

struct Request {
  ModelName name;
  const LocateOptions& options;
  Cache cache;
};

std::optional<Stock> find_in_cache(const Request& request) {
  const std::optional<Revision> revision = Revision::in_use(request.cache);
  if (!revision) {
    return std::nullopt;
  }
  try {
    return take_stock(*revision, request.name, request.options.without_weights);
  } catch (const Error& error) {
    // Only the hub can tell whether the repository has gained what is asked for.
    log::debug("in the cache, {}", error.what());
    return std::nullopt;
  }
}

void check_disk_space(const Request& request, int64_t needed) {
  std::error_code unknown;
  const fs::space_info space = fs::space(request.cache.folder(), unknown);
  if (!unknown && space.capacity > 0 && space.available < static_cast<uintmax_t>(needed)) {
    fail("{} needs {}, but only {} is free in {}; make room, or set HF_HOME to a larger disk",
         request.name.repository, format_bytes(needed),
         format_bytes(static_cast<int64_t>(space.available)),
         request.cache.folder().parent_path().string());
  }
}

// Brings the cache up to the newest commit. The main ref moves last, so that until then, and after
// any failure, the earlier snapshot stays in use.
class Update {
 public:
  Update(const Request& request, const Settings& settings)
      : request_(request),
        remote_(settings, request.name.repository, request.options.progress),
        revision_{request.cache, remote_.newest_commit()},
        listing_(revision_.listing.emplace(remote_.list(revision_.commit))) {}

  fs::path run() {
    Stock stock = current_stock();
    check_architecture(stock);
    // An index among the first files names the shards, which then make a second round.
    for (int round = 0; round < 2; ++round) {
      fetch(stock);
      stock = current_stock();
    }
    link_unchanged_files();
    request_.cache.set_main_commit(revision_.commit);
    return stock.model;
  }

 private:
  Stock current_stock() const {
    return take_stock(revision_, request_.name, request_.options.without_weights);
  }

  void check_architecture(const Stock& stock) {
    const bool is_onnx = std::ranges::any_of(
        stock.files, [](const std::string& path) { return path.ends_with(".onnx"); });
    if (!request_.options.check_architecture || is_onnx ||
        count_missing_bytes(stock.missing) == 0) {
      return;
    }
    const bool is_gguf = !stock.gguf.empty();
    const std::string start = remote_.read_start(
        revision_.commit, is_gguf ? stock.gguf : "config.json", architecture_search_bytes);
    if (const auto architecture = find_architecture(start, is_gguf)) {
      request_.options.check_architecture(*architecture, is_gguf);
    }
  }

  void check_size(const Stock& stock) const {
    int64_t bytes = 0;
    for (const std::string& path : stock.files) {
      bytes += listing_.at(path).size;
    }
    if (request_.options.check_size) {
      request_.options.check_size(bytes);
    }
  }

  void fetch(const Stock& stock) {
    const int64_t bytes = count_missing_bytes(stock.missing);
    if (bytes > 0) {
      check_size(stock);
    }
    request_.cache.create();
    request_.cache.set_listing(revision_.commit, listing_);
    if (bytes > 0) {
      check_disk_space(request_, bytes);
      log::info("downloading {} of {}", format_bytes(bytes), request_.name.repository);
    }
    for (const std::string& path : stock.missing) {
      const RemoteFile& file = listing_.at(path);
      request_.cache.add_blob(file, [&](const fs::path& partial) {
        remote_.download(revision_.commit, path, file, partial);
      });
      request_.cache.link(revision_.commit, path, file);
    }
  }

  int64_t count_missing_bytes(const std::vector<std::string>& paths) const {
    int64_t bytes = 0;
    for (const std::string& path : paths) {
      if (!listing_.contains(path)) {
        fail("{} is incomplete on the hub: it lacks {}", request_.name.repository, path);
      }
      bytes += request_.cache.missing_bytes(listing_.at(path));
    }
    return bytes;
  }

  // Other quants that were downloaded earlier stay usable without a network.
  void link_unchanged_files() const {
    const std::set<std::string> linked = request_.cache.paths_in(revision_.commit);
    for (const auto& [path, file] : listing_) {
      if (!linked.contains(path) && request_.cache.has_blob(file)) {
        request_.cache.link(revision_.commit, path, file);
      }
    }
  }

  const Request& request_;
  Remote remote_;
  Revision revision_;
  const Listing& listing_;
};

fs::path download(const Request& request, const Settings& settings) {
  try {
    return Update(request, settings).run();
  } catch (const fs::filesystem_error& error) {
    fail("cannot write {}: {}; HF_HOME sets the folder for downloads", error.path1().string(),
         error.code().message());
  }
}

[[noreturn]] void fail_offline(const Request& request, const std::optional<Stock>& stock) {
  const ModelName& name = request.name;
  const std::string lacking =
      stock ? fmt::format("{} of {}", stock->missing.front(), name.repository) : to_string(name);
  fail("{} is not in the cache {}; unset HF_HUB_OFFLINE to download it", lacking,
       request.cache.folder().parent_path().string());
}

}  // namespace

fs::path locate_in_hub(const ModelName& name, const LocateOptions& options,
                       const Settings& settings) {
  const Request request{name, options, Cache(settings.cache, name.repository)};
  const std::optional<Stock> stock = find_in_cache(request);
  const bool is_usable = stock && stock->missing.empty();
  if (settings.offline) {
    if (!is_usable) {
      fail_offline(request, stock);
    }
    if (options.refresh) {
      log::warn("HF_HUB_OFFLINE is set, so the cached {} may not be the newest", name.repository);
    }
    return stock->model;
  }
  if (!is_usable || options.refresh) {
    return download(request, settings);
  }
  // What is there probably serves, so it is not worth waiting for a busy hub.
  Settings impatient = settings;
  impatient.longest_pause = {};
  try {
    return stock->is_guess ? download(request, impatient) : stock->model;
  } catch (const Error& error) {
    log::warn("using the cached files, which may not be all: {}", error.what());
    return stock->model;
  }
}

}  // namespace burro::hub
