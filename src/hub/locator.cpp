#include "hub/locator.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/units.hpp"
#include "hub/cache.hpp"
#include "hub/remote.hpp"
#include "hub/selection.hpp"

namespace burro::hub {
namespace {

namespace fs = std::filesystem;

struct Request {
  ModelName name;
  bool without_weights;
  Cache cache;
};

// How much of a request the cache holds at one commit.
struct Stock {
  fs::path model;
  std::vector<std::string> missing;
  bool is_guess = false;  // the hub may have further files, or better ones, that nobody listed
};

std::set<std::string> paths_of(const Listing& listing) {
  std::set<std::string> paths;
  for (const auto& [path, file] : listing) {
    paths.insert(path);
  }
  return paths;
}

// Weights of the wrong size are damaged. A small file may have been edited on purpose.
bool is_in_place(const fs::path& snapshot, const std::string& path, const Listing* listing) {
  std::error_code error;
  const uintmax_t size = fs::file_size(snapshot / path, error);
  if (error || listing == nullptr) {
    return !error;
  }
  const auto listed = listing->find(path);
  return listed != listing->end() && (!listed->second.is_large() || listed->second.size == size);
}

// Without a listing, all that is known of the repository is what the snapshot holds.
Stock take_stock(const Request& request, const std::string& commit, const Listing* listing) {
  const fs::path snapshot = request.cache.snapshot(commit);
  const Selection selection =
      select_files(listing != nullptr ? paths_of(*listing) : request.cache.paths_in(commit),
                   request.name, request.without_weights, snapshot);
  Stock stock{selection.gguf.empty() ? snapshot : snapshot / selection.gguf};
  for (const std::string& path : selection.files) {
    if (!is_in_place(snapshot, path, listing)) {
      stock.missing.push_back(path);
    }
  }
  const auto may_exist = [&](const std::string& path) {
    return !request.cache.is_known_absent(commit, path);
  };
  stock.is_guess = listing == nullptr && (selection.is_second_choice ||
                                          std::any_of(selection.looked_for.begin(),
                                                      selection.looked_for.end(), may_exist));
  return stock;
}

std::optional<Stock> find_in_cache(const Request& request) {
  const std::optional<std::string> commit = request.cache.main_commit();
  if (!commit) {
    return std::nullopt;
  }
  const std::optional<Listing> listing = request.cache.listing(*commit);
  try {
    return take_stock(request, *commit, listing ? &*listing : nullptr);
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
        remote_(settings, request.name.repository),
        commit_(remote_.newest_commit()),
        listing_(remote_.list(commit_)) {}

  fs::path run() {
    Stock stock = take_stock(request_, commit_, &listing_);
    request_.cache.set_listing(commit_, listing_);
    // An index among the first files names the shards, which then make a second round.
    for (int round = 0; round < 2; ++round) {
      fetch(stock.missing);
      stock = take_stock(request_, commit_, &listing_);
    }
    link_unchanged_files();
    request_.cache.set_main_commit(commit_);
    return stock.model;
  }

 private:
  void fetch(const std::vector<std::string>& paths) {
    const int64_t bytes = count_missing_bytes(paths);
    if (bytes > 0) {
      check_disk_space(request_, bytes);
      log::info("downloading {} of {}", format_bytes(bytes), request_.name.repository);
    }
    for (const std::string& path : paths) {
      const RemoteFile& file = listing_.at(path);
      request_.cache.add_blob(
          file, [&](const fs::path& partial) { remote_.download(commit_, path, file, partial); });
      request_.cache.link(commit_, path, file);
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
    const std::set<std::string> linked = request_.cache.paths_in(commit_);
    for (const auto& [path, file] : listing_) {
      if (!linked.contains(path) && request_.cache.has_blob(file)) {
        request_.cache.link(commit_, path, file);
      }
    }
  }

  const Request& request_;
  Remote remote_;
  std::string commit_;
  Listing listing_;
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
      stock                ? fmt::format("{} of {}", stock->missing.front(), name.repository)
      : name.quant.empty() ? name.repository
                           : fmt::format("{}:{}", name.repository, name.quant);
  fail("{} is not in the cache {}; unset HF_HUB_OFFLINE to download it", lacking,
       request.cache.folder().parent_path().string());
}

}  // namespace

fs::path locate_in_hub(const ModelName& name, const LocateOptions& options,
                       const Settings& settings) {
  const Request request{name, options.without_weights, Cache(settings.cache, name.repository)};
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
  try {
    return stock->is_guess ? download(request, settings) : stock->model;
  } catch (const Error& error) {
    log::warn("using the cached files, which may not be all: {}", error.what());
    return stock->model;
  }
}

}  // namespace burro::hub
