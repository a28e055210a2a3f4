#include <future>

#include "base/text_file.hpp"
#include "mock_hub.hpp"
#include "support/errors.hpp"

namespace burro::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Caching : public MockHub {
 protected:
  Caching() { publish(model); }

  // As huggingface_hub leaves files that were asked for one by one: without a listing.
  void fill_cache_with(const std::vector<std::string>& paths) {
    cache.write(repository / "refs/main", commit);
    fs::create_directories(snapshot);
    for (const std::string& path : paths) {
      const fs::path blob = "blobs/" + blob_name(path, model.at(path));
      cache.write(repository / blob, model.at(path));
      fs::create_symlink("../.." / blob, snapshot / path);
    }
  }

  Files model{{"config.json", "{}"},         {"generation_config.json", "{}"},
              {"tokenizer.json", "hello\n"}, {"tokenizer_config.json", "settings"},
              {"chat_template.jinja", ""},   {"model.safetensors", "abc"}};
  std::string commit = std::string(40, 'a');
  fs::path snapshot = repository / "snapshots" / commit;
};

TEST_F(Caching, WritesTheStandardLayout) {
  EXPECT_EQ(locate(), snapshot);
  EXPECT_EQ(files_in(snapshot), model);
  EXPECT_EQ(read_bytes(repository / "refs/main"), commit);
  // From `git hash-object` and `sha256sum`.
  EXPECT_EQ(fs::read_symlink(snapshot / "tokenizer.json"),
            "../../blobs/ce013625030ba8dba906f756967f9e9ca394464a");
  EXPECT_EQ(fs::read_symlink(snapshot / "model.safetensors"),
            "../../blobs/ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST_F(Caching, IsFitForOtherProgramsAndUsersEvenAfterAFailure) {
  spoil("resolve", 1, [](HttpReply& reply) { reply.status = 404; });
  publish({{"m.gguf", "abc"}});
  EXPECT_THAT([&] { locate(); }, fails_with("404"));
  EXPECT_TRUE(fs::is_directory(repository / "snapshots"));
  EXPECT_THAT(read_bytes(cache.path() / "CACHEDIR.TAG"),
              ::testing::StartsWith("Signature: 8a477f597d28d172789f06886806bc55"));
  const fs::path lock =
      cache.path() / ".locks/models--org--model" / (blob_name("m.gguf", "abc") + ".lock");
  EXPECT_EQ(fs::status(lock).permissions(), fs::perms(0664));
}

TEST_F(Caching, NeedsNoNetworkTheSecondTime) {
  model.erase("chat_template.jinja");
  publish(model);
  locate();
  const size_t before = requests().size();
  EXPECT_EQ(locate(), snapshot);
  EXPECT_EQ(locate("", {.without_weights = true}), snapshot);
  EXPECT_THAT(requests(), SizeIs(before));
}

TEST_F(Caching, AddsTheWeightsWhenTheyAreFirstNeeded) {
  locate("", {.without_weights = true});
  EXPECT_THAT(requests("safetensors"), IsEmpty());
  EXPECT_EQ(files_in(locate()), model);
  EXPECT_THAT(requests("tokenizer.json"), SizeIs(1));
}

TEST_F(Caching, TakesOnlyTheShardsThatTheIndexNames) {
  const Files wanted{
      {"config.json", "{}"},
      {"model.safetensors.index.json",
       R"({"weight_map":{"x":"a.safetensors","y":"parts/b c.safetensors","z":"a.safetensors"}})"},
      {"a.safetensors", "first"},
      {"parts/b c.safetensors", "second"}};
  Files all = wanted;
  all.insert(
      {{"consolidated.safetensors", "both"}, {"pytorch_model.bin", "x"}, {"onnx/m.onnx", "y"}});
  publish(all);
  EXPECT_EQ(files_in(locate()), wanted);
  all.erase("a.safetensors");
  publish(all, 'b');
  EXPECT_THAT([&] { locate("", {.refresh = true}); }, fails_with("lacks a.safetensors"));
}

TEST_F(Caching, TrustsAnotherProgramsCopyWhenNothingCanBeMissing) {
  fill_cache_with({"config.json", "generation_config.json", "tokenizer.json",
                   "tokenizer_config.json", "model.safetensors"});
  cache.write(repository / ".no_exist" / commit / "chat_template.jinja", "");
  EXPECT_EQ(locate(), snapshot);
  EXPECT_THAT(requests(), IsEmpty());
}

TEST_F(Caching, CompletesAnotherProgramsCopy) {
  fill_cache_with({"config.json", "tokenizer.json", "model.safetensors"});
  EXPECT_EQ(files_in(locate()), model);
  EXPECT_THAT(requests("safetensors"), IsEmpty());
}

TEST_F(Caching, MakesDoWithAnotherProgramsCopyWhenTheHubFails) {
  fill_cache_with({"config.json", "tokenizer.json", "model.safetensors"});
  spoil("revision", 1, [](HttpReply& reply) { reply.status = 403; });
  EXPECT_EQ(locate(), snapshot);
  spoil("revision", 1, [](HttpReply& reply) { reply = {429, "", {{"Retry-After", "5"}}}; });
  EXPECT_EQ(locate(), snapshot);
  EXPECT_THAT(requests(), SizeIs(2));
}

TEST_F(Caching, RepairsADamagedCache) {
  locate();
  fs::resize_file(snapshot / "model.safetensors", 1);
  fs::remove(fs::canonical(snapshot / "tokenizer.json"));
  EXPECT_EQ(files_in(locate()), model);
  cache.write(repository / "trees" / (commit + ".json"), "{");
  cache.write(repository / "refs/main", "../..");
  EXPECT_EQ(locate(), snapshot);
}

TEST_F(Caching, OfflineUsesOnlyTheCache) {
  settings.offline = true;
  EXPECT_THAT([&] { locate(); }, fails_with("org/model is not in the cache", "HF_HUB_OFFLINE"));
  EXPECT_THAT(requests(), IsEmpty());
  settings.offline = false;
  locate("", {.without_weights = true});
  settings.offline = true;
  EXPECT_EQ(locate("", {.without_weights = true, .refresh = true}), snapshot);
  EXPECT_THAT([&] { locate(); }, fails_with("model.safetensors of org/model is not in the cache"));
  EXPECT_THAT(requests("revision"), SizeIs(1));
}

TEST_F(Caching, RefreshFetchesOnlyWhatChanged) {
  locate();
  model["config.json"] = "{\"fixed\":1}";
  publish(model, 'b');
  EXPECT_EQ(locate(), snapshot);
  const fs::path newer = locate("", {.refresh = true});
  EXPECT_EQ(files_in(newer), model);
  EXPECT_EQ(locate(), newer);
  EXPECT_THAT(requests("/storage/"), SizeIs(1));
}

TEST_F(Caching, AFailedRefreshLeavesTheEarlierSnapshotInUse) {
  locate();
  publish({{"config.json", "new"}, {"model.safetensors", "new weights"}}, 'b');
  spoil("/storage/", 1, [](HttpReply& reply) { reply.status = 404; });
  EXPECT_THAT([&] { locate("", {.refresh = true}); }, fails_with("model.safetensors", "404"));
  settings.offline = true;
  EXPECT_EQ(files_in(locate()), model);
}

TEST_F(Caching, KeepsEachQuantAcrossCommits) {
  Files quants{{"m-Q4_K_M.gguf", "four"},
               {"Q8_0/m-Q8_0-00001-of-00002.gguf", "eight"},
               {"Q8_0/m-Q8_0-00002-of-00002.gguf", "more"}};
  publish(quants);
  EXPECT_EQ(locate("q8_0"), snapshot / "Q8_0/m-Q8_0-00001-of-00002.gguf");
  EXPECT_THAT(files_in(snapshot), SizeIs(2));
  publish(quants, 'b');
  EXPECT_EQ(read_bytes(locate()), "four");
  settings.offline = true;
  EXPECT_EQ(read_bytes(locate("Q8_0")), "eight");
}

// File locks keep threads apart just as they do processes.
TEST_F(Caching, SimultaneousPullsDownloadEachFileOnce) {
  model["model.safetensors"] = std::string(4 << 20, 'w');
  publish(model);
  std::vector<std::future<fs::path>> pulls(4);
  for (auto& pull : pulls) {
    pull = std::async(std::launch::async, [&] { return locate(); });
  }
  for (auto& pull : pulls) {
    EXPECT_EQ(pull.get(), snapshot);
  }
  EXPECT_TRUE(files_in(snapshot) == model);
  EXPECT_THAT(requests("/storage/"), SizeIs(1));
}

}  // namespace
}  // namespace burro::testing
