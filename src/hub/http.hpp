#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/function_ref.hpp"
#include "hub/settings.hpp"

namespace burro::hub {

enum Status : long {
  whole_content = 200,
  partial_content = 206,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  request_timeout = 408,
  too_many_requests = 429,
  first_server_error = 500,
};

struct Response {
  enum class Outcome {
    answered,     // to the end, whatever the status
    interrupted,  // broken off or stalled
    unreachable,  // no server was found, or none that could be trusted
  };

  Outcome outcome = Outcome::answered;
  std::string problem;  // in words, unless answered
  long status = 0;
  std::map<std::string, std::string> headers;  // of the last redirect's target; names in lower case
  std::chrono::seconds retry_after{0};

  std::string header(const std::string& name) const;
};

// GET requests over a connection that is kept open. Redirects are followed, but the token goes
// only to the scheme, host and port that were asked first.
class HttpClient {
 public:
  using Receiver = FunctionRef<void(std::string_view)>;

  explicit HttpClient(const Settings& settings);

  // Hands `receive` the body of a successful answer, from byte `offset` on even if the server
  // ignores ranges. It may go on beyond `end`. What `receive` throws ends the request and is passed
  // on.
  Response get(const std::string& url, int64_t offset, Receiver receive,
               std::optional<int64_t> end = std::nullopt);

 private:
  std::unique_ptr<void, void (*)(void*)> curl_;
  std::chrono::milliseconds stall_timeout_;
};

// Escapes everything but the slashes.
std::string escape_url_path(std::string_view path);

}  // namespace burro::hub
