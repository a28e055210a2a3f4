#include "hub/settings.hpp"

#include <list>

#include "support/errors.hpp"
#include "support/scoped_variable.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

class Environment : public ::testing::Test {
 protected:
  Environment() {
    for (const char* name :
         {"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME", "HF_TOKEN",
          "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_ENDPOINT", "HF_HUB_OFFLINE",
          "TRANSFORMERS_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT", "CURL_CA_BUNDLE", "SSL_CERT_FILE",
          "SSL_CERT_DIR", "HF_HUB_DISABLE_IMPLICIT_TOKEN"}) {
      cleared.emplace_back(name, std::nullopt);
    }
  }

  // Only for the names above, which are restored afterwards.
  static hub::Settings after_setting(const char* name, const char* value) {
    ::setenv(name, value, 1);
    return hub::Settings::from_environment();
  }

  TemporaryFolder home;
  ScopedVariable home_variable{"HOME", home.path().string()};
  std::list<ScopedVariable> cleared;
};

TEST_F(Environment, TheMostSpecificVariableNamesTheCache) {
  EXPECT_EQ(after_setting("HF_HOME", "").cache, home.path() / ".cache/huggingface/hub");
  EXPECT_EQ(after_setting("XDG_CACHE_HOME", "~/x").cache, home.path() / "x/huggingface/hub");
  EXPECT_EQ(after_setting("HF_HOME", "~/hf").cache, home.path() / "hf/hub");
  EXPECT_EQ(after_setting("HF_HUB_CACHE", "models").cache, "models");
}

TEST_F(Environment, PathsMayNameOtherVariables) {
  EXPECT_EQ(after_setting("HF_HOME", "$HOME/hf").cache, home.path() / "hf/hub");
  EXPECT_EQ(after_setting("HF_HUB_CACHE", "${HOME}/$HF_TOKEN/${/$").cache,
            home.path() / "$HF_TOKEN/${/$");
  home.write("secret", "hf_file");
  EXPECT_EQ(after_setting("HF_TOKEN_PATH", "$HOME/secret").token, "hf_file");
}

TEST_F(Environment, TheTokenComesFromItsVariableOrItsFile) {
  EXPECT_EQ(hub::Settings::from_environment().token, "");
  home.write("hf/token", "\uFEFF\r\nhf_file\r\n\r\n");
  EXPECT_EQ(after_setting("HF_HOME", "~/hf").token, "hf_file");
  EXPECT_EQ(after_setting("HF_TOKEN", " \n").token, "hf_file");
  EXPECT_EQ(after_setting("HF_TOKEN", " hf_variable\n").token, "hf_variable");
  EXPECT_THAT([] { after_setting("HF_TOKEN", "two\nlines"); }, fails_with("HF_TOKEN"));
  EXPECT_EQ(after_setting("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1").token, "");
}

TEST_F(Environment, OfflineHasSeveralSpellings) {
  EXPECT_TRUE(after_setting("HF_HUB_OFFLINE", "1").offline);
  EXPECT_TRUE(after_setting("HF_HUB_OFFLINE", "True").offline);
  EXPECT_FALSE(after_setting("HF_HUB_OFFLINE", "0").offline);
}

TEST_F(Environment, SetsUpTheConnection) {
  EXPECT_EQ(after_setting("SSL_CERT_FILE", "a.pem").certificate_file, "a.pem");
  EXPECT_EQ(after_setting("CURL_CA_BUNDLE", "b.pem").certificate_file, "b.pem");
  EXPECT_EQ(after_setting("SSL_CERT_DIR", "c").certificate_folder, "c");
  EXPECT_EQ(after_setting("HF_HUB_DOWNLOAD_TIMEOUT", "0").stall_timeout.count(), 30000);
  EXPECT_EQ(after_setting("HF_ENDPOINT", "https://a.example/hf/").endpoint, "https://a.example/hf");
  EXPECT_EQ(after_setting("HF_HUB_DOWNLOAD_TIMEOUT", "7").stall_timeout.count(), 7000);
  EXPECT_THAT([] { after_setting("HF_HUB_DOWNLOAD_TIMEOUT", "soon"); }, fails_with("TIMEOUT"));
  EXPECT_THAT([] { after_setting("HF_ENDPOINT", "a.example"); }, fails_with("HF_ENDPOINT"));
}

}  // namespace
}  // namespace burro::testing
