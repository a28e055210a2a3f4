#include <csignal>
#include <thread>

#include "base/stopwatch.hpp"
#include "fixture.hpp"
#include "support/sensor_tree.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;

// bench/power.py times the decisions. Here they only have to come.
bool comes_true(const std::function<bool()>& condition) {
  constexpr double patience_seconds = 20;
  for (const Stopwatch waited; waited.seconds() < patience_seconds;) {
    if (condition()) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return false;
}

class Power : public WithServer {
 protected:
  void start_with(const Arguments& flags = {}) {
    start(Arguments{model, "--sysfs-root", tree.root(), "--cache-memory", "0"} + flags);
  }

  Json answer(const std::string& prompt = std::string(300, 'x')) {
    const Json request{
        {"prompt", prompt}, {"max_tokens", 40}, {"seed", 1}, {"logprobs", 1}, {"ignore_eos", true}};
    return post("/v1/completions", request).json()["choices"];
  }

  bool reason_becomes(const std::string& reason) {
    return comes_true([&] { return get("/power").json()["reason"] == reason; });
  }

  bool limit_becomes(const std::string& kilohertz) {
    return comes_true([&] { return tree.get(SensorTree::limit) == kilohertz; });
  }

  SensorTree tree;
};

TEST_F(Power, FollowsTheSensorsAndNeverChangesTheAnswer) {
  start_with();
  const Json expected = answer();
  ASSERT_EQ(expected.size(), 1);
  const std::vector<std::array<std::string, 3>> changes{
      {SensorTree::plug, "0", "on battery"},
      {SensorTree::heat, "97000", "on battery, too hot"},
      {SensorTree::plug, "1", "too hot"},
      {SensorTree::heat, "\xFF\x01", "nothing holds it back"}};
  for (const auto& [file, value, reason] : changes) {
    tree.set(file, value);
    EXPECT_TRUE(reason_becomes(reason)) << reason;
    EXPECT_EQ(answer(), expected) << reason;
  }
}

TEST_F(Power, ChangesWhileServing) {
  start_with({"--power", "balanced"});
  const Json expected = answer();
  const Json changed = post("/power", {{"mode", "saver"}, {"max_tps", 500}}).json();
  EXPECT_EQ(changed["decision"]["mode"], "saver");
  EXPECT_EQ(changed["decision"]["speculation"], "none");
  EXPECT_EQ(answer(), expected);
  const std::string metrics = get("/metrics").body;
  EXPECT_THAT(metrics, HasSubstr(R"(burro_power_info{mode="saver",reason="as requested, at a)"));
  EXPECT_THAT(metrics, HasSubstr("burro_temperature_celsius{index=\"0\",sensor=\"acpitz\"} 45\n"));
  EXPECT_EQ(post("/power", {{"max_tps", nullptr}}).json()["reason"], "as requested");

  tree.remove("sys/class/thermal");
  for (const Json& bad : {Json{{"mode", "turbo"}}, Json{{"max_tps", 0}}, Json{{"modes", "auto"}},
                          Json{{"mode", "auto"}, {"max_temp", 70}}}) {
    EXPECT_EQ(post("/power", bad).status, 400) << bad;
  }
  EXPECT_EQ(get("/status").json()["power"]["settings"]["mode"], "saver");
}

TEST_F(Power, RestoresTheFrequencyAfterAnExitAndAfterAKill) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    start_with({"--power", "saver", "--cpufreq"});
    answer();
    ASSERT_TRUE(limit_becomes("2400000"));
    program->send(signal);
    program->wait();
    EXPECT_EQ(tree.get(SensorTree::limit), "3900000");
    EXPECT_EQ(tree.get(SensorTree::preference), "balance_performance");
  }
}

TEST_F(Power, LeavesTheFrequencyAloneUnlessAsked) {
  start_with({"--power", "saver"});
  answer();
  EXPECT_EQ(get("/power").json()["decision"]["speed"], 0.6);
  EXPECT_EQ(tree.get(SensorTree::limit), "3900000");
}

TEST_F(Power, IsShownByWatch) {
  start_with({"--power", "saver"});
  Program watch({"info", "--watch", "--host", "127.0.0.1", "--port", std::to_string(port())});
  watch.read_until("saver (as requested)");
  tree.set(SensorTree::heat, "61000");
  EXPECT_THAT(watch.read_until("61 °C (acpitz; limit 85 °C)"), HasSubstr("mains, 80% charged"));
}

TEST_F(Power, TheCacheFallsBackForALongTextOnlyIfAllowed) {
  const Arguments small{"--memory", "4M"};
  start_with(small);
  const int64_t context_in_f16 = get("/status").json()["models"][0]["context"];
  const std::string prompt(context_in_f16 + 100, 'x');
  EXPECT_EQ(post("/v1/completions", {{"prompt", prompt}}).status, 400);

  start_with(small + Arguments{"--cache-type", "q8"});
  const Json expected = answer(prompt);
  start_with(small + Arguments{"--cache-fallback", "q4"});
  answer();
  EXPECT_EQ(answer(prompt), expected);
  program->await_message("with a cache of f16, so it falls back to q8");
  const int64_t context_in_q8 = get("/status").json()["models"][0]["context"];
  EXPECT_EQ(answer(std::string(context_in_q8 + 100, 'x')).size(), 1);
  program->await_message("so it falls back to q4");
}

TEST_F(Power, ABackgroundRequestMakesWay) {
  start_with({"--parallel", "1"});
  for (const bool by_header : {true, false}) {
    const Json endless{{"prompt", "a"},
                       {"max_tokens", 30000},
                       {"ignore_eos", true},
                       {"stream", true},
                       {"service_tier", by_header ? "auto" : "flex"}};
    Client background(port());
    background.send_request("POST", "/v1/completions", endless.dump(),
                            {{"Priority", by_header ? "u=7, i" : "u=3"}});
    background.await("data: ");
    EXPECT_EQ(answer().size(), 1);
    EXPECT_LT(get("/status").json()["tokens"]["generated"], 30000);
  }
}

}  // namespace
}  // namespace burro::testing
