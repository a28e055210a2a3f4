#include "base/text_file.hpp"
#include "mock_hub.hpp"
#include "support/errors.hpp"
#include "support/file_size_limit.hpp"

namespace burro::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;
using ::testing::SizeIs;

std::string counting_text() {
  std::string text;
  for (int number = 0; text.size() < 10'000; ++number) {
    text += std::to_string(number);
  }
  return text;
}

class Downloading : public MockHub {
 protected:
  Downloading() { publish({{"m.gguf", weights}}); }

  auto locating() {
    return [this] { locate(); };
  }

  void answer(const std::string& part, const HttpReply& replacement, int times = 1) {
    spoil(part, times, [=](HttpReply& reply) { reply = replacement; });
  }

  void list_one_file(const std::string& path, const std::string& hash, int64_t size = 1) {
    answer("tree", {200, fmt::format(R"([{{"type":"file","path":"{}","size":{},"oid":"{}",)"
                                     R"("lfs":{{"oid":"{}"}}}}])",
                                     path, size, std::string(40, '1'), hash)});
  }

  std::string weights = counting_text();
  std::string valid_hash = blob_name("m.gguf", weights);
  fs::path partial = repository / "blobs" / (valid_hash + ".incomplete");
};

TEST_F(Downloading, SendsTheTokenToTheHubAlone) {
  settings.token = "hf_test";
  publish({{"a", ""}, {"b", ""}, {"c", ""}, {"m.gguf", weights}});
  locate();
  ASSERT_THAT(requests("org/model"), SizeIs(4));
  for (const HttpRequest& request : requests("org/model")) {
    EXPECT_THAT(request.headers, Contains(Pair("Authorization", "Bearer hf_test")));
  }
  ASSERT_THAT(requests("/storage/"), SizeIs(1));
  EXPECT_THAT(requests("/storage/")[0].headers, Not(Contains(Key("Authorization"))));
}

TEST_F(Downloading, KeepsTheTokenFromAnotherHostOnTheSamePort) {
  settings.token = "hf_test";
  settings.uses_proxy = false;
  const auto serve_strangers = [&](const HttpRequest& request) {
    return request.headers.contains("Authorization") ? HttpReply{400} : HttpReply{200, weights};
  };
  const int port = std::stoi(settings.endpoint.substr(settings.endpoint.rfind(':') + 1));
  const LoopbackServer other(serve_strangers, "127.0.0.2", port);
  answer("resolve", {302, "", {{"Location", other.url() + "/m.gguf"}}});
  EXPECT_EQ(read_bytes(locate()), weights);
  EXPECT_THAT(requests("/storage/"), IsEmpty());
}

TEST_F(Downloading, FollowsARenamedRepositoryWithTheToken) {
  settings.token = "hf_test";
  publish({{"a", ""}, {"b", ""}, {"c", ""}, {"m.gguf", weights}});
  EXPECT_EQ(read_bytes(hub::locate_in_hub({"org/former"}, {}, settings)), weights);
  ASSERT_THAT(requests("org/model"), SizeIs(4));
  for (const HttpRequest& request : requests("org/model")) {
    EXPECT_THAT(request.headers, Contains(Pair("Authorization", "Bearer hf_test")));
  }
  EXPECT_THAT(requests("/storage/").at(0).headers, Not(Contains(Key("Authorization"))));
}

TEST_F(Downloading, FindsTheNextPageHoweverItsLinkIsWritten) {
  publish({{"a", ""}, {"b", ""}, {"c", ""}, {"m.gguf", weights}});
  const std::string next = "</t?recursive=true&cursor=3>";
  for (const std::string& link : {next + ";rel=next", next + R"(; title="a"; REL="next last")",
                                  R"(</t?cursor=0>; rel="prev", )" + next + "; rel=\"next\"",
                                  next + "; rel=\"next\"\r\nLink: </t>; rel=\"first\""}) {
    fs::remove_all(repository);
    spoil("tree", 1, [&](HttpReply& reply) { reply.headers["Link"] = link; });
    EXPECT_EQ(read_bytes(locate()), weights) << link;
  }
  fs::remove_all(repository);
  spoil("tree", 1, [](HttpReply& reply) { reply.headers["Link"] = "</t/2>; rel=\"next\""; });
  EXPECT_THAT(locating(), fails_with("rest of its list"));
}

TEST_F(Downloading, AsksForAHugeFileInRanges) {
  settings.longest_range_bytes = 4000;
  settings.attempts = 1;
  EXPECT_EQ(read_bytes(locate()), weights);
  std::vector<std::string> ranges;
  for (const HttpRequest& request : requests("/storage/")) {
    ranges.push_back(request.headers.at("Range"));
  }
  EXPECT_THAT(ranges, ::testing::ElementsAre("bytes=0-3999", "bytes=4000-7999", "bytes=8000-"));
}

TEST_F(Downloading, GoesByTheRangeThatIsSent) {
  cache.write(partial, weights.substr(0, 1234));
  for (const size_t first : {2048, 1024}) {
    const std::string range = fmt::format("bytes {}-{}/*", first, weights.size() - 1);
    answer("/storage/", {206, weights.substr(first), {{"Content-Range", range}}});
  }
  EXPECT_EQ(read_bytes(locate()), weights);
  EXPECT_THAT(requests("/storage/"), SizeIs(2));
}

TEST_F(Downloading, SaysWhenTheHubAsksForTooLongAPause) {
  answer("revision", {429, "", {{"RateLimit", R"("pages";r=7;t=1, "api"; r=0; t=900)"}}});
  EXPECT_THAT(locating(), fails_with("next 900 s", "HF_TOKEN"));
  answer("revision", {503, "", {{"Retry-After", "3600"}}});
  EXPECT_THAT(locating(), fails_with("next 3600 s"));
  EXPECT_THAT(requests(), SizeIs(2));
  answer("revision", {429, "", {{"RateLimit", R"("api";r=5;t=900)"}}});
  answer("revision", {503, "", {{"Retry-After", "Sat, 01 Jan 2000 00:00:00 GMT"}}});
  EXPECT_EQ(read_bytes(locate()), weights);
}

TEST_F(Downloading, WaitsAsAskedAndCanBeStoppedMeanwhile) {
  answer("/storage/", {429, "", {{"Retry-After", "300"}}});
  const auto leave = [](std::string_view, int64_t done, int64_t) { fail("left at {}", done); };
  EXPECT_THAT([&] { locate("", {.progress = leave}); }, fails_with("left at 0"));
  answer("revision", {429, "", {{"RateLimit", R"("api";r=0;t=1)"}}});
  int seconds_waited = 0;
  const auto count = [&](std::string_view, int64_t, int64_t total) {
    seconds_waited += total == 0 ? 1 : 0;
  };
  EXPECT_EQ(read_bytes(locate("", {.progress = count})), weights);
  EXPECT_EQ(seconds_waited, 1);
}

TEST_F(Downloading, GoesByTheHubsErrorCodeAndPassesOnItsWords) {
  settings.token = "hf_test";
  for (const int status : {401, 404}) {
    answer("revision", {status, "", {{"X-Error-Code", "RepoNotFound"}}});
    EXPECT_THAT(locating(), fails_with("or is private", "HF_TOKEN may read it"));
  }
  answer("revision", {404, "", {{"X-Error-Code", "RevisionNotFound"}}});
  EXPECT_THAT(locating(), fails_with("org/model has no main branch"));
  answer("revision", {403, "", {{"X-Error-Message", "It is\x1b disabled."}}});
  EXPECT_THAT(locating(), fails_with("\"It is disabled.\""));
  answer("resolve", {402, "", {{"X-Error-Message", "The allowance is spent."}}});
  EXPECT_THAT(locating(), fails_with("HTTP 402", "The allowance is spent."));
}

TEST_F(Downloading, ResumesAsOftenAsItGetsFurther) {
  spoil("/storage/", 9, [](HttpReply& reply) { reply.cut_after = 1000; });
  EXPECT_EQ(read_bytes(locate()), weights);
  EXPECT_THAT(requests("/storage/").at(9).headers, Contains(Pair("Range", "bytes=9000-")));
}

TEST_F(Downloading, ResumesWhenTheServerIgnoresTheRange) {
  cache.write(partial, weights.substr(0, 1234));
  answer("/storage/", {200, weights});
  EXPECT_EQ(read_bytes(locate()), weights);
  EXPECT_THAT(requests("/storage/"), SizeIs(1));
}

TEST_F(Downloading, GivesUpInTimeAndResumesInTheNextRun) {
  spoil("/storage/", 1, [](HttpReply& reply) { reply.cut_after = 500; });
  answer("/storage/", {503, "busy"}, settings.attempts - 1);
  EXPECT_THAT(locating(), fails_with("m.gguf of org/model", "HTTP 503", "resume"));
  EXPECT_EQ(read_bytes(partial), weights.substr(0, 500));
  EXPECT_EQ(read_bytes(locate()), weights);
  EXPECT_THAT(requests("/storage/").back().headers, Contains(Pair("Range", "bytes=500-")));
}

TEST_F(Downloading, LeavesAStalledConnection) {
  settings.stall_timeout = std::chrono::milliseconds(500);
  settings.attempts = 1;
  answer("/storage/", {.body = weights, .cut_after = 10, .stall = true});
  EXPECT_THAT(locating(), fails_with("nothing arrived for 0.5 s"));
}

TEST_F(Downloading, RetriesABusyOrBrokenListing) {
  answer("revision", {429, "slow down"});
  spoil("tree", 1, [](HttpReply& reply) { reply.cut_after = 5; });
  EXPECT_EQ(read_bytes(locate()), weights);
}

TEST_F(Downloading, StartsAfreshWhenWhatItResumedWasSpoilt) {
  for (const size_t size : {size_t{100}, weights.size(), weights.size() + 1}) {
    fs::remove_all(repository);
    cache.write(partial, std::string(size, '?'));
    EXPECT_EQ(read_bytes(locate()), weights);
  }
}

TEST_F(Downloading, KeepsNothingOfACorruptFile) {
  spoil("/storage/", 2, [](HttpReply& reply) { reply.body[77] ^= 1; });
  EXPECT_THAT(locating(), fails_with("m.gguf", "wrong checksum"));
  answer("/storage/", {200, weights + "extra"});
  EXPECT_THAT(locating(), fails_with("m.gguf", "longer than"));
  EXPECT_THAT(files_in(repository / "blobs"), IsEmpty());
}

TEST_F(Downloading, ChecksSmallFilesToo) {
  publish({{"config.json", "{}"}, {"model.safetensors", weights}});
  answer("config.json", {200, "[]"}, 2);
  EXPECT_THAT(locating(), fails_with("config.json", "wrong checksum"));
}

TEST_F(Downloading, ExplainsRefusalsWithoutRetrying) {
  answer("revision", {401});
  EXPECT_THAT(locating(), fails_with("org/model is not on the hub, or is private", "HF_TOKEN"));
  settings.token = "hf_test";
  answer("revision", {401});
  EXPECT_THAT(locating(), fails_with("refused the token"));
  answer("revision", {403});
  EXPECT_THAT(locating(), fails_with("denies access to org/model"));
  answer("revision", {404});
  EXPECT_THAT(locating(), fails_with("org/model is not on the hub (HTTP 404)"));
  EXPECT_THAT(requests(), SizeIs(4));
  EXPECT_TRUE(fs::is_empty(cache.path()));
}

TEST_F(Downloading, RecognizesAGatedRepository) {
  answer("resolve", {403, "", {{"X-Error-Code", "GatedRepo"}}});
  EXPECT_THAT(locating(), fails_with("org/model is gated", "HF_TOKEN"));
  list_one_file("m.gguf", std::string(64, '*'));
  EXPECT_THAT(locating(), fails_with("org/model", "is gated", "HF_TOKEN"));
}

TEST_F(Downloading, SaysWhenThereIsNoServer) {
  settings.endpoint = LoopbackServer([](const HttpRequest&) { return HttpReply(); }).url();
  EXPECT_THAT(locating(), fails_with("cannot reach " + settings.endpoint, "org/model"));
}

TEST_F(Downloading, RefusesAnswersThatAreNotTheHubs) {
  answer("revision", {200, "<html>Please log in</html>"});
  EXPECT_THAT(locating(), fails_with("revision/main", "web page"));
  answer("tree", {200, R"({"files": []})"});
  EXPECT_THAT(locating(), fails_with("org/model", "expected form"));
}

TEST_F(Downloading, KeepsNamesFromTheServerInsideTheCache) {
  const std::string absolute = cache.path() / "m.gguf";
  for (const char* path : {"../m.gguf", "a/../../m.gguf", absolute.c_str(), "", "a\\u0000.gguf"}) {
    list_one_file(path, valid_hash);
    EXPECT_THAT(locating(), fails_with("outside the repository")) << path;
  }
  list_one_file("m.gguf", "../" + valid_hash.substr(3));
  EXPECT_THAT(locating(), fails_with("no valid hash"));
  answer("revision", {200, R"({"sha":"../other"})"});
  EXPECT_THAT(locating(), fails_with("no Git hash"));
  EXPECT_TRUE(fs::is_empty(cache.path()));
  publish({{"config.json", "{}"},
           {"model.safetensors.index.json", R"({"weight_map":{"x":"../x.safetensors"}})"}});
  EXPECT_THAT(locating(), fails_with("outside the repository"));
}

TEST_F(Downloading, ChecksTheFreeSpaceFirst) {
  const int64_t size = int64_t{1} << 44;
  if (fs::space(cache.path()).available >= size) {
    GTEST_SKIP() << "this disk has room for the largest file";
  }
  list_one_file("m.gguf", valid_hash, size);
  EXPECT_THAT(locating(), fails_with("needs 16.0 TiB", "HF_HOME"));
  EXPECT_THAT(requests("resolve"), IsEmpty());
}

TEST_F(Downloading, SurvivesADiskThatFillsMeanwhile) {
  const auto locate_on_full_disk = [&] {
    const FileSizeLimit limit(5000);
    locate();
  };
  EXPECT_THAT(locate_on_full_disk, fails_with("cannot write"));
  EXPECT_FALSE(fs::exists(repository / "refs/main"));
  EXPECT_EQ(read_bytes(locate()), weights);
}

TEST_F(Downloading, NamesACacheThatCannotBeWritten) {
  settings.cache = cache.write("a file", "");
  EXPECT_THAT(locating(), fails_with("cannot write", "a file", "HF_HOME"));
}

}  // namespace
}  // namespace burro::testing
