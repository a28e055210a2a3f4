#include <gtest/gtest.h>

#include <random>

#include "base/utf8.hpp"
#include "render.hpp"
#include "support/errors.hpp"

namespace burro::jinja {
namespace {

template <class... Parts>
void expect_error(const std::string& source, const Parts&... parts) {
  EXPECT_THAT([&] { render(source); }, testing::fails_with(parts...)) << source.substr(0, 200);
}

std::string repeated(std::string_view piece, int count) {
  std::string text;
  for (int round = 0; round < count; ++round) {
    text += piece;
  }
  return text;
}

// Sets `ns.x` to `first`, and then `count` times to `next`.
std::string iterated(std::string_view first, std::string_view next, int count) {
  return fmt::format(
      "{{% set ns = namespace(x={}) %}}"
      "{{% for i in range({}) %}}{{% set ns.x = {} %}}{{% endfor %}}",
      first, count, next);
}

TEST(JinjaErrors, SyntaxErrorsNameOriginAndLine) {
  expect_error("a\n\n{{ 1 + }}", "test.jinja, line 3: expected an expression, not '}}'");
  expect_error("a\r\n{% if x %}\r\nb\r\nc", "line 2: this block has no endif");
  expect_error("{% for x in y %}\n{% endif %}", "line 2: the tag 'endif'");
  expect_error("{% include 'other' %}", "line 1: the tag 'include'");
  expect_error("{# a\n#}\n{{ 'b }}", "line 3: this string has no closing quote");
  expect_error("\n{# a", "line 2: this comment has no end");
  expect_error("{{ a", "expected '}}', but the template ends");
  expect_error("{{ a § b }}", "unexpected character '§'");
  expect_error("\n{{ a | wordwrap }}", "line 2: there is no filter or test named 'wordwrap'");
  expect_error("\xFF", "test.jinja is not valid UTF-8");
}

TEST(JinjaErrors, RunTimeErrorsNameTheLineAtFault) {
  expect_error("{% macro m() %}\n{{ a.b }}\n{% endmacro %}\n{{ m() }}", "line 2: 'a' is undefined");
  expect_error("{% macro m() %}\n{{ 1 }}\n{% endmacro %}\n{{ m() + 1 }}",
               "line 4: cannot compute str + int");
  expect_error("\n{{ raise_exception('No\nway') }}", "test.jinja, line 2: No way");
  expect_error("{{ [].append(1) }}", "no method 'append'");
}

TEST(JinjaErrors, IntegersDoNotWrapAround) {
  expect_error("{{ 9223372036854775807 + 1 }}", "64 bits");
  expect_error("{{ (-9223372036854775807 - 1) // -1 }}", "64 bits");
  expect_error("{{ 9 ** 9999999999 }}", "64 bits");
  expect_error("{{ 99999999999999999999 }}", "64 bits");
}

TEST(JinjaLimits, NestingOfTheSource) {
  constexpr int count = 20'000;
  expect_error("{{ " + repeated("(", count), "nests deeper");
  expect_error("{{ " + repeated("-", count) + "1 }}", "nests deeper");
  expect_error("{{ " + repeated("not ", count), "nests deeper");
  expect_error("{{ " + repeated("1 if 1 else ", count), "nests deeper");
  expect_error(repeated("{% if 1 %}", count), "nests deeper");
  expect_error("{% set " + repeated("(", count), "nests deeper");
  expect_error("{{ 1" + repeated(" + 1", count) + " }}", "links");
  expect_error("{{ a" + repeated(" | c", count) + " }}", "links");
  expect_error(std::string(max_source_bytes + 1, 'a'), "larger than the limit");
}

TEST(JinjaLimits, Recursion) {
  expect_error("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "recursion");
  expect_error("{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", "recursion");
  expect_error("{% macro m(a=m()) %}{% endmacro %}{{ m() }}", "recursion");
  expect_error("{% set ns = namespace() %}{% set ns.me = ns %}{{ ns }}", "recursion");
  EXPECT_EQ(render("{% macro m(n) %}{% if n %}{{ m(n - 1) }}{% else %}end{% endif %}{% endmacro %}"
                   "{{ m(200) }}"),
            "end");
}

TEST(JinjaLimits, NestingOfValues) {
  expect_error(iterated("[]", "[ns.x]", 100'000), "nest deeper");
  expect_error(iterated("[]", "[] + [ns.x.copy]", 100'000), "nest deeper");
  expect_error(iterated("1", "joiner(ns.x)", 100'000), "nest deeper");
  EXPECT_EQ(render(iterated("1", "namespace(next=ns.x)", 100'000) + "freed"), "freed");
}

TEST(JinjaLimits, Sizes) {
  expect_error("{{ 'a' * 9999999999999 }}", "larger than the limit");
  expect_error("{{ 'a'.center(9999999999999) }}", "larger than the limit");
  expect_error("{{ '%9999999999999999999999d' % 1 }}", "larger than the limit");
  expect_error("{{ '%.9999999999d' % 1 }}", "precision");
  expect_error(iterated("'a'", "ns.x + ns.x", 99), "larger than the limit");
  expect_error("{% set a = 'a' * 99999 %}{% for i in range(9999) %}{{ a }}{% endfor %}", "output");
  expect_error("{{ [1] * 9999999999999 }}", "longer than the limit");
  expect_error("{{ range(9999999999999) }}", "longer than the limit");
  expect_error("{{ dict(*range(99999)) }}", "more arguments");
}

TEST(JinjaLimits, Memory) {
  expect_error("{% set a = 'a' * 9999999 %}" + iterated("[]", "ns.x + [a ~ i]", 999), "memory");
}

TEST(JinjaLimits, Steps) {
  expect_error(repeated("{% for i in range(99999) %}", 3) + repeated("{% endfor %}", 3), "steps");
  expect_error(iterated("[]", "[ns.x, ns.x]", 99) + "{{ ns.x == ns.x }}", "steps");
  expect_error("{% set a = 'a' * 9999999 %}" + iterated("1", "'b' in a", 99'999), "steps");
}

TEST(JinjaLimits, ValuesMayOutliveTheirBlocks) {
  const std::string start = "{% set ns = namespace() %}{% for x in [1, 2] if x recursive %}";
  expect_error(start + "{% macro m() %}{% endmacro %}{% set ns.m = m %}{% endfor %}{{ ns.m() }}",
               "outside the block");
  expect_error(start + "{% set ns.l = loop %}{% break %}{% endfor %}{{ ns.l.last }}{{ ns.l([]) }}",
               "recursive");
}

TEST(JinjaLimits, DamagedTemplatesRenderOrFailCleanly) {
  const std::string intact =
      "{#c#}{% macro m(a, b=[1.5e3, 'é\\u00e9']) -%}{{ b[::-1] | tojson(indent=1) ~ a }}"
      "{% endmacro %}{% raw %}{{{% endraw %}{% for k, v in {'a': (1,)}.items() if k is string %}"
      "{{ '{:>3}%s'.format(k) % m(*v) if loop.last }}{% set x | trim %} {% endset %}{% endfor %}";
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string source = intact;
    source.replace(random() % source.size(), random() % 4, intact, random() % intact.size(), 2);
    refused += is_refused(utf8::repaired(source)) ? 1 : 0;
  }
  EXPECT_FALSE(is_refused(intact));
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace burro::jinja
