// HTTP/1.1 itself, as RFC 9110 and RFC 9112 have it.

#include <fmt/core.h>

#include "fixture.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;

const std::string head = "POST /tokenize HTTP/1.1\r\nHost: localhost\r\n";
const std::string some_content = R"({"content": "a"})";
const std::string sized = fmt::format("Content-Length: {}\r\n\r\n", some_content.size());
const std::string chunks =
    fmt::format("{:x};note=1\r\n{}\r\n0\r\nX: 1\r\n\r\n", some_content.size(), some_content);

class Http : public WithServer {
 protected:
  Response answer_to(const std::string& bytes) {
    Client client(port());
    client.send(bytes);
    return client.read_response();
  }
};

TEST_F(Http, AnswersABadRequestWithItsStatusAndCloses) {
  const std::pair<std::string, int> cases[] = {
      {"\x16\x03\x01 nonsense\r\n\r\n", 400},
      {std::string(200'000, '\n'), 400},
      {head + "X: " + std::string(200'000, 'x') + "\r\n\r\n", 431},
      {head + "Content-Length: 999999999999\r\n\r\n", 413},
      {"GET /health HTTP/1.1\r\n\r\n", 400},
      {"GET /health HTTP/1.1\r\nHost: localhost\r\nHost: localhost\r\n\r\n", 400},
      {head + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400},
      {head + "Transfer-Encoding: chunked\r\n" + sized + some_content, 400},
      {head + "Transfer-Encoding: gzip\r\n\r\n", 400},
      {head + "Transfer-Encoding: gzip, chunked\r\n\r\n" + chunks, 501},
      {"POST /tokenize HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks, 400},
      {head + "Content-Encoding: zstd\r\n" + sized + some_content, 415},
  };
  for (const auto& [bytes, status] : cases) {
    Response response = answer_to(bytes);
    EXPECT_EQ(response.status, status) << bytes.substr(0, 200);
    EXPECT_EQ(response.headers["connection"], "close") << bytes.substr(0, 200);
  }
  EXPECT_EQ(request("POST", "/tokenize", std::string(100'000, '[')).status, 400);
  EXPECT_EQ(get("/nowhere").status, 404);
}

TEST_F(Http, ReadsChunksAndPassesOverEmptyLinesBetweenRequests) {
  Client client(port());
  client.send(head + "Transfer-Encoding: chunked\r\n\r\n" + chunks + "\r\n" + head + sized +
              some_content);
  const Response chunked = client.read_response();
  EXPECT_EQ(chunked.status, 200);
  EXPECT_EQ(client.read_response().body, chunked.body);
}

TEST_F(Http, TakesTheHostFromATargetThatHasOne) {
  const auto status_for = [&](const char* target, const char* host) {
    return get(target, {{"Host", host}}).status;
  };
  EXPECT_EQ(status_for("http://localhost:1/props?model=model", "other.test"), 200);
  EXPECT_EQ(status_for("http://localhost", "other.test"), 200);
  EXPECT_EQ(status_for("http://other.test/props", "localhost"), 403);
  EXPECT_EQ(status_for("/health?from=http://other.test", "localhost"), 200);
}

TEST_F(Http, AsksForTheBodyOnlyInTheVersionThatKnowsOfThat) {
  Client client(port());
  client.send(head + "Expect: 100-continue\r\n" + sized);
  EXPECT_EQ(client.read_response().status, 100);
  client.send(some_content);
  EXPECT_EQ(client.read_response().status, 200);
  EXPECT_EQ(answer_to("POST /tokenize HTTP/1.0\r\nExpect: 100-continue\r\n" + sized + some_content)
                .status,
            200);
}

TEST_F(Http, AnswersHeadWithTheHeadersOfGet) {
  Client client(port());
  client.send_request("HEAD", "/health");
  client.send_request("GET", "/health");
  // The first response's length is of a body that is not sent, so the second one fills it.
  Response first = client.read_response();
  EXPECT_EQ(first.headers["content-length"], get("/health").headers["content-length"]);
  EXPECT_EQ(first.body, "HTTP/1.1 200 OK");
  EXPECT_THAT(first.headers["date"],
              MatchesRegex("[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{8} GMT"));
}

TEST_F(Http, NamesTheMethodsOfARoute) {
  Response refused = request("PUT", "/power");
  EXPECT_EQ(refused.status, 405);
  EXPECT_EQ(refused.headers["allow"], "GET, HEAD, POST, OPTIONS");
  EXPECT_EQ(request("OPTIONS", "/tokenize").headers["allow"], "POST, OPTIONS");
}

TEST_F(Http, LetsAnAllowedPageReadWhenToComeBack) {
  start({model, "--allow-origin", "http://a.test"});
  EXPECT_EQ(get("/health").headers["vary"], "Origin");
  EXPECT_THAT(
      get("/health", {{"Origin", "http://a.test"}}).headers["access-control-expose-headers"],
      HasSubstr("Retry-After"));
}

}  // namespace
}  // namespace burro::testing
