#include "fixture.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "base/error.hpp"
#include "base/letters.hpp"

namespace burro::testing {

std::vector<Json> Response::events() const {
  constexpr std::string_view data = "data: ";
  std::vector<Json> found;
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) {
    line.erase(0, line.starts_with(data) ? data.size() : 0);
    if (line.starts_with('{')) {
      found.push_back(Json::parse(line));
    }
  }
  return found;
}

std::ostream& operator<<(std::ostream& stream, const Response& response) {
  return stream << response.status << ' ' << response.body;
}

Client::Client(int port) : descriptor_(::socket(AF_INET, SOCK_STREAM, 0)) {
  const timeval patience{.tv_sec = 60};
  ::setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (::connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    ::close(descriptor_);
    fail("cannot connect to port {}", port);
  }
}

Client::~Client() {
  ::close(descriptor_);
}

void Client::send(std::string_view bytes) const {
  ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void Client::send_request(const std::string& method, const std::string& path,
                          const std::string& body, Headers headers) const {
  headers.insert({{"Host", "localhost"}, {"Content-Length", std::to_string(body.size())}});
  std::string text = fmt::format("{} {} HTTP/1.1\r\n", method, path);
  for (const auto& [name, value] : headers) {
    text += fmt::format("{}: {}\r\n", name, value);
  }
  send(text + "\r\n" + body);
}

void Client::await(std::string_view text) {
  while (input_.find(text) == std::string::npos) {
    read_more();
  }
}

Response Client::read_response() {
  Response response{std::stoi(take_line().substr(std::string_view("HTTP/1.1").size()))};
  for (std::string line = take_line(); !line.empty(); line = take_line()) {
    const size_t colon = line.find(':');
    response.headers[in_lower_case(line.substr(0, colon))] = line.substr(colon + 2);
  }
  if (response.headers.contains("content-length")) {
    response.body = take(std::stoul(response.headers["content-length"]));
  }
  for (bool has_more = response.headers.contains("transfer-encoding"); has_more; take_line()) {
    const size_t size = std::stoul(take_line(), nullptr, 16);
    response.body += take(size);
    has_more = size > 0;
  }
  return response;
}

std::string Client::take_line() {
  await("\r\n");
  std::string line = take(input_.find("\r\n"));
  take(2);
  return line;
}

std::string Client::take(size_t count) {
  while (input_.size() < count) {
    read_more();
  }
  std::string taken = input_.substr(0, count);
  input_.erase(0, count);
  return taken;
}

void Client::read_more() {
  std::array<char, 4096> buffer{};
  const ssize_t count = ::recv(descriptor_, buffer.data(), buffer.size(), 0);
  if (count <= 0) {
    fail("the server sent no more after: {}", input_);
  }
  input_.append(buffer.data(), count);
}

void WithServer::start(const Arguments& arguments, const std::vector<std::string>& variables) {
  start_in({.variables = variables}, arguments);
}

void WithServer::start_in(const Surroundings& surroundings, const Arguments& arguments) {
  program.emplace(Arguments{"serve", "--port", "0"} + arguments, surroundings);
  program->await_message("listening on ");
  const std::string& messages = program->messages();
  port_ = std::stoi(messages.substr(messages.rfind(':') + 1));
}

int WithServer::port() {
  if (!program) {
    start({model});
  }
  return port_;
}

Response WithServer::request(const std::string& method, const std::string& path,
                             const std::string& body, const Headers& headers) {
  Client client(port());
  client.send_request(method, path, body, headers);
  return client.read_response();
}

}  // namespace burro::testing
