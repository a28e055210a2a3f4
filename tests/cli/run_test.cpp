#include <csignal>

#include "base/utf8.hpp"
#include "support/with_model.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Running : public WithModel {
 protected:
  Arguments run{"run", model, "-n", "24", "--ignore-eos", "--temp", "1", "--seed", "1"};
};

TEST_F(Running, TheSeedAloneDecidesTheAnswer) {
  const std::string answer = output_of(run + Arguments{"Hello", "-t", "1"});
  EXPECT_GE(answer.size(), 16);
  EXPECT_TRUE(utf8::is_valid(answer));
  EXPECT_EQ(run_burro(run + Arguments{"Hello", "-t", "3"}, {},
                      {.variables = {"HWLOC_SYNTHETIC=core:3 pu:1"}})
                .output,
            answer);
  EXPECT_NE(output_of(run + Arguments{"Hello", "--seed", "2"}), answer);
}

TEST_F(Running, EachFilterAtItsExtremeIsGreedy) {
  const std::string greedy = output_of(run + Arguments{"Hello", "--temp", "0"});
  EXPECT_NE(output_of(run + Arguments{"Hello"}), greedy);
  EXPECT_EQ(output_of(run + Arguments{"Hello", "--top-k", "1"}), greedy);
  EXPECT_EQ(output_of(run + Arguments{"Hello", "--top-p", "0"}), greedy);
  EXPECT_EQ(output_of(run + Arguments{"Hello", "--min-p", "1"}), greedy);
}

TEST_F(Running, FlagsLieOverTheModelsRecommendations) {
  checkpoint.settings.set("general.sampling.top_k", int64_t{7});
  checkpoint.settings.set("general.sampling.temp", 0.25);
  const Outcome outcome = run_burro({"run", save("advised.gguf"), "Hi", "-n", "1", "-v", "--temp",
                                     "0.5", "--repeat-penalty", "2", "--presence-penalty", "-0.5",
                                     "--frequency-penalty", "3", "--repeat-last-n", "9"});
  EXPECT_THAT(outcome.errors,
              HasSubstr("temperature 0.5, top-k 7, top-p 1, min-p 0, repeat penalty 2, presence "
                        "penalty -0.5, frequency penalty 3, penalty window 9"));
}

TEST_F(Running, TheTemplateFramesThePromptWithOneBos) {
  EXPECT_EQ(output_of(run + Arguments{"Hi", "--system", "Be brief"}),
            output_of(run + Arguments{"--raw", "system:Be brief;user:Hi;assistant:"}));
  const std::string bare = folder.write("bare.jinja", "{{ bos_token + messages[0].content }}");
  EXPECT_EQ(output_of(run + Arguments{"Hi", "--chat-template-file", bare}),
            output_of(run + Arguments{"Hi", "--raw"}));
}

TEST_F(Running, JoinsPipedInputOrAFileToThePrompt) {
  const std::string answer = output_of(run + Arguments{"text\n\nquestion"});
  EXPECT_EQ(output_of(run, "text\n\nquestion"), answer);
  EXPECT_EQ(output_of(run + Arguments{"question"}, "text\n"), answer);
  EXPECT_EQ(output_of(run + Arguments{"question", "-f", folder.write("text", "text")}), answer);
  EXPECT_THAT(run_burro(run), is_refusal(1, "empty"));
}

TEST_F(Running, WaitsForASlowPipelineAndSaysSo) {
  Program program(run + Arguments{"question"});
  program.await_message("waiting for standard input");
  program.type("text");
  program.close_input();
  EXPECT_EQ(program.wait().output, output_of(run + Arguments{"text\n\nquestion"}));
}

TEST_F(Running, DoesNotWaitForAPipelineToRefuseAModel) {
  EXPECT_THAT(Program({"run", path_of("absent.gguf"), "Hi"}).wait(), is_refusal(1, "absent.gguf"));
}

#ifdef __linux__
TEST_F(Running, LeavesOutAnInheritedPipeOnlyIfItIsIdle) {
  const Surroundings script{.in_script = true};
  const Outcome outcome = Program(run + Arguments{"Hi"}, script).wait();
  EXPECT_EQ(outcome.output, output_of(run + Arguments{"Hi"}));
  EXPECT_THAT(outcome.errors, HasSubstr("-f -"));
  EXPECT_EQ(run_burro(run + Arguments{"Hi"}, "text", script).output,
            output_of(run + Arguments{"text\n\nHi"}));
}
#endif

TEST_F(Running, DecodesAPipeAsItDoesAFile) {
  const std::string answer = output_of(run, "Hi");
  EXPECT_EQ(output_of(run, "\uFEFFHi"), answer);
  EXPECT_EQ(output_of(run, std::string("\xFF\xFEH\0i\0", 6)), answer);
  EXPECT_EQ(output_of(run, "Hi\r\nyou\r\n"), output_of(run, "Hi\nyou\n"));
}

TEST_F(Running, WarnsOfAPromptThatIsNotUtf8) {
  const std::string western = folder.write("western.txt", "Hi,\r\nJos\xE9");
  const Outcome outcome = run_burro(run + Arguments{"-f", western});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("western.txt, line 2: this is not UTF-8"));
  EXPECT_THAT(run_burro(run, std::string("H\0i\0", 4)).errors, HasSubstr("standard input, line 1"));
  EXPECT_EQ(run_burro(run, "Jos\u00E9").errors, "");
}

TEST_F(Running, BlamesATemplateThatGivesNoText) {
  const std::string empty = folder.write("empty.jinja", "");
  EXPECT_THAT(run_burro(run + Arguments{"Hi", "--chat-template-file", empty}),
              is_refusal(1, "template"));
}

TEST_F(Running, StopsBeforeAStopString) {
  const std::string answer = output_of(run + Arguments{"Hi", "-n", "200"});
  const size_t letter = answer.find_first_of("abcdefghijklmnopqrstuvwxyz");
  ASSERT_NE(letter, std::string::npos);
  const Arguments stops{"--stop", answer.substr(letter, 1), "--stop", "[never,seen]"};
  EXPECT_EQ(output_of(run + stops + Arguments{"Hi", "-n", "200"}), answer.substr(0, letter) + "\n");
}

TEST_F(Running, NeverShortensAPromptAndSaysWhenTheContextIsFull) {
  EXPECT_THAT(run_burro(run + Arguments{"--raw", "123456789", "-c", "8"}),
              is_refusal(1, "10 tokens", "8 tokens"));
  EXPECT_THAT(run_burro(run + Arguments{"Hi", "-c", std::to_string(context + 1)}),
              is_refusal(1, std::to_string(context)));
  const Outcome outcome = run_burro(run + Arguments{"--raw", "Hi", "-c", "8"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("cut off"));
}

TEST_F(Running, AModelWithoutATemplateContinuesTheTextAndSaysSo) {
  Metadata settings;
  for (const auto& [key, value] : checkpoint.settings.entries()) {
    if (key != "tokenizer.chat_template") {
      settings.set(key, value);
    }
  }
  checkpoint.settings = settings;
  run[1] = save("plain.gguf");
  const Outcome outcome = run_burro(run + Arguments{"Hi"});
  EXPECT_EQ(outcome.output, output_of(run + Arguments{"Hi", "--raw"}));
  EXPECT_THAT(outcome.errors, HasSubstr("no chat template"));
  EXPECT_THAT(run_burro(run + Arguments{"Hi", "--system", "s"}), is_refusal(1, "--system"));
}

TEST_F(Running, EscapesReachAPipeButNotATerminal) {
  const Arguments noise = run + Arguments{"Hi", "-n", "2000", "--temp", "100", "--top-k", "0"};
  ASSERT_THAT(output_of(noise), HasSubstr("\x1b"));
  EXPECT_THAT(Program(noise, {.on_terminal = true}).wait().output,
              AllOf(Not(HasSubstr("\x1b")), HasSubstr("\\x1b")));
}

TEST_F(Running, EndsQuietlyWhenItsReaderLeaves) {
  Program program(run + Arguments{"Hi"});
  program.close_output();
  program.close_input();
  const Outcome outcome = program.wait();
  EXPECT_EQ(outcome.status, ended_by(SIGPIPE));
  EXPECT_EQ(outcome.errors, "");
}

}  // namespace
}  // namespace burro::testing
