#include "text/template/jinja/access.hpp"
#include "text/template/jinja/arithmetic.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/filters.hpp"
#include "text/template/jinja/parser.hpp"

namespace burro::jinja {
namespace {

struct Infix {
  std::string_view spelling;
  Operator operation;
  size_t level = 0;  // a higher one binds more tightly
};

template <auto Predicate>
Value holds(const Value& left, const Value& right) {
  return Predicate(left, right);
}

Value is_not_in(const Value& item, const Value& container) {
  return !is_in(item, container);
}

// A sign is a product, which keeps the sign of a zero right.
Value apply_sign(const Value& sign, const Value& operand) {
  if (!operand.is_number()) {
    operand.fail_expecting("a number");
  }
  return multiply(sign, operand);
}

constexpr Infix comparisons[] = {
    {"==", holds<equal>},         {"!=", holds<unequal>}, {"<", holds<less>},
    {"<=", holds<less_or_equal>}, {">", holds<greater>},  {">=", holds<greater_or_equal>},
    {"in", holds<is_in>},         {"not", is_not_in},
};

// Unlike in Python, ** groups from the left.
constexpr Infix arithmetic[] = {
    {"+", add, 0},    {"-", subtract, 0},      {"~", concatenate, 1}, {"*", multiply, 2},
    {"/", divide, 2}, {"//", floor_divide, 2}, {"%", modulo, 2},      {"**", power, 3},
};

const Infix* find_infix(std::span<const Infix> table, const Token& token) {
  const auto found = std::find_if(table.begin(), table.end(), [&](const Infix& infix) {
    return infix.spelling == token.spelling;
  });
  return found != table.end() ? &*found : nullptr;
}

Node with_operation(Node node, Operator operation) {
  node.operation = operation;
  return node;
}

}  // namespace

// One item, or several with commas and no brackets.
Node Parser::parse_tuple(Rule parse_item) {
  Node first = (this->*parse_item)();
  if (!at(",")) {
    return first;
  }
  Node tuple = make(Kind::tuple, std::move(first));
  while (accept(",") && !at_any({"}}", "%}", ")"})) {
    adopt(tuple, (this->*parse_item)());
  }
  return tuple;
}

Node Parser::parse_expression() {
  return nested(&Parser::parse_conditional);
}

Node Parser::parse_conditional() {
  Node node = parse_or();
  while (accept("if")) {
    node = make(Kind::conditional, parse_or(), std::move(node));
    adopt(node, accept("else") ? parse_expression() : constant(Undefined()));
  }
  return node;
}

Node Parser::parse_or() {
  Node node = parse_and();
  while (accept("or")) {
    node = make(Kind::logical_or, std::move(node), parse_and());
  }
  return node;
}

Node Parser::parse_and() {
  Node node = parse_not();
  while (accept("and")) {
    node = make(Kind::logical_and, std::move(node), parse_not());
  }
  return node;
}

Node Parser::parse_not() {
  return accept("not") ? make(Kind::logical_not, nested(&Parser::parse_not)) : parse_comparison();
}

Node Parser::parse_comparison() {
  Node node = parse_binary(0);
  if (find_infix(comparisons, peek()) == nullptr) {
    return node;
  }
  node = make(Kind::comparison, std::move(node));
  while (const Infix* infix = find_infix(comparisons, peek())) {
    if (next().spelling == "not") {
      expect("in");
    }
    adopt(node, with_operation(make(Kind::link, parse_binary(0)), infix->operation));
  }
  return node;
}

Node Parser::parse_binary(size_t lowest_level) {
  Node node = parse_filters_and_tests(parse_unary());
  while (true) {
    const Infix* infix = find_infix(arithmetic, peek());
    if (infix == nullptr || infix->level < lowest_level) {
      return node;
    }
    next();
    node = make(Kind::binary, std::move(node), parse_binary(infix->level + 1));
    node.operation = infix->operation;
  }
}

Node Parser::parse_unary() {
  if (!at_any({"-", "+"})) {
    return parse_postfix(parse_primary());
  }
  Node sign = constant(next().spelling == "-" ? -1 : 1);
  return with_operation(make(Kind::binary, std::move(sign), nested(&Parser::parse_unary)),
                        apply_sign);
}

Node Parser::parse_primary() {
  if (peek().kind == Token::Kind::name) {
    return parse_name();
  }
  if (peek().kind == Token::Kind::number) {
    return constant(next().value);
  }
  if (peek().kind == Token::Kind::string) {
    TextBuilder text;
    while (peek().kind == Token::Kind::string) {
      text.append(next().value.text());
    }
    return constant(text.finish());
  }
  if (accept("(")) {
    Node inner = at(")") ? make(Kind::tuple) : parse_tuple(&Parser::parse_expression);
    expect(")");
    return inner;
  }
  if (!at_any({"[", "{"})) {
    fail_expecting("an expression");
  }
  return next().spelling == "[" ? parse_list() : parse_dict();
}

Node Parser::parse_name() {
  if (accept("true") || accept("True")) {
    return constant(true);
  }
  if (accept("false") || accept("False")) {
    return constant(false);
  }
  return accept("none") || accept("None") ? constant(None()) : variable(expect_name());
}

Node Parser::parse_list() {
  Node list = make(Kind::list);
  for (bool more = !accept("]"); more; more = another_before("]")) {
    adopt(list, parse_expression());
  }
  return list;
}

Node Parser::parse_dict() {
  Node dict = make(Kind::dict);
  for (bool more = !accept("}"); more; more = another_before("}")) {
    adopt(dict, parse_expression());
    expect(":");
    adopt(dict, parse_expression());
  }
  return dict;
}

Node Parser::parse_postfix(Node node) {
  while (true) {
    if (at("(")) {
      node = parse_arguments(make(Kind::call, std::move(node)));
    } else if (accept("[")) {
      node = parse_subscript(std::move(node));
      expect("]");
    } else if (!accept(".")) {
      return node;
    } else if (peek().kind == Token::Kind::number) {
      node = with_operation(make(Kind::binary, std::move(node), constant(next().value)), get_item);
    } else {
      node = make(Kind::attribute, std::move(node));
      node.value = expect_name();
    }
  }
}

Node Parser::parse_subscript(Node object) {
  const auto parse_bound = [&] {
    return at_any({":", "]"}) ? constant(None()) : parse_expression();
  };
  Node first = at(":") ? constant(None()) : parse_tuple(&Parser::parse_expression);
  if (!accept(":")) {
    return with_operation(make(Kind::binary, std::move(object), std::move(first)), get_item);
  }
  Node slice = make(Kind::slice, std::move(object), std::move(first), parse_bound());
  adopt(slice, accept(":") ? parse_bound() : constant(None()));
  return slice;
}

Node Parser::parse_filters_and_tests(Node node) {
  while (true) {
    if (accept("|")) {
      node = parse_filter(std::move(node));
    } else if (accept("is")) {
      const bool negated = accept("not");
      node = parse_test(std::move(node));
      if (negated) {
        node = make(Kind::logical_not, std::move(node));
      }
    } else if (at("(")) {
      node = parse_arguments(make(Kind::call, std::move(node)));
    } else {
      return node;
    }
  }
}

Node Parser::parse_filter(Node subject) {
  Node filter = make(Kind::builtin, std::move(subject));
  filter.value = expect_name();
  filter.builtin = find_filter(filter.value.text().view());
  return at("(") ? parse_arguments(std::move(filter)) : std::move(filter);
}

Node Parser::parse_test(Node subject) {
  Node test = make(Kind::builtin, std::move(subject));
  test.value = expect_name();
  test.builtin = find_test(test.value.text().view());
  if (at("(")) {
    return parse_arguments(std::move(test));
  }
  // One argument needs no brackets: `x is divisibleby 3`.
  const Token::Kind kind = peek().kind;
  if (kind == Token::Kind::string || kind == Token::Kind::number || at_any({"[", "{"}) ||
      (kind == Token::Kind::name && !at_any({"else", "or", "and"}))) {
    adopt(test, parse_postfix(parse_primary()));
  }
  return test;
}

Node Parser::parse_arguments(Node call) {
  expect("(");
  for (bool more = !accept(")"); more; more = another_before(")")) {
    adopt(call, parse_argument());
  }
  return call;
}

Node Parser::parse_argument() {
  if (at_any({"*", "**"})) {
    const Kind kind = next().spelling == "*" ? Kind::splat : Kind::named_splat;
    return make(kind, parse_expression());
  }
  if (!at("=", 1)) {
    return parse_expression();
  }
  const Text name = expect_name();
  next();
  Node argument = make(Kind::named_argument, parse_expression());
  argument.value = name;
  return argument;
}

}  // namespace burro::jinja
