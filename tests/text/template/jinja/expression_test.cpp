// The expected values are what jinja2 gives, as transformers sets it up.

#include <gtest/gtest.h>

#include "render.hpp"

namespace burro::jinja {
namespace {

TEST(JinjaExpression, Printing) {
  EXPECT_EQ(render("{{ [1.0, 0.1, -0.0, 1e15, 1e16, 1e-4, 1e-5, 1.5e300, 1 / 3] }}"),
            "[1.0, 0.1, -0.0, 1000000000000000.0, 1e+16, 0.0001, 1e-05, 1.5e+300, "
            "0.3333333333333333]");
  EXPECT_EQ(render(R"({{ ["it's", 'a"b', "'\"", '\n\\', 'é\x00\x7f\xa0\u200d😀'] }})"),
            R"(["it's", 'a"b', '\'"', '\n\\', 'é\x00\x7f\xa0\u200d😀'])");
  EXPECT_EQ(render("{{ {'a': none, 1: [true, false], (1, 2): missing} }}"),
            "{'a': None, 1: [True, False], (1, 2): Undefined}");
  EXPECT_EQ(render("{{ {'a': 1}.items() }} {{ {'a': 1}.keys() }} {{ {'a': 1}.values() }}"),
            "dict_items([('a', 1)]) dict_keys(['a']) dict_values([1])");
  EXPECT_EQ(render("{{ namespace(a=1) }}"), "<Namespace {'a': 1}>");
}

TEST(JinjaExpression, Arithmetic) {
  EXPECT_EQ(render("{{ [7 // 2, -7 // 2, 7 // -2, 7 % -3, -7 % 3, 7 / 2, 7.5 // 2, -7.5 % 2, "
                   "1 // 0.1] }}"),
            "[3, -4, -4, -2, 2, 3.5, 3.0, 0.5, 9.0]");
  EXPECT_EQ(render("{{ [2 ** 10, 2 ** -1, 2 ** 3 ** 2, -2 ** 2, true + true, 1 + 2 * 3 - 4, "
                   "+1.5] }}"),
            "[1024, 0.5, 64, 4, 2, 3, 1.5]");
  EXPECT_EQ(render("{{ 'ab' * 3 }} {{ 2 * [1] }} {{ 'a' * -1 }} {{ (1,) + (2,) }} "
                   "{{ 1 ~ 2 * 3 ~ none ~ missing }}"),
            "ababab [1, 1]  (1, 2) 16None");
  EXPECT_EQ(render("{{ -3 | abs }} {{ 'a' + 'b' | upper }} {{ not 1 == 2 }}"), "3 aB True");
  EXPECT_EQ(render("{% set a = 'x' ~ 'y' %}{% set b = a ~ '1' %}{% set c = a ~ '2' %}"
                   "{{ [a, b, c, b ~ b] }}"),
            "['xy', 'xy1', 'xy2', 'xy1xy1']");
  EXPECT_EQ(render("{% set a = [0] + [1] %}{% set b = a + [2] %}{% set c = a + [3] %}"
                   "{{ [a, b, c, a + a, c + [c]] }}"),
            "[[0, 1], [0, 1, 2], [0, 1, 3], [0, 1, 0, 1], [0, 1, 3, [0, 1, 3]]]");
  EXPECT_TRUE(is_refused("{{ 'a' + 1 }}"));
  EXPECT_TRUE(is_refused("{{ 1 / 0 }}"));
  EXPECT_TRUE(is_refused("{{ [1] + (1,) }}"));
  EXPECT_TRUE(is_refused("{{ -'a' }}"));
}

TEST(JinjaExpression, Comparisons) {
  EXPECT_EQ(render("{{ [1 < 2 < 3, 3 > 2 > 2, 1 == 1.0 == true, 'a' < 'é', [1, 2] <= [1, 3], "
                   "[1] == (1,)] }}"),
            "[True, False, True, True, True, False]");
  EXPECT_EQ(render("{{ [{'a': 1, 'b': 2} == {'b': 2, 'a': 1}, none == missing, missing == other, "
                   "'1' != 1] }}"),
            "[True, False, True, True]");
  EXPECT_EQ(render("{{ ['b' in 'abc', 2 not in [1], 'a' in {'a': 1}, 1 in missing, '' in ''] }}"),
            "[True, True, True, False, True]");
  EXPECT_EQ(render("{{ [0 or 'a', 1 and [], none or none, 'a' if false, "
                   "1 if false else 2 if true else 3] }}"),
            "['a', [], None, Undefined, 2]");
  EXPECT_EQ(render("{% set d = {1: 'a', 2: 0, 3: 0, 4: 0, 5: 0, 6: 0, 7: 0, 8: 0, 9: 'z', "
                   "1.0: 'b'} %}{{ d[true] ~ d[9] ~ d | length }}"),
            "bz9");
  EXPECT_TRUE(is_refused("{{ 1 < 'a' }}"));
  EXPECT_TRUE(is_refused("{{ 1 in 'a' }}"));
  EXPECT_TRUE(is_refused("{{ 'a' in none }}"));
  EXPECT_TRUE(is_refused("{{ [1] in {} }}"));
}

TEST(JinjaExpression, SubscriptsAndSlices) {
  EXPECT_EQ(render("{% set s = 'añb😀c' %}{{ [s | length, s[1], s[-2], s[9], s[1:4], s[:-1], "
                   "s[::-1], s[::2], s[4:1]] }}"),
            "[5, 'ñ', '😀', Undefined, 'ñb😀', 'añb😀', 'c😀bña', 'abc', '']");
  EXPECT_EQ(render("{% set l = [0, 1, 2, 3] %}{{ [l[-1], l[-5], l[1:], l[-9:2], l[3:0:-2], "
                   "l[::-1], l[5:], l['a']] }}"),
            "[3, Undefined, [1, 2, 3], [0, 1], [3, 1], [3, 2, 1, 0], [], Undefined]");
  EXPECT_EQ(render("{% set d = {'items': 1, 'pop': 2, '_a': 3} %}"
                   "{{ [d['items'], d.items is callable, d['pop'], d.pop, d._a, "
                   "d['keys'] is defined] }}"),
            "[1, True, 2, Undefined, 3, True]");
  EXPECT_EQ(render("{{ [none.a, none[0], 'a'.title is defined, [].__class__, {}[[]]] }}"),
            "[Undefined, Undefined, True, Undefined, Undefined]");
  EXPECT_TRUE(is_refused("{% set n = none %}{{ n[1:] }}"));
  EXPECT_TRUE(is_refused("{{ [1][::0] }}"));
}

TEST(JinjaExpression, Undefined) {
  EXPECT_EQ(render("[{{ missing }}] {{ missing | length }} {{ missing | list }} {{ not missing }} "
                   "{{ missing | upper }}"),
            "[] 0 [] True ");
  EXPECT_EQ(render("{{ [missing is iterable, missing is sequence, missing is none, "
                   "missing is string] }}"),
            "[True, True, False, False]");
  EXPECT_TRUE(is_refused("{{ missing.a }}"));
  EXPECT_TRUE(is_refused("{{ missing[0] }}"));
  EXPECT_TRUE(is_refused("{{ missing + 'a' }}"));
  EXPECT_TRUE(is_refused("{{ missing() }}"));
  EXPECT_TRUE(is_refused("{{ missing | int }}"));
  EXPECT_TRUE(is_refused("{{ missing | tojson }}"));
}

}  // namespace
}  // namespace burro::jinja
