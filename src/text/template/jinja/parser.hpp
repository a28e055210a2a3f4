#pragma once

#include <map>

#include "text/template/jinja/lexer.hpp"
#include "text/template/jinja/syntax.hpp"

namespace burro::jinja {

// Descends jinja2's grammar. Statements, expressions and the helpers each have a file.
class Parser {
 public:
  // Throws LineError.
  static Syntax parse(std::string_view source);

 private:
  using Kind = Node::Kind;
  using Rule = Node (Parser::*)();

  explicit Parser(const Text& source);

  // parser.cpp
  const Token& peek(size_t ahead = 0) const;
  const Token& next();
  bool at(std::string_view spelling, size_t ahead = 0) const;
  bool at_any(std::initializer_list<std::string_view> spellings) const;
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  bool another_before(std::string_view closing);
  Text expect_name();
  [[noreturn]] void fail_expecting(std::string_view expected) const;
  Node nested(Rule rule);
  Node constant(Value value) const;
  Node variable(const Text& name);
  static void adopt(Node& parent, Node child);

  template <class... Children>
  Node make(Kind kind, Children... children) const {
    Node node{kind, line_};
    (adopt(node, std::move(children)), ...);
    return node;
  }

  // parse_statements.cpp
  Node parse_block(std::initializer_list<std::string_view> ends);
  Node parse_block_until(std::string_view end);
  Node parse_statement();
  Node parse_if();
  Node parse_for();
  Node parse_set();
  Node parse_with();
  Node parse_macro();
  Node parse_macro_head();
  Node parse_call_block();
  Node parse_filter_block();
  Node parse_capture(std::string_view end, bool starts_with_filter);
  Node parse_targets();
  Node parse_target();

  // parse_expressions.cpp
  Node parse_tuple(Rule parse_item);
  Node parse_expression();
  Node parse_conditional();
  Node parse_or();
  Node parse_and();
  Node parse_not();
  Node parse_comparison();
  Node parse_binary(size_t lowest_level);
  Node parse_unary();
  Node parse_primary();
  Node parse_name();
  Node parse_list();
  Node parse_dict();
  Node parse_postfix(Node node);
  Node parse_subscript(Node object);
  Node parse_filters_and_tests(Node node);
  Node parse_filter(Node subject);
  Node parse_test(Node subject);
  Node parse_arguments(Node call);
  Node parse_argument();

  std::vector<Token> tokens_;
  size_t position_ = 0;
  int line_ = 1;  // of the last token taken
  int nesting_ = 0;
  std::vector<Text> names_;
  std::map<std::string_view, Symbol> symbols_;
};

}  // namespace burro::jinja
