#include "text/template/jinja/parser.hpp"

#include "text/template/jinja/analysis.hpp"

namespace burro::jinja {

Syntax Parser::parse(std::string_view source) {
  const Text normalized = normalize_newlines(source);
  Parser parser(normalized);
  Node root = parser.parse_block({});
  analyze(root);
  return {std::move(root), std::move(parser.names_)};
}

Parser::Parser(const Text& source) : tokens_(tokenize(source)) {
  for (const char* name : {"loop", "caller", "varargs", "kwargs"}) {
    variable(Text(name));
  }
}

const Token& Parser::peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Parser::next() {
  const Token& token = peek();
  ++position_;
  line_ = token.line;
  return token;
}

bool Parser::at(std::string_view spelling, size_t ahead) const {
  return peek(ahead).spelling == spelling;
}

bool Parser::at_any(std::initializer_list<std::string_view> spellings) const {
  return std::find(spellings.begin(), spellings.end(), peek().spelling) != spellings.end();
}

bool Parser::accept(std::string_view spelling) {
  const bool found = at(spelling);
  if (found) {
    next();
  }
  return found;
}

void Parser::expect(std::string_view spelling) {
  if (!accept(spelling)) {
    fail_expecting(fmt::format("'{}'", spelling));
  }
}

// Takes what follows an item in brackets: a comma, the closing bracket, or both.
bool Parser::another_before(std::string_view closing) {
  if (accept(",") && !at(closing)) {
    return true;
  }
  expect(closing);
  return false;
}

Text Parser::expect_name() {
  if (peek().kind != Token::Kind::name) {
    fail_expecting("a name");
  }
  return Text(std::string(next().spelling));
}

void Parser::fail_expecting(std::string_view expected) const {
  if (peek().kind == Token::Kind::end) {
    fail_at(peek().line, "expected {}, but the template ends", expected);
  }
  fail_at(peek().line, "expected {}, not '{}'", expected, peek().spelling);
}

// Every cycle in the grammar passes through here.
Node Parser::nested(Rule rule) {
  if (++nesting_ > max_syntax_nesting) {
    fail_at(line_, "the template nests deeper than the limit of {}", max_syntax_nesting);
  }
  Node node = (this->*rule)();
  --nesting_;
  return node;
}

Node Parser::constant(Value value) const {
  Node node = make(Kind::constant);
  node.value = std::move(value);
  return node;
}

Node Parser::variable(const Text& name) {
  const auto [entry, is_new] = symbols_.emplace(name.view(), names_.size());
  if (is_new) {
    names_.push_back(name);
  }
  Node node = make(Kind::variable);
  node.symbol = entry->second;
  node.value = names_[node.symbol];
  return node;
}

void Parser::adopt(Node& parent, Node child) {
  parent.height = std::max(parent.height, child.height + 1);
  if (parent.height > max_syntax_height) {
    fail_at(child.line, "an expression is longer than the limit of {} links", max_syntax_height);
  }
  parent.children.push_back(std::move(child));
}

}  // namespace burro::jinja
