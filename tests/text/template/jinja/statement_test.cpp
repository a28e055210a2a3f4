// The expected values are what jinja2 gives, as transformers sets it up.

#include <gtest/gtest.h>

#include "render.hpp"

namespace burro::jinja {
namespace {

TEST(JinjaStatement, Loops) {
  EXPECT_EQ(render("{% for x in 'abc' %}{{ [loop.index, loop.index0, loop.revindex, "
                   "loop.revindex0, loop.first, loop.last, loop.length] }}{% endfor %}"),
            "[1, 0, 3, 2, True, False, 3][2, 1, 2, 1, False, False, 3][3, 2, 1, 0, False, "
            "True, 3]");
  EXPECT_EQ(render("{% for x in [1, 1, 2] %}{{ [loop.previtem, loop.nextitem, loop.cycle('a', "
                   "'b'), loop.changed(x)] }}{% endfor %}"),
            "[Undefined, 1, 'a', True][1, 2, 'b', False][1, Undefined, 'a', True]");
  EXPECT_EQ(render("{% for x in range(6) if x is odd %}"
                   "{{ x }}/{{ loop.length }}{{ '' if loop.last else ',' }}{% endfor %}"),
            "1/3,3/3,5/3");
  EXPECT_EQ(render("{% set ns = namespace(done=false) %}{% for x in range(5) if not ns.done %}"
                   "{{ x }}{% set ns.done = x == 2 %}{% endfor %}"),
            "012");
  EXPECT_EQ(render("{% for a, (b, c) in [[1, 'xy']] %}{{ a, b, c }}{% endfor %}"
                   "{% for k in {'p': 1, 'q': 2} %}{{ k }}{% endfor %}"),
            "(1, 'x', 'y')pq");
  EXPECT_EQ(render("{% for x in [] %}a{% else %}b{% endfor %}{% for x in [1] %}{% break %}"
                   "{% else %}c{% endfor %}"),
            "bc");
  EXPECT_EQ(render("{% for x in range(9) %}{% if x == 1 %}{% continue %}{% elif x == 3 %}"
                   "{% break %}{% endif %}{{ x }}{% endfor %}"),
            "02");
  EXPECT_EQ(render("{% for x in [1, 2] %}{% set y %}a{% break %}{% endset %}b{% endfor %}c"), "c");
  EXPECT_EQ(render("{% for x in [1, [2, [3]]] recursive %}"
                   "{{ loop(x) if x is iterable else x ~ '@' ~ loop.depth }};{% endfor %}"),
            "1@1;2@2;3@3;;;");
  EXPECT_EQ(render("{{ [range(3) | list, range(5, 0, -2) | list, range(2, 2) | list, range(1, 6, "
                   "2) | list] }}"),
            "[[0, 1, 2], [5, 3, 1], [], [1, 3, 5]]");
  EXPECT_TRUE(is_refused("{% for x in none %}{% endfor %}"));
  EXPECT_TRUE(is_refused("{% for a, b in [[1]] %}{% endfor %}"));
  EXPECT_TRUE(is_refused("{% break %}"));
}

TEST(JinjaStatement, Scopes) {
  EXPECT_EQ(render("{% set a = 1 %}{% for x in [1, 2] %}{{ a }}{% set a = a + x %}"
                   "{{ a }}{% endfor %}{{ a }}{{ x }}"),
            "12131");
  EXPECT_EQ(render("{% if true %}{% set a = 1 %}{% endif %}{{ a }}{% set b, c = 2, 3 %}"
                   "{{ b }}{{ c }}"),
            "123");
  EXPECT_EQ(render("{% set ns = namespace({'n': 0}) %}{% for x in [1, 2] %}"
                   "{% set ns.n = ns.n + x %}{% endfor %}{{ ns.n }}{{ ns['n'] }}{{ ns.m }}"),
            "33");
  EXPECT_EQ(render("{% set a = 1 %}{% with a = 2, b = a %}{{ a }}{{ b }}{% endwith %}"
                   "{{ a }}{{ b }}"),
            "211");
  EXPECT_EQ(render("{% for x in [1] %}[{{ range }}]{% endfor %}{% set range = 1 %}"), "[]");
  EXPECT_EQ(render("{% for x in [1] %}{{ range(1) | list }}{% endfor %}{% if false %}"
                   "{% set range = 1 %}{% endif %}"),
            "[0]");
  EXPECT_EQ(render("{% set a | upper | replace('B', '-') %}ab{% set b = 1 %}{% endset %}"
                   "{{ a }}{{ b }}"),
            "A-");
  EXPECT_EQ(render("{% filter upper | trim %} a{{ 1 }} {% endfilter %}"), "A1");
  EXPECT_EQ(render("{% generation %}a{% set b = 1 %}{% endgeneration %}{{ b }}"), "a");
  EXPECT_TRUE(is_refused("{% set d = {} %}{% set d.a = 1 %}"));
  EXPECT_TRUE(is_refused("{{ namespace(_a=1) }}"));
}

TEST(JinjaStatement, Macros) {
  EXPECT_EQ(render("{% macro m(a, b=a ~ '!', c=3) %}{{ [a, b, c] }}{% endmacro %}"
                   "{{ m(1) }}{{ m(c=0, a=2) }}{{ m() }}"),
            "[1, '1!', 3][2, '2!', 0][Undefined, '!', 3]");
  EXPECT_EQ(render("{% macro m(a) %}{{ [a, varargs, kwargs] }}{% endmacro %}"
                   "{{ m(1, 2, b=3) }}{{ m(*[4, 5], **{'c': 6}) }}"),
            "[1, (2,), {'b': 3}][4, (5,), {'c': 6}]");
  EXPECT_EQ(render("{% macro f(n) %}{{ 1 if n < 2 else n * f(n - 1) | int }}{% endmacro %}"
                   "{{ f(10) }}"),
            "3628800");
  EXPECT_EQ(render("{% macro m() %}{{ a }}{{ x }}{% set a = 0 %}{% endmacro %}{% set a = 1 %}"
                   "{% for x in [2] %}{{ m() }}{% endfor %}{{ a }}"),
            "11");
  EXPECT_EQ(render("{% macro m(a) %}<{{ caller(a + 1) }}>{% endmacro %}{% set y = 5 %}"
                   "{% call(x) m(1) %}{{ x }}{{ y }}{% endcall %}"),
            "<25>");
  EXPECT_EQ(render("{% set comma = joiner() %}{{ comma() }}a{{ comma() }}b {{ dict([('a', 1)], "
                   "b=2) }}"),
            "a, b {'a': 1, 'b': 2}");
  EXPECT_TRUE(is_refused("{% macro m(a) %}{% endmacro %}{{ m(1, 2) }}"));
  EXPECT_TRUE(is_refused("{% macro m(a) %}{% endmacro %}{{ m(b=2) }}"));
}

}  // namespace
}  // namespace burro::jinja
