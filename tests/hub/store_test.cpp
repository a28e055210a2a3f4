#include "hub/store.hpp"

#include <sys/stat.h>

#include "base/text_file.hpp"
#include "hub/catalogue.hpp"
#include "mock_hub.hpp"
#include "ollama_folder.hpp"
#include "support/errors.hpp"

namespace burro::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class Store : public MockHub {
 protected:
  Store() { publish(quants); }

  static std::vector<std::string> names() {
    std::vector<std::string> all;
    for (const hub::StoredModel& model : hub::list_stored_models()) {
      all.push_back(model.name);
    }
    return all;
  }

  static std::string found(const std::string& name) {
    return hub::find_stored_model(name).value_or(hub::StoredModel{"nothing"}).name;
  }

  // As another program leaves it: without a listing, and here without links.
  void cache_file(const std::string& folder, const std::string& path) const {
    cache.write(folder + "/refs/main", std::string(40, 'b'));
    cache.write(fs::path(folder) / "snapshots" / std::string(40, 'b') / path, "weights");
  }

  Files quants{{"m-Q4_K_M.gguf", "four"},
               {"m-imatrix-Q4_K_M.gguf", "a variant"},
               {"mmproj-F16.gguf", "eyes"},
               {"Q8_0/m-Q8_0-00001-of-00002.gguf", "first"},
               {"Q8_0/m-Q8_0-00002-of-00002.gguf", "second"}};
  OllamaFolder ollama;
  ScopedVariable ollama_variable{"OLLAMA_MODELS", ollama.path()};
  ScopedVariable cache_variable{"HF_HUB_CACHE", cache.path()};
  ScopedVariable endpoint_variable{"HF_ENDPOINT", settings.endpoint};
  ScopedVariable token_variable{"HF_TOKEN", "none"};
  ScopedVariable online{"HF_HUB_OFFLINE", "0"};
};

TEST_F(Store, ListsEachCompleteQuantUnderANameThatFindsIt) {
  EXPECT_THAT(names(), IsEmpty());
  EXPECT_EQ(hub::pull_model("org/model").name, "org/model:Q4_K_M");
  EXPECT_EQ(hub::pull_model("org/model:q8_0").bytes, 11);
  hub::pull_model("org/model:m-imatrix-Q4_K_M");
  EXPECT_THAT(names(), UnorderedElementsAre("org/model:Q4_K_M", "org/model:Q8_0",
                                            "org/model:m-imatrix-Q4_K_M.gguf"));
  const size_t before = requests().size();
  for (const hub::StoredModel& model : hub::list_stored_models()) {
    EXPECT_EQ(hub::find_stored_model(model.name)->path, model.path);
    EXPECT_EQ(hub::obtain_model(model.name).digest, model.digest);
    EXPECT_EQ(model.digest.size(), 64);
  }
  EXPECT_EQ(found("hf.co/org/model:latest"), "org/model:Q4_K_M");
  EXPECT_EQ(found("org/model:Q6_K"), "nothing");
  EXPECT_EQ(requests().size(), before);

  fs::remove(repository / "blobs" / blob_name(".gguf", "second"));
  EXPECT_EQ(found("org/model:Q8_0"), "nothing");
  EXPECT_EQ(names().size(), 2);
}

TEST_F(Store, ListsAFolderOnlyWithItsWeights) {
  publish({{"config.json", "{}"}, {"tokenizer.json", "{}"}, {"model.safetensors", "abc"}});
  locate("", {.without_weights = true});
  EXPECT_THAT(names(), IsEmpty());
  const hub::StoredModel first = hub::obtain_model("org/model");
  EXPECT_THAT(names(), ElementsAre("org/model"));
  publish({{"config.json", "{}"}, {"model.safetensors", "xyz"}}, 'c');
  EXPECT_NE(hub::pull_model("org/model").digest, first.digest);
}

TEST_F(Store, NeverTakesANameForAPath) {
  const fs::path file = cache.write("loose.gguf", "weights");
  ollama.add("tiny/latest", {{"model", "weights"}});
  for (const std::string& name :
       {file.string(), std::string(), std::string("../library/tiny"), std::string("a\0b", 3),
        std::string("tiny:../tiny/latest"), std::string(100'000, 'x')}) {
    EXPECT_EQ(found(name), "nothing");
  }
  EXPECT_THAT([&] { hub::pull_model(file.string()); }, ::testing::Throws<Error>());
}

TEST_F(Store, APathIsNamedByItsStemOrFolder) {
  const fs::path first = cache.write("big-Q8_0-00001-of-00002.gguf", "12");
  cache.write("big-Q8_0-00002-of-00002.gguf", "345");
  EXPECT_EQ(hub::obtain_model(first.string()).name, "big-Q8_0");
  EXPECT_EQ(hub::obtain_model(first.string()).bytes, 5);
  EXPECT_EQ(hub::obtain_model(cache.write("qwen2.5.gguf", "1").string()).name, "qwen2.5");
  const fs::path weights = cache.write("tuned-1.5b/model.safetensors", "1");
  EXPECT_EQ(hub::obtain_model(weights.parent_path().string() + "/").name, "tuned-1.5b");
  EXPECT_EQ(hub::obtain_model(weights.string()).name, "tuned-1.5b");
}

TEST_F(Store, ReadsOllamasModelsInPlace) {
  const fs::path manifest = ollama.add("tiny/1b", {{"model", "weights"},
                                                   {"template", "{{ .Prompt }}"},
                                                   {"system", "Be brief."},
                                                   {"params", "{\"top_k\": 3}\n"}});
  ollama.add("Mine/latest", {{"model", "weights"}}, "registry.ollama.ai/ann");
  ollama.add("repo/Q8_0", {{"model", "weights"}}, "hf.co/org");
  EXPECT_THAT(names(), UnorderedElementsAre("tiny:1b", "ann/Mine:latest", "hf.co/org/repo:Q8_0"));
  EXPECT_EQ(found("ann/mine"), "ann/Mine:latest");
  EXPECT_EQ(found("registry.ollama.ai/library/TINY:1b"), "tiny:1b");
  EXPECT_EQ(found("tiny"), "nothing");

  const hub::StoredModel model = hub::obtain_model("tiny:1b");
  EXPECT_EQ(model.path, ollama.blob("weights"));
  EXPECT_EQ(model.system, "Be brief.");
  EXPECT_EQ(model.parameters, R"({"top_k":3})");
  EXPECT_EQ(model.digest, hub::sha256_of(read_bytes(manifest)));
  EXPECT_EQ(hub::locate_model("tiny:1b"), model.path);
  EXPECT_EQ(hub::pull_model("tiny:1b").path, model.path);
  EXPECT_THAT([] { hub::remove_stored_model("tiny:1b"); }, fails_with("ollama rm tiny:1b"));
  EXPECT_THAT(requests(), IsEmpty());
}

TEST_F(Store, LeavesOutWhatIsDamagedAndSaysWhyWhenItIsNamed) {
  ollama.add("good/latest", {{"model", "weights"}});
  ollama.add("gone/latest", {{"model", "lost"}});
  fs::remove(ollama.blob("lost"));
  ollama.add("short/latest", {{"model", "whole"}});
  ollama.write(ollama.blob("whole"), "wh");
  ollama.add("tuned/latest", {{"model", "weights"}, {"adapter", "lora"}});
  ollama.add("listy/latest", {{"model", "weights"}, {"params", "[]"}});
  ollama.add("vague/latest", {{"model", "weights"}, {"params", R"({"top_p":NaN})"}});
  ollama.add("cloud/latest", {});
  ollama.write(ollama.add("cut/latest", {}), R"({"layers":[)");
  ollama.write(ollama.add("odd/latest", {}), R"({"layers":[{"mediaType":7}]})");
  ollama.write(
      ollama.add("astray/latest", {}),
      R"({"layers":[{"mediaType":"application/vnd.ollama.image.system","digest":"../x"}]})");
  const fs::path pipe = ollama.add("pipe/latest", {});
  fs::remove(pipe);
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  cache.write("models--org--broken/refs/main", "nonsense");
  cache.write("models--lonely", "");

  EXPECT_THAT(names(), ElementsAre("good:latest"));
  const std::map<std::string, std::string> reasons{
      {"gone", "ollama pull gone"}, {"short", "size"},        {"vague", "top_p"},
      {"tuned", "ADAPTER"},         {"listy", "JSON object"}, {"cloud", "no GGUF"},
      {"cut", "not valid JSON"},    {"odd", "not an Ollama"}, {"astray", "SHA-256"},
      {"pipe", "not a file"}};
  for (const auto& reason : reasons) {
    EXPECT_EQ(found(reason.first), "nothing");
    EXPECT_THAT([&] { hub::obtain_model(reason.first); }, fails_with(reason.second));
  }
}

TEST_F(Store, AShortNameIsTheCataloguesUnlessOllamaHasIt) {
  cache_file("models--Qwen--Qwen3-0.6B-GGUF", "Qwen3-0.6B-Q8_0.gguf");
  EXPECT_THAT(names(), ElementsAre("qwen3:0.6b"));
  EXPECT_EQ(found("Qwen/Qwen3-0.6B-GGUF"), "qwen3:0.6b");
  EXPECT_EQ(hub::locate_model("Qwen3:0.6B").filename(), "Qwen3-0.6B-Q8_0.gguf");
  ollama.add("qwen3/0.6b", {{"model", "weights"}});
  EXPECT_THAT(names(), UnorderedElementsAre("qwen3:0.6b", "Qwen/Qwen3-0.6B-GGUF:Q8_0"));
  EXPECT_EQ(hub::locate_model("qwen3:0.6b"), ollama.blob("weights"));
}

TEST(Catalogue, EveryNameAndFamilyLeadsToOneEntry) {
  for (const hub::CatalogueEntry& entry : hub::catalogue()) {
    EXPECT_EQ(hub::find_in_catalogue(entry.name), &entry);
    const std::string family(entry.name.substr(0, entry.name.find(':')));
    ASSERT_NE(hub::find_in_catalogue(family + ":latest"), nullptr) << family;
    EXPECT_EQ(hub::find_in_catalogue(family) == &entry, entry.is_latest) << entry.name;
    EXPECT_EQ(hub::parse_model_name(to_string(entry.hub_name())), entry.hub_name());
  }
}

TEST_F(Store, APullChecksFitBeforeItDownloads) {
  EXPECT_THAT([] { hub::pull_model("org/model", {}, {.memory_bytes = 1 << 20}); },
              fails_with("org/model needs", "1.0 MiB", "--force"));
  EXPECT_THAT(requests("resolve"), IsEmpty());
  EXPECT_FALSE(fs::exists(repository));
  hub::pull_model("org/model", {}, {.checks_fit = false, .memory_bytes = 1 << 20});
  EXPECT_THAT(names(), ElementsAre("org/model:Q4_K_M"));
}

TEST_F(Store, APullReportsProgressAndStopsWhenThatThrows) {
  const auto leave = [](std::string_view file, int64_t done, int64_t total) {
    fail("left at {} of {} of {}", done, total, file);
  };
  EXPECT_THAT([&] { hub::pull_model("org/model", leave); },
              fails_with("left at 4 of 4 of m-Q4_K_M.gguf"));
  EXPECT_THAT(names(), IsEmpty());
  EXPECT_EQ(hub::remove_stored_model("org/model"), 4);
  EXPECT_FALSE(fs::exists(repository));
}

TEST_F(Store, RemovalKeepsTheBlobsThatOthersUse) {
  quants["m-F16.gguf"] = "four";
  publish(quants);
  hub::pull_model("org/model:Q4_K_M");
  publish(quants, 'c');
  hub::pull_model("org/model:Q8_0");
  EXPECT_THAT([] { hub::remove_stored_model("org/model"); }, fails_with("several", ":Q8_0"));
  EXPECT_EQ(hub::remove_stored_model("org/model:Q4_K_M"), 0);
  EXPECT_EQ(read_bytes(hub::find_stored_model("org/model:F16")->path), "four");
  EXPECT_EQ(hub::remove_stored_model("org/model:F16"), 4);
  EXPECT_THAT([] { hub::remove_stored_model("org/model:F16"); }, fails_with("not in the cache"));
  EXPECT_EQ(hub::remove_stored_model("org/model"), 11);
  EXPECT_FALSE(fs::exists(repository));
}

TEST_F(Store, RemovalFreesWhatIsSharedOnceNoRepositoryUsesIt) {
  const fs::path content = "blobs/ee/" + std::string(64, 'e');
  const fs::path own = "models--org--model/blobs/" + blob_name(".gguf", "four");
  const fs::path other = "datasets--org--data/blobs/1";
  const auto share = [&](const fs::path& blob) {
    fs::remove(cache.write(blob, ""));
    fs::create_symlink("../.." / content, cache.path() / blob);
  };
  const auto pull_share_and_remove = [&] {
    hub::pull_model("org/model");
    share(own);
    return hub::remove_stored_model("org/model");
  };
  cache.write("blobs/.huggingface-shared-blobs", "1\n");
  cache.write(content, "four");
  EXPECT_EQ(pull_share_and_remove(), 0);  // without a list, anyone may use it
  cache.write(content.string() + ".refs", fmt::format("{}\n{}\n", own.string(), other.string()));
  share(other);
  EXPECT_EQ(pull_share_and_remove(), 0);
  EXPECT_EQ(read_bytes(cache.path() / other), "four");
  fs::remove(cache.path() / other);
  EXPECT_EQ(pull_share_and_remove(), 4);
  EXPECT_FALSE(fs::exists(cache.path() / content));
}

TEST_F(Store, RemovalSparesAnotherBranch) {
  const fs::path old = hub::pull_model("org/model").path;
  cache.write(repository / "refs/v1", std::string(40, 'a'));
  publish(quants, 'c');
  hub::pull_model("org/model");
  EXPECT_EQ(hub::remove_stored_model("org/model"), 0);
  EXPECT_THAT(names(), IsEmpty());
  EXPECT_EQ(read_bytes(old), "four");
}

}  // namespace
}  // namespace burro::testing
