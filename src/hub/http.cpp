#include "hub/http.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <exception>

#include "base/error.hpp"
#include "base/letters.hpp"

namespace burro::hub {
namespace {

using Clock = std::chrono::steady_clock;

constexpr long max_redirects = 10;
constexpr long connect_timeout_seconds = 15;
constexpr long buffer_bytes = 512 << 10;

// The state of one request, shared with libcurl's callbacks.
struct Transfer {
  CURL* curl;
  HttpClient::Receiver receive;
  int64_t offset;  // of the first byte that is wanted
  Clock::duration stall_timeout;
  Clock::time_point last_activity = Clock::now();
  int64_t bytes_arrived = 0;
  Response response;
  std::exception_ptr exception;  // must not unwind through C
};

long status_of(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

size_t on_header(char* data, size_t /*always_one*/, size_t size, Transfer* transfer) {
  std::string_view line(data, size);
  line = line.substr(0, line.find_last_not_of("\r\n ") + 1);
  const size_t colon = line.find(':');
  if (line.starts_with("HTTP/")) {
    transfer->response.headers.clear();
  } else if (colon != std::string_view::npos) {
    const std::string name = in_lower_case(std::string(line.substr(0, colon)));
    const size_t value_start = std::min(line.find_first_not_of(' ', colon + 1), line.size());
    // A repeated header is one list.
    std::string& value = transfer->response.headers[name];
    value += value.empty() ? "" : ", ";
    value += line.substr(value_start);
  }
  transfer->last_activity = Clock::now();
  return size;
}

// Content-Range reads "bytes FIRST-LAST/SIZE". A cache may begin earlier than it was asked to.
int64_t start_of_range(const Transfer& transfer) {
  const std::string range = transfer.response.header("content-range");
  const size_t digits = std::min(range.find_first_of("0123456789"), range.size());
  int64_t first = transfer.offset;
  std::from_chars(range.data() + digits, range.data() + range.size(), first);
  return first;
}

size_t on_body(char* data, size_t /*always_one*/, size_t size, Transfer* transfer) {
  const long status = status_of(transfer->curl);
  if (status != whole_content && status != partial_content) {
    return size;
  }
  const int64_t start = status == whole_content ? 0 : start_of_range(*transfer);
  if (start > transfer->offset) {
    transfer->response.problem = "the wrong part of the file was sent";
    return 0;
  }
  const int64_t skipped =
      std::clamp<int64_t>(transfer->offset - start - transfer->bytes_arrived, 0, size);
  transfer->bytes_arrived += static_cast<int64_t>(size);
  try {
    transfer->receive(std::string_view(data, size).substr(skipped));
  } catch (...) {
    transfer->exception = std::current_exception();
    return 0;
  }
  transfer->last_activity = Clock::now();
  return size;
}

// Called about once a second even when nothing arrives. Anything but 0 ends the request.
int on_tick(Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return Clock::now() - transfer->last_activity > transfer->stall_timeout ? 1 : 0;
}

// libcurl reads both forms of Retry-After, a number and a date.
std::chrono::seconds retry_after_of(CURL* curl) {
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  return std::chrono::seconds(std::max<curl_off_t>(seconds, 0));
}

Response::Outcome outcome_of(CURLcode code) {
  switch (code) {
    case CURLE_OK:
      return Response::Outcome::answered;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_TOO_MANY_REDIRECTS:
      return Response::Outcome::unreachable;
    default:
      return Response::Outcome::interrupted;
  }
}

// A redirect may lead to HTTPS, and to plain HTTP only if the hub itself is served that way.
void limit_redirects(CURL* curl, bool allow_plain) {
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, max_redirects);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, allow_plain ? "https,http" : "https");
#else
  const long protocols = CURLPROTO_HTTPS | (allow_plain ? CURLPROTO_HTTP : 0);
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS, protocols);
#endif
}

CURL* start_curl() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* curl = started == CURLE_OK ? curl_easy_init() : nullptr;
  if (curl == nullptr) {
    fail("libcurl cannot start");
  }
  return curl;
}

}  // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HttpClient::HttpClient(const Settings& settings)
    : curl_(start_curl(), curl_easy_cleanup), stall_timeout_(settings.stall_timeout) {
  CURL* curl = curl_.get();
  limit_redirects(curl, settings.endpoint.starts_with("http://"));
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "burro");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, buffer_bytes);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
  if (!settings.certificate_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, settings.certificate_file.c_str());
  }
  if (!settings.certificate_folder.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, settings.certificate_folder.c_str());
  }
  if (!settings.uses_proxy) {
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
  }
  if (!settings.token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, settings.token.c_str());
  }
}

Response HttpClient::get(const std::string& url, int64_t offset, Receiver receive,
                         std::optional<int64_t> end) {
  CURL* curl = curl_.get();
  Transfer transfer{curl, receive, offset, stall_timeout_};
  std::array<char, CURL_ERROR_SIZE> details{};
  const std::string range = fmt::format("{}-{}", offset, end ? std::to_string(*end - 1) : "");
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_RANGE, offset > 0 || end ? range.c_str() : nullptr);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, details.data());
  const CURLcode code = curl_easy_perform(curl);
  // Closing the connection later must not touch what lives on this stack.
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (transfer.exception) {
    std::rethrow_exception(transfer.exception);
  }
  Response& response = transfer.response;
  response.status = status_of(curl);
  response.outcome = outcome_of(code);
  response.retry_after = retry_after_of(curl);
  if (code == CURLE_ABORTED_BY_CALLBACK) {
    response.problem = fmt::format("nothing arrived for {:g} s",
                                   std::chrono::duration<double>(stall_timeout_).count());
  } else if (code != CURLE_OK && response.problem.empty()) {
    response.problem = details[0] != '\0' ? details.data() : curl_easy_strerror(code);
  }
  return std::move(response);
}

std::string escape_url_path(std::string_view path) {
  constexpr std::string_view plain_marks = "/-._~";
  std::string escaped;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                          plain_marks.find(letter) != std::string_view::npos;
    escaped += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

}  // namespace burro::hub
