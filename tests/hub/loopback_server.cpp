#include "loopback_server.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sstream>

#include "base/error.hpp"

namespace burro::testing {
namespace {

constexpr int poll_milliseconds = 5;
constexpr int longest_stall_milliseconds = 20'000;

bool is_readable(int socket, int milliseconds) {
  pollfd waiting{socket, POLLIN};
  return ::poll(&waiting, 1, milliseconds) > 0;
}

HttpRequest read_request(int connection) {
  std::string head;
  for (char letter = 0; !head.ends_with("\r\n\r\n") && ::read(connection, &letter, 1) == 1;) {
    head += letter;
  }
  std::istringstream stream(head);
  HttpRequest request;
  std::string method;
  std::string version;
  stream >> method >> request.target >> version;
  for (std::string name; std::getline(stream >> std::ws, name, ':');) {
    std::getline(stream >> std::ws, request.headers[name], '\r');
  }
  return request;
}

}  // namespace

LoopbackServer::LoopbackServer(std::function<HttpReply(const HttpRequest&)> handler,
                               std::string host, int port)
    : handler_(std::move(handler)),
      host_(std::move(host)),
      listener_(::socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = ::inet_addr(host_.c_str());
  address.sin_port = htons(port);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof(address);
  if (::bind(listener_, generic, length) != 0 || ::listen(listener_, SOMAXCONN) != 0 ||
      ::getsockname(listener_, generic, &length) != 0) {
    fail_with_errno("cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] { serve(); });
}

LoopbackServer::~LoopbackServer() {
  stopping_ = true;
  thread_.join();
  ::close(listener_);
}

void LoopbackServer::serve() const {
  while (!stopping_) {
    if (is_readable(listener_, poll_milliseconds)) {
      const int connection = ::accept(listener_, nullptr, nullptr);
      answer(connection);
      ::close(connection);
    }
  }
}

void LoopbackServer::answer(int connection) const {
  const HttpReply reply = handler_(read_request(connection));
  std::string text = fmt::format("HTTP/1.1 {} Mock\r\nConnection: close\r\nContent-Length: {}\r\n",
                                 reply.status, reply.body.size());
  for (const auto& [name, value] : reply.headers) {
    text += fmt::format("{}: {}\r\n", name, value);
  }
  text += "\r\n" + reply.body.substr(0, reply.cut_after);
  ::send(connection, text.data(), text.size(), MSG_NOSIGNAL);
  if (reply.stall) {
    is_readable(connection, longest_stall_milliseconds);
  }
}

}  // namespace burro::testing
