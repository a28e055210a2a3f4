#include "server/http/connection.hpp"

#include <fmt/chrono.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <ctime>
#include <sstream>

#include "base/log.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "server/http/target.hpp"

namespace burro::server {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;

constexpr size_t read_bytes = 64 << 10;
constexpr unsigned http_1_1 = 11;

std::string_view view(beast::string_view text) {
  return {text.data(), text.size()};
}

beast::string_view for_beast(std::string_view text) {
  return {text.data(), text.size()};
}

class HttpExchange final : public Exchange {
 public:
  // `input` holds what has come but is not parsed yet.
  HttpExchange(const Socket& socket, beast::flat_buffer& input, HttpContext& context)
      : socket_(socket), input_(input), context_(context), limits_(context.limits) {
    parser_.header_limit(limits_.header_bytes);
    parser_.body_limit(UINT64_MAX);
    response_.set("X-Content-Type-Options", "nosniff");
  }

  ~HttpExchange() override { context_.body_bytes -= charged_bytes_; }

  void read_header() {
    skip_empty_lines();
    parse_until([this] { return parser_.is_header_done(); });
    path_ = path_of(view(parser_.get().target()));
    settle_host();
    check_transfer_encoding();
  }

  std::string_view method() const override { return view(parser_.get().method_string()); }
  std::string_view path() const override { return path_; }
  std::string peer() const override { return socket_.peer(); }
  std::string_view header(std::string_view name) const override {
    return view(parser_.get()[for_beast(name)]);
  }
  std::string query(std::string_view name) const override {
    return query_of(view(parser_.get().target()), name);
  }

  std::string_view body() override {
    if (!parser_.is_done()) {
      check_content_encoding();
      charge(parser_.content_length().value_or(0));
      if (is_http_1_1() && beast::iequals(for_beast(header("Expect")), "100-continue")) {
        send("HTTP/1.1 100 Continue\r\n\r\n");
      }
      parse_until([this] {
        charge(parser_.get().body().size());
        return parser_.is_done();
      });
    }
    return parser_.get().body();
  }

  void set_header(std::string_view name, std::string_view value) override {
    response_.set(for_beast(name), for_beast(value));
  }

  void reply(int status, std::string_view content_type, std::string_view body) override {
    if (status != static_cast<int>(http::status::no_content)) {
      response_.content_length(body.size());
    }
    send(head(status, content_type).append(method() == "HEAD" ? "" : body));
  }

  void begin_stream(std::string_view content_type) override {
    is_chunked_ = is_http_1_1();
    response_.chunked(is_chunked_);
    response_.keep_alive(response_.keep_alive() && is_chunked_);
    set_header("Cache-Control", "no-cache");
    set_header("X-Accel-Buffering", "no");
    send(head(static_cast<int>(http::status::ok), content_type));
  }

  void write(std::string_view piece) override {
    if (!piece.empty()) {
      send(is_chunked_ ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece) : piece);
    }
  }

  bool has_begun() const override { return has_begun_; }

  void check_client() override {
    if (socket_.has_hung_up()) {
      throw ClientGone();
    }
    if (context_.is_stopping && !limits_.finishes_answers) {
      throw HttpError(503, "the server is stopping, and cannot finish this answer");
    }
  }

  // Returns whether the connection can take another request.
  bool finish() {
    if (is_chunked_) {
      send("0\r\n\r\n");
    }
    return has_begun_ && response_.keep_alive();
  }

  unsigned status() const { return response_.result_int(); }

 private:
  bool is_http_1_1() const { return parser_.get().version() >= http_1_1; }

  // Some clients send one after a body.
  void skip_empty_lines() {
    while (true) {
      const std::string_view text(static_cast<const char*>(input_.data().data()), input_.size());
      input_.consume(std::min(text.find_first_not_of("\r\n"), text.size()));
      if (input_.size() > 0) {
        return;
      }
      if (received_bytes_ > limits_.header_bytes) {
        throw HttpError(400, "this is not HTTP: it has only empty lines");
      }
      receive();
    }
  }

  // A host in the target counts for more than the header.
  void settle_host() {
    const size_t count = parser_.get().count(http::field::host);
    if (count > 1 || (count == 0 && is_http_1_1())) {
      throw HttpError(400, "a request needs one Host header");
    }
    if (const std::string_view host = authority_of(view(parser_.get().target())); !host.empty()) {
      parser_.get().set(http::field::host, for_beast(host));
    }
  }

  // Beast would take the body of another coding for the next request.
  void check_transfer_encoding() const {
    const size_t count = parser_.get().count(http::field::transfer_encoding);
    if (count > 0 && !(parser_.chunked() && is_http_1_1())) {
      throw HttpError(400, "a body needs a Content-Length, or the chunks of HTTP/1.1");
    }
    if (count > 0 && !beast::iequals(for_beast(header("Transfer-Encoding")), "chunked")) {
      throw HttpError(501, "no Transfer-Encoding but chunked is supported");
    }
  }

  void check_content_encoding() {
    const std::string_view coding = header("Content-Encoding");
    if (!coding.empty() && !beast::iequals(for_beast(coding), "identity")) {
      set_header("Accept-Encoding", "identity");
      throw HttpError(415, "a compressed body is not supported; send it without Content-Encoding");
    }
  }

  void parse_until(FunctionRef<bool()> is_enough) {
    bool needs_more = input_.size() == 0;
    while (!is_enough()) {
      if (needs_more) {
        receive();
      }
      beast::error_code error;
      input_.consume(parser_.put(input_.data(), error));
      needs_more = error == http::error::need_more || input_.size() == 0;
      if (error == http::error::header_limit || input_.size() > limits_.header_bytes + read_bytes) {
        throw HttpError(
            431, fmt::format("the headers are longer than {}", format_bytes(limits_.header_bytes)));
      }
      if (error && error != http::error::need_more) {
        throw HttpError(400, fmt::format("this is not HTTP: {}", error.message()));
      }
    }
  }

  void receive() {
    const auto space = input_.prepare(read_bytes);
    const auto allowance = std::chrono::seconds(received_bytes_ / limits_.slowest_bytes_per_second);
    const size_t count = socket_.read_some({static_cast<char*>(space.data()), space.size()},
                                           started_at_ + limits_.sending_time + allowance);
    if (count == 0) {
      throw HttpError(
          408,
          fmt::format("the request came too slowly; it has {} s, and a second more for each {}",
                      limits_.sending_time / std::chrono::seconds(1),
                      format_bytes(limits_.slowest_bytes_per_second)));
    }
    input_.commit(count);
    received_bytes_ += count;
  }

  void charge(uint64_t body_bytes) {
    if (body_bytes > limits_.body_bytes) {
      throw HttpError(
          413, fmt::format("the request is larger than {}", format_bytes(limits_.body_bytes)));
    }
    const int64_t more = std::max<int64_t>(0, body_bytes - charged_bytes_);
    charged_bytes_ += more;
    if (more > 0 && (context_.body_bytes += more) > limits_.all_bodies_bytes) {
      throw HttpError(503, "too many large requests are in progress; try again later");
    }
  }

  std::string head(int status, std::string_view content_type) {
    has_begun_ = true;
    response_.result(status);
    response_.keep_alive(response_.keep_alive() && parser_.is_done() && parser_.keep_alive() &&
                         is_http_1_1() && !context_.is_stopping);
    set_header("Date", fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr))));
    if (!content_type.empty()) {
      set_header("Content-Type", content_type);
    }
    std::ostringstream text;
    text << response_.base();
    return text.str();
  }

  void send(std::string_view bytes) const { socket_.write(bytes, limits_.idle_time); }

  const Socket& socket_;
  beast::flat_buffer& input_;
  HttpContext& context_;
  const HttpLimits& limits_;
  http::request_parser<http::string_body> parser_;
  http::response<http::empty_body> response_;
  std::string path_;
  Socket::Clock::time_point started_at_ = Socket::Clock::now();
  int64_t received_bytes_ = 0;
  int64_t charged_bytes_ = 0;
  bool has_begun_ = false;
  bool is_chunked_ = false;
};

// Returns whether the connection can take another request.
bool serve_request(HttpExchange& exchange, const Router& router, bool is_one_too_many) {
  try {
    exchange.read_header();
    if (is_one_too_many) {
      throw HttpError(503, "the server has too many connections; try again later");
    }
  } catch (const HttpError& error) {
    exchange.set_header("Connection", "close");
    router.refuse(exchange, {error.status, error.what()});
    return false;
  }
  const Stopwatch stopwatch;
  router.handle(exchange);
  log::write(exchange.method() == "POST" ? log::Level::info : log::Level::debug,
             fmt::format("{} {} {} in {:.2f} s", exchange.method(), exchange.path(),
                         exchange.status(), stopwatch.seconds()));
  return exchange.finish();
}

}  // namespace

void serve_connection(const Socket& socket, HttpContext& context, bool is_one_too_many) {
  beast::flat_buffer input;
  auto patience = context.limits.sending_time;
  try {
    while (input.size() > 0 ||
           (socket.wait_for_input(Socket::Clock::now() + patience, context.stop_descriptor) &&
            !socket.has_hung_up())) {
      HttpExchange exchange(socket, input, context);
      if (!serve_request(exchange, context.router, is_one_too_many)) {
        socket.close_gently();
        return;
      }
      patience = context.limits.idle_time;
    }
  } catch (const ClientGone&) {
    log::debug("a client has left");
  } catch (const std::exception& error) {
    log::warn("a connection was dropped: {}", error.what());
  }
}

}  // namespace burro::server
