// The expected values are what jinja2 gives, as transformers sets it up.

#include <gtest/gtest.h>

#include "render.hpp"

namespace burro::jinja {
namespace {

TEST(JinjaMethod, Strings) {
  EXPECT_EQ(render("{{ [' a  b '.split(), ' a b c '.split(None, 1), 'a,b,,c'.split(','), "
                   "'a,b,c'.rsplit(',', 1), ' a b '.rsplit(maxsplit=1), ''.split(',')] }}"),
            "[['a', 'b'], ['a', 'b c '], ['a', 'b', '', 'c'], ['a,b', 'c'], [' a', 'b'], "
            "['']]");
  EXPECT_EQ(render(R"({{ ['a\r\nb\u2028c\n'.splitlines(), 'a\nb'.splitlines(true), )"
                   R"('a=b=c'.partition('='), 'a=b=c'.rpartition('='), 'a'.rpartition('=')] }})"),
            R"([['a', 'b', 'c'], ['a\n', 'b'], ('a', '=', 'b=c'), ('a=b', '=', 'c'), ('', )"
            R"('', 'a')])");
  EXPECT_EQ(render(R"({{ [' a '.lstrip(), ' a '.rstrip(), '\na\n '.strip('\n'), )"
                   R"('aba'.removeprefix('a'), 'aba'.removesuffix('x'), 'aaa'.replace('a', 'b', )"
                   R"(1)] }})"),
            R"(['a ', ' a', 'a\n ', 'ba', 'aba', 'baa'])");
  EXPECT_EQ(render("{{ ['abc'.startswith(('x', 'a')), 'abc'.endswith('b', 0, 2), 'éab'.find('b'), "
                   "'ébéb'.rfind('é'), 'aéa'.find('a', -1), 'a'.find('x'), 'aaaa'.count('aa')] }}"),
            "[True, True, 2, 2, 2, -1, 2]");
  EXPECT_EQ(render(R"({{ ["it's 1a".title(), 'aÉ'.swapcase(), '-5'.zfill(4), 'é'.ljust(3, '.'), )"
                   R"('a'.rjust(2), 'ab'.center(5, '*'), '-'.join('abc')] }})"),
            R"(["It'S 1A", 'Aé', '-005', 'é..', ' a', '**ab*', 'a-b-c'])");
  EXPECT_EQ(render(R"({{ ['12'.isdigit(), ''.isdigit(), 'é'.isalpha(), 'a_'.isalnum(), )"
                   R"(' \n'.isspace(), 'é'.isascii(), 'A1'.isupper()] }})"),
            "[True, False, True, False, True, False, True]");
  EXPECT_EQ(render("{{ '{} {!r} {n} {{}} {}'.format(1, 'a', none, n=[2]) }} "
                   "{{ '{1}{0.a}{0[b]}'.format({'a': 1, 'b': 2}, 'x') }}"),
            "1 'a' [2] {} None x12");
  EXPECT_EQ(render("{{ '{:>4}|{:é^5}|{:03d}|{:.2f}|{:,}|{:#x}|{:.1%}"
                   "|{:.2}|{:g}'.format('a', 'b', -7, 1.005, 1234567, 255, 0.256, 'xyz', 1e-5) }}"),
            "   a|éébéé|-07|1.00|1,234,567|0xff|25.6%|xy|1e-05");
  EXPECT_TRUE(is_refused("{{ 'a'.split('') }}"));
  EXPECT_TRUE(is_refused("{{ 'a'.index('b') }}"));
  EXPECT_TRUE(is_refused("{{ ','.join([1]) }}"));
  EXPECT_TRUE(is_refused("{{ '{} {}'.format(1) }}"));
}

TEST(JinjaMethod, Containers) {
  EXPECT_EQ(render("{% set d = {'a': none} %}{{ [d.get('a', 1), d.get('b'), d.get('b', 2), "
                   "d.keys() | list, d.values() | list, d.copy()] }}"),
            "[None, None, 2, ['a'], [None], {'a': None}]");
  EXPECT_EQ(render("{{ [[1, 2, 1].count(1), [1, 2].index(2), (1, 2).index(1), "
                   "[].append is defined] }}"),
            "[2, 1, 0, False]");
  EXPECT_TRUE(is_refused("{{ [].append(1) }}"));
  EXPECT_TRUE(is_refused("{{ {'a': 1}.pop('a') }}"));
  EXPECT_TRUE(is_refused("{{ {}.update({'a': 1}) }}"));
}

}  // namespace
}  // namespace burro::jinja
