#pragma once

#include <string>
#include <string_view>

namespace burro::server {

// The client has left or has stopped reading. Handlers let it pass, which cancels their work.
struct ClientGone {};

// One HTTP request and its response. It has a thread of its own, so its handler may block.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual std::string_view method() const = 0;
  virtual std::string_view path() const = 0;  // decoded, and without the query
  virtual std::string peer() const = 0;       // the client's address

  // Both are empty if there is none.
  virtual std::string_view header(std::string_view name) const = 0;
  virtual std::string query(std::string_view name) const = 0;

  // Reads it on the first call.
  virtual std::string_view body() = 0;

  // Before the response begins. "Connection: close" closes it afterwards.
  virtual void set_header(std::string_view name, std::string_view value) = 0;

  // A whole response.
  virtual void reply(int status, std::string_view content_type, std::string_view body) = 0;

  // A response with status 200 that comes in pieces, each sent at once.
  virtual void begin_stream(std::string_view content_type) = 0;
  virtual void write(std::string_view piece) = 0;

  virtual bool has_begun() const = 0;

  // Throws ClientGone if it is, and an HttpError if the server cannot wait for the answer.
  virtual void check_client() = 0;
};

}  // namespace burro::server
