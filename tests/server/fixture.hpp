#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "support/with_model.hpp"

namespace burro::testing {

using Json = nlohmann::ordered_json;
using Headers = std::map<std::string, std::string>;

struct Response {
  int status = 0;
  Headers headers;  // by names in lower case
  std::string body;

  Json json() const { return Json::parse(body); }

  // The data of server-sent events, without [DONE], or else the lines of newline-delimited JSON.
  std::vector<Json> events() const;
};

std::ostream& operator<<(std::ostream& stream, const Response& response);

// A connection to a port on loopback. A read that takes too long throws.
class Client {
 public:
  explicit Client(int port);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  void send(std::string_view bytes) const;
  void send_request(const std::string& method, const std::string& path,
                    const std::string& body = "", Headers headers = {}) const;

  // Returns once `text` has come. It stays to be read.
  void await(std::string_view text);

  Response read_response();

 private:
  std::string take_line();
  std::string take(size_t count);
  void read_more();

  int descriptor_;
  std::string input_;
};

inline Json with_stream(Json request) {
  request["stream"] = true;
  return request;
}

// The program serving the tiny model under the name "model", on a free port of loopback. It starts
// with the first request, so a test can change `checkpoint` and save it before.
class WithServer : public WithModel {
 protected:
  // In place of any earlier one. `arguments` follow "serve".
  void start(const Arguments& arguments, const std::vector<std::string>& variables = {});

  void start_in(const Surroundings& surroundings, const Arguments& arguments);

  int port();

  Response request(const std::string& method, const std::string& path, const std::string& body = "",
                   const Headers& headers = {});
  Response get(const std::string& path, const Headers& headers = {}) {
    return request("GET", path, "", headers);
  }
  Response post(const std::string& path, const Json& body, const Headers& headers = {}) {
    return request("POST", path, body.dump(), headers);
  }

  std::optional<Program> program;

 private:
  int port_ = 0;
};

}  // namespace burro::testing
