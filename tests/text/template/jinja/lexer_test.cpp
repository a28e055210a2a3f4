// The expected values are what jinja2 gives, as transformers sets it up.

#include <gtest/gtest.h>

#include "render.hpp"

namespace burro::jinja {
namespace {

TEST(JinjaLexer, Whitespace) {
  EXPECT_EQ(render("a\n  {% if true %}\n  b\n  {% endif %}\nc\n"), "a\n  b\nc");
  EXPECT_EQ(render("a \n {{- 1 -}} \n b {{ 2 }}\nc"), "a1b 2\nc");
  EXPECT_EQ(render("  {%+ if true +%}\na{% endif %}"), "  \na");
  EXPECT_EQ(render("  {# note #}\na  {#- note -#}  b {# c #}\nd"), "ab d");
  EXPECT_EQ(render("{{ 1 }}  {% if true %}a{% endif %}"), "1  a");
  EXPECT_EQ(render("{% if true %}\n\t{% if true %}a{% endif %}{% endif %}"), "a");
  EXPECT_EQ(render("a\u3000{%- if true -%}\u3000b{% endif %}"), "ab");
  EXPECT_EQ(render("{% raw %}\n{{ a }} {% if %}\n  {% endraw %}\nb"), "\n{{ a }} {% if %}\nb");
  EXPECT_EQ(render("a {%- raw -%} {# b #} {%- endraw -%} c"), "a{# b #}c");
  EXPECT_EQ(render("a\n\n"), "a\n");
  EXPECT_EQ(render("{ {{ {'a': {'b': 1}} }} }} %} {{ '}}' }}"), "{ {'a': {'b': 1}} }} %} }}");
  EXPECT_EQ(render("{{+ 1 }}{#-#} a"), "1 a");
}

TEST(JinjaLexer, Literals) {
  EXPECT_EQ(render(R"({{ 'a' "b" '\x41\u00e9\U0001F600\101\t\q\é\'' }})"), "abAé😀A\t\\q\\xe9'");
  EXPECT_EQ(render("{{ [1_000, 0x1F, 0o17, 0b11, 1e3, 1.5e-7, 1_0.2_5] }}"),
            "[1000, 31, 15, 3, 1000.0, 1.5e-07, 10.25]");
  EXPECT_EQ(render("{{ [[1, [2, 3]]].0.1.0 }}"), "2");
  EXPECT_EQ(render("{{ (), (1,), (1, 2), [1,], {'a': 1,} }}"), "((), (1,), (1, 2), [1], {'a': 1})");
  EXPECT_EQ(render("{% set größe = 1 %}{{ größe }} {{ True }} {{ none }}"), "1 True None");
}

}  // namespace
}  // namespace burro::jinja
