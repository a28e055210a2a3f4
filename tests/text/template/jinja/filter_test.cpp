// The expected values are what jinja2 gives, as transformers sets it up.

#include <gtest/gtest.h>

#include "render.hpp"

namespace burro::jinja {
namespace {

TEST(JinjaFilter, Text) {
  EXPECT_EQ(render(R"x({{ ['straße ﬁn' | upper, 'İ ΟΔΟΣ Σ' | lower, 'ǆaB c' | capitalize, )x"
                   R"x("it's a-b (cD)" | title] }})x"),
            R"x(['STRASSE FIN', 'i̇ οδος σ', 'ǅab c', "It's A-B (Cd)"])x");
  EXPECT_EQ(render(R"({{ ['\u3000 a \n' | trim, 'xéaéx' | trim('éx'), 'aaa' | replace('a', 1, 2), )"
                   R"('éb' | replace('', '-'), none | string] }})"),
            "['a', 'a', '11a', '-é-b-', 'None']");
  EXPECT_EQ(render(R"({{ ['a\n\nb\r\nc\n' | indent(2), 'a\n\nb' | indent('>', true, true), )"
                   R"('é' | center(4), 'a b_c, d' | wordcount] }})"),
            R"(['a\n\n  b\n  c\n', '>a\n>\n>b', ' é  ', 3])");
  EXPECT_EQ(render("{{ ['one two three four' | truncate(9, leeway=0), "
                   "'one two three' | truncate(9, true, '…', 0), 'short' | truncate(4)] }}"),
            "['one...', 'one two …', 'short']");
  EXPECT_EQ(render(R"({{ '<a>' | safe + '<"&\'>' }} {{ '<' + '>' | safe }} {{ '<' | safe ~ '>' }} )"
                   R"({{ '<' | e | e }} {{ '<' | e | forceescape }})"),
            "<a>&lt;&#34;&amp;&#39;&gt; &lt;> <> &lt; &amp;lt;");
  EXPECT_EQ(render("{{ '%s: %05.1f %-4d| %x %r %%' | format('a', 2.25, 7, 255, 'b') }} "
                   "{{ '%(a)s' % {'a': 1} }} {{ '%3s%+.2e' % ([], 12345.678) }}"),
            "a: 002.2 7   | ff 'b' % 1  []+1.23e+04");
  EXPECT_TRUE(is_refused("{{ '%s %s' % 1 }}"));
  EXPECT_TRUE(is_refused("{{ '%d' % 'a' }}"));
}

TEST(JinjaFilter, Numbers) {
  EXPECT_EQ(render("{{ ['12' | int, ' -1_0 ' | int, '3.9' | int, 'x' | int(7), "
                   "'ff' | int(base=16), -3.9 | int, none | int, true | int] }}"),
            "[12, -10, 3, 7, 255, -3, 0, 1]");
  EXPECT_EQ(render("{{ ['1.5' | float, 'x' | float, 2 | float, '1e999' | float, -1.5 | abs, "
                   "true | abs] }}"),
            "[1.5, 0.0, 2.0, inf, 1.5, 1]");
  EXPECT_EQ(render("{{ [2.5 | round, 2.675 | round(2), 1234 | round(-2), 2.1 | round(0, 'ceil'), "
                   "2.19 | round(1, 'floor'), 3 | round] }}"),
            "[2.0, 2.67, 1200, 3.0, 2.1, 3]");
  EXPECT_EQ(render("{{ [missing | default(1), none | default(1), '' | default(1, true), "
                   "missing | d] }}"),
            "[1, None, 1, '']");
}

TEST(JinjaFilter, Sequences) {
  EXPECT_EQ(render("{{ [[3, 1] | first, 'ab' | last, [] | first, 'éa' | reverse, [1, "
                   "2] | reverse | list, {'a': 1} | list] }}"),
            "[3, 'b', Undefined, 'aé', [2, 1], ['a']]");
  EXPECT_EQ(render("{{ [['b', 'A', 'a'] | sort, ['b', 'C'] | sort(true, true), [1, 3] | max, "
                   "['a', 'B'] | min, [1, 2.5] | sum, [] | max] }}"),
            "[['A', 'a', 'b'], ['b', 'C'], 3, 'a', 3.5, Undefined]");
  EXPECT_EQ(render("{% set l = [{'a': {'b': 2}, 'c': 1}, {'a': {'b': 1}, 'c': 1}] %}"
                   "{{ l | sort(attribute='c,a.b') | join('-', 'a.b') }} {{ l | sum('c', 5) }}"),
            "1-2 7");
  EXPECT_EQ(render("{{ {'b': 1, 'A': 2} | dictsort }} "
                   "{{ {'b': 1, 'A': 2} | dictsort(by='value', reverse=true) }} "
                   "{{ {'a': 1} | items | list }}"),
            "[('A', 2), ('b', 1)] [('A', 2), ('b', 1)] [('a', 1)]");
  EXPECT_EQ(render("{{ ['a', 'A', 1, 1.0] | unique | list }} {{ range(5) | batch(2, 0) | list }} "
                   "{{ [1, none] | join }}"),
            "['a', 1] [[0, 1], [2, 3], [4, 0]] 1None");
  EXPECT_EQ(
      render("{{ [{'a': 1}, {}] | map(attribute='a', default=0) | list }} "
             "{{ ['a'] | map('replace', 'a', 'b') | list }} {{ none | map('upper') | list }}"),
      "[1, 0] ['b'] []");
  EXPECT_EQ(render("{{ [0, 1, 2, 3] | select | list }} {{ [1, 2, 3] | reject('>', 1) | list }} "
                   "{{ [{'a': 1}, {}] | rejectattr('a', 'defined') | list }}"),
            "[1, 2, 3] [1] [{}]");
  EXPECT_EQ(render("{% set g = [1, 2, 3] | select %}"
                   "{{ g | first }} {{ g | list }} {{ g | list }} {{ 'true' if g }} {{ g[0] }} "
                   "{{ g is sequence }}"),
            "1 [2, 3] [] true  False");
  EXPECT_TRUE(is_refused("{{ [1] | select | length }}"));
  EXPECT_TRUE(is_refused("{{ [1] | select | last }}"));
  EXPECT_TRUE(is_refused("{{ [1, 'a'] | sort }}"));
  EXPECT_TRUE(is_refused("{{ 1 | length }}"));
}

TEST(JinjaFilter, Json) {
  EXPECT_EQ(render(R"({{ {'a': [1, 2.0, none, true], 'é<': '"\\\n\x01\x7f😀', 1: (), none: {}} )"
                   R"(| tojson }})"),
            "{\"a\": [1, 2.0, null, true], \"é<\": \"\\\"\\\\\\n\\u0001\177😀\", \"1\": [], "
            "\"null\": {}}");
  EXPECT_EQ(render("{{ {'b': [1, {'c': []}], 'a': {}} | tojson(indent=2) }} "
                   "{{ [1] | tojson(indent=0) }}"),
            "{\n  \"b\": [\n    1,\n    {\n      \"c\": []\n    }\n  ],\n  \"a\": {}\n} [\n1\n]");
  EXPECT_EQ(render(R"({{ {'b': 'é😀\x7f', 'a': [1, 2]} | tojson(ensure_ascii=true, sort_keys=true, )"
                   R"(separators=(',', ':')) }})"),
            R"({"a":[1,2],"b":"\u00e9\ud83d\ude00\u007f"})");
  EXPECT_EQ(render("{{ ['inf' | float, '-inf' | float, 'nan' | float] | tojson }} "
                   "{{ 'é' | tojson(2) }}"),
            R"([Infinity, -Infinity, NaN] "\u00e9")");
  EXPECT_TRUE(is_refused("{{ range(2) | tojson }}"));
  EXPECT_TRUE(is_refused("{{ 1 | tojson(width=2) }}"));
}

TEST(JinjaFilter, Tests) {
  EXPECT_EQ(render("{{ [true is number, true is integer, 1 is boolean, 1.0 is float, 1 is true, "
                   "false is false, {} is sequence, 1 is iterable, {} is mapping] }}"),
            "[True, False, False, True, False, True, True, False, True]");
  EXPECT_EQ(render("{{ [4 is even, 9 is divisibleby 3, 1 is not in [2], 'a1' is lower, "
                   "'aB' is upper, 1 is sameas true, none is sameas none, 2 is ge(2)] }}"),
            "[True, True, True, True, False, False, True, True]");
  EXPECT_EQ(render("{{ ['trim' is filter, 'nope' is test, range is callable, "
                   "'a' | safe is escaped, {}.items() is sequence] }}"),
            "[True, False, True, True, False]");
  EXPECT_EQ(render("{% if false %}{{ 1 | nope }}{% endif %}a"), "a");
  EXPECT_TRUE(is_refused("{% for x in [] %}{{ 1 | nope }}{% endfor %}"));
}

}  // namespace
}  // namespace burro::jinja
