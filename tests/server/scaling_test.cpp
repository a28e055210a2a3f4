#include <csignal>
#include <filesystem>
#include <future>
#include <sstream>

#include "base/hash.hpp"
#include "base/text_file.hpp"
#include "fixture.hpp"
#include "support/byte_vocabulary.hpp"
#include "support/tiny_model.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;

// The ranks talk through shared memory, and with mpirun on loopback. Open MPI 4 and 5 both take
// this.
Surroundings under_mpirun(int ranks) {
  return {.variables = {"PATH=/usr/bin:/bin", "HOME=/tmp", "PMIX_MCA_ptl_base_if_include=lo"},
          .launcher = {"/usr/bin/mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to",
                       "none", "--mca", "btl", "self,vader", "--mca", "pml", "ob1", "--mca",
                       "plm_rsh_agent", "/bin/false", "-n", std::to_string(ranks)}};
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& thread :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", parent))) {
    std::istringstream list(read_text(thread.path() / "children"));
    children.insert(children.end(), std::istream_iterator<pid_t>(list), {});
  }
  std::ranges::sort(children);
  return children;
}

class Scaling : public WithServer {
 protected:
  Scaling() {
    checkpoint = tiny_llama({.vocabulary = byte_vocabulary::size, .layers = 4, .experts = 4});
    byte_vocabulary::add_to(checkpoint.settings);
    model = save("model.gguf");
  }

  // Prompts that share their starts, so that pages are copied.
  std::vector<Json> answer_many() {
    std::vector<std::future<Json>> pending;
    pending.reserve(6);
    for (int index = 0; index < 6; ++index) {
      const Json request{{"prompt", std::string(90 + 30 * index, 'x') + std::to_string(index)},
                         {"max_tokens", 20},
                         {"seed", index},
                         {"n", 2},
                         {"logprobs", 1},
                         {"ignore_eos", true}};
      pending.push_back(std::async(std::launch::async, [=, this] {
        return post("/v1/completions", request).json().at("choices");
      }));
    }
    std::vector<Json> answers;
    answers.reserve(pending.size());
    for (std::future<Json>& answer : pending) {
      answers.push_back(answer.get());
    }
    return answers;
  }

  std::string logits(const Arguments& flags, const Surroundings& surroundings = {}) const {
    std::string tokens = "1";
    for (int token = 2; token < 130; ++token) {
      tokens += fmt::format(",{}", token);
    }
    const Outcome outcome =
        run_burro(Arguments{"logits", model, "--tokens", tokens, "-o", path_of("out.npy")} + flags,
                  "", surroundings);
    EXPECT_EQ(outcome.status, 0) << outcome;
    const MappedFile file(path_of("out.npy"));
    return Hash().then(file.bytes()).hex();
  }
};

TEST_F(Scaling, APipelineGivesTheBitsOfOneProcess) {
  const std::string expected = logits({});
  for (const int ranks : {1, 2, 3}) {
    EXPECT_EQ(logits({"--pipeline"}, under_mpirun(ranks)), expected) << ranks;
  }
}

TEST_F(Scaling, APipelineServesManyRequestsAsOneProcessDoes) {
  start({model});
  const std::vector<Json> expected = answer_many();
  start_in(under_mpirun(3), {model, "--pipeline"});
  EXPECT_EQ(answer_many(), expected);
  EXPECT_EQ(answer_many(), expected);
  ::kill(children_of(program->process()).front(), SIGTERM);
  EXPECT_EQ(program->wait().status, 0);
}

TEST_F(Scaling, RanksWithDifferentModelsRefuse) {
  save("rank0.gguf");
  checkpoint.tensors.at("blk.2.attn_q.weight") = random_weight("another", {64, 64});
  save("rank1.gguf");
  // A shell adds the rank's file, since mpirun 5.0.7 crashes on a command for each rank.
  Surroundings ranks = under_mpirun(2);
  ranks.launcher =
      ranks.launcher +
      Arguments{"/bin/sh", "-c", R"(exec "$@" "$0$OMPI_COMM_WORLD_RANK.gguf")", path_of("rank")};
  const Arguments bench{"bench", "--pipeline", "-p", "4", "-n", "0"};
  const Outcome outcome = run_burro(bench, "", ranks);
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("rank 1 has a different model"));
  EXPECT_THAT(run_burro(bench + Arguments{model}), is_refusal(1, "mpirun"));
}

TEST_F(Scaling, AFrozenRankEndsItsRequestsWithAnError) {
  start_in(under_mpirun(2), {model, "--pipeline"});
  const std::vector<pid_t> ranks = children_of(program->process());
  ASSERT_EQ(ranks.size(), 2);
  ::kill(ranks.back(), SIGSTOP);
  const Response response = post("/v1/completions", {{"prompt", "a"}});
  EXPECT_EQ(response.status, 503);
  EXPECT_THAT(response.body, HasSubstr("rank 1 of the pipeline has not answered"));
  ::kill(ranks.back(), SIGKILL);
  EXPECT_NE(program->wait().status, 0);
}

TEST_F(Scaling, AKilledRankEndsAStreamWithAnError) {
  start_in(under_mpirun(2), {model, "--pipeline"});
  Client client(port());
  client.send_request("POST", "/v1/completions",
                      R"({"prompt": "a", "max_tokens": -1, "ignore_eos": true, "stream": true})");
  client.await("data: ");
  ::kill(children_of(program->process()).back(), SIGKILL);
  EXPECT_EQ(client.read_response().events().back()["error"]["type"], "server_error");
  EXPECT_NE(program->wait().status, 0);
}

TEST_F(Scaling, ASoftwareDeviceRunsOnlyWhenItIsNamed) {
  const Arguments run{"run", model, "--raw", "a", "-n", "5", "--temp", "0", "-v"};
  const Surroundings only_software{
      .variables = {"CUDA_VISIBLE_DEVICES=", "VK_LOADER_DRIVERS_SELECT=lvp*"}};
  const Outcome pasted = run_burro(run + Arguments{"-ngl", "99"}, "", only_software);
  EXPECT_THAT(pasted.errors, HasSubstr("no GPU was found"));
  const Outcome named =
      run_burro(run + Arguments{"--device", "vulkan", "-ngl", "3"}, "", only_software);
  EXPECT_THAT(named.errors, HasSubstr("3 of 5 layers are on llvmpipe"));
  EXPECT_EQ(named.output, pasted.output);
  EXPECT_THAT(run_burro(run + Arguments{"--device", "cuda"}, "", only_software).errors,
              ::testing::ContainsRegex("burro: .*(CUDA|NVIDIA)"));
}

}  // namespace
}  // namespace burro::testing
