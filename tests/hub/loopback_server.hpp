#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <string>
#include <thread>

namespace burro::testing {

struct HttpRequest {
  std::string target;
  std::map<std::string, std::string> headers;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::map<std::string, std::string> headers;
  size_t cut_after = std::string::npos;  // bytes of the body to send before hanging up
  bool stall = false;                    // instead of hanging up, waits for the client to
};

// Answers one request at a time, for as long as it lives, by default on a free port of 127.0.0.1.
class LoopbackServer {
 public:
  explicit LoopbackServer(std::function<HttpReply(const HttpRequest&)> handler,
                          std::string host = "127.0.0.1", int port = 0);
  ~LoopbackServer();

  std::string url() const { return "http://" + host_ + ":" + std::to_string(port_); }

 private:
  void serve() const;
  void answer(int connection) const;

  std::function<HttpReply(const HttpRequest&)> handler_;
  std::string host_;
  int listener_;
  int port_ = 0;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace burro::testing
