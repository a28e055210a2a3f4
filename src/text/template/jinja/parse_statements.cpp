#include "text/template/jinja/parser.hpp"

namespace burro::jinja {

// Stops after the "{%" of one of the tags `ends`; without any, at the end of the template.
Node Parser::parse_block(std::initializer_list<std::string_view> ends) {
  Node block = make(Kind::block);
  while (peek().kind != Token::Kind::end) {
    if (peek().kind == Token::Kind::data) {
      adopt(block, make(Kind::print, constant(next().value)));
    } else if (accept("{{")) {
      adopt(block, make(Kind::print, parse_tuple(&Parser::parse_expression)));
      expect("}}");
    } else {
      expect("{%");
      if (at_any(ends)) {
        return block;
      }
      adopt(block, nested(&Parser::parse_statement));
      expect("%}");
    }
  }
  if (!std::empty(ends)) {
    fail_at(block.line, "this block has no {}", *std::rbegin(ends));
  }
  return block;
}

Node Parser::parse_block_until(std::string_view end) {
  accept(":");
  expect("%}");
  Node block = parse_block({end});
  next();
  return block;
}

Node Parser::parse_statement() {
  constexpr std::pair<std::string_view, Rule> rules[] = {
      {"if", &Parser::parse_if},
      {"for", &Parser::parse_for},
      {"set", &Parser::parse_set},
      {"with", &Parser::parse_with},
      {"macro", &Parser::parse_macro},
      {"call", &Parser::parse_call_block},
      {"filter", &Parser::parse_filter_block},
  };
  const Text name = expect_name();
  for (const auto& [tag, rule] : rules) {
    if (name.view() == tag) {
      return (this->*rule)();
    }
  }
  if (name.view() == "generation") {  // transformers' mark on the assistant's text
    return make(Kind::print, make(Kind::capture, parse_block_until("endgeneration")));
  }
  if (name.view() != "break" && name.view() != "continue") {
    fail_at(line_, "the tag '{}' is unknown or out of place", name.view());
  }
  return make(name.view() == "break" ? Kind::break_loop : Kind::continue_loop);
}

Node Parser::parse_if() {
  Node branch = make(Kind::branch);
  do {
    adopt(branch, parse_tuple(&Parser::parse_or));
    accept(":");
    expect("%}");
    adopt(branch, parse_block({"elif", "else", "endif"}));
  } while (accept("elif"));
  adopt(branch, next().spelling == "else" ? parse_block_until("endif") : make(Kind::block));
  return branch;
}

Node Parser::parse_for() {
  Node loop = make(Kind::loop, parse_targets());
  expect("in");
  adopt(loop, parse_tuple(&Parser::parse_or));
  adopt(loop, accept("if") ? parse_expression() : constant(true));
  loop.value = accept("recursive");
  accept(":");
  expect("%}");
  adopt(loop, parse_block({"else", "endfor"}));
  adopt(loop, next().spelling == "else" ? parse_block_until("endfor") : make(Kind::block));
  return loop;
}

Node Parser::parse_set() {
  Node assignment = make(Kind::assignment, parse_targets());
  adopt(assignment,
        accept("=") ? parse_tuple(&Parser::parse_expression) : parse_capture("endset", false));
  return assignment;
}

Node Parser::parse_with() {
  Node targets = make(Kind::tuple);
  Node values = make(Kind::tuple);
  while (!at("%}")) {
    if (!targets.children.empty()) {
      expect(",");
    }
    adopt(targets, parse_targets());
    expect("=");
    adopt(values, parse_expression());
  }
  return make(Kind::with, std::move(targets), std::move(values), parse_block_until("endwith"));
}

Node Parser::parse_macro() {
  Node assignment = make(Kind::assignment, variable(expect_name()));
  if (!at("(")) {
    fail_expecting("'('");
  }
  Node macro = parse_macro_head();
  adopt(macro, parse_block_until("endmacro"));
  macro.value = assignment[0].value;
  adopt(assignment, std::move(macro));
  return assignment;
}

// A macro that still lacks its block.
Node Parser::parse_macro_head() {
  Node parameters = make(Kind::tuple);
  Node defaults = make(Kind::tuple);
  for (bool more = accept("(") && !accept(")"); more; more = another_before(")")) {
    adopt(parameters, variable(expect_name()));
    if (accept("=")) {
      adopt(defaults, parse_expression());
    } else if (!defaults.children.empty()) {
      fail_at(line_, "a parameter without a default follows one that has a default");
    }
  }
  return make(Kind::macro, std::move(parameters), std::move(defaults));
}

// The block becomes a macro, which is passed as the argument `caller`.
Node Parser::parse_call_block() {
  Node macro = parse_macro_head();
  macro.value = "caller";
  Node call = parse_expression();
  if (call.kind != Kind::call) {
    fail_at(line_, "the tag 'call' needs a call");
  }
  adopt(macro, parse_block_until("endcall"));
  Node caller = make(Kind::named_argument, std::move(macro));
  caller.value = "caller";
  adopt(call, std::move(caller));
  return make(Kind::print, std::move(call));
}

Node Parser::parse_filter_block() {
  return make(Kind::print, parse_capture("endfilter", true));
}

// The filters stand before the block that is their subject, so they are parsed twice.
Node Parser::parse_capture(std::string_view end, bool starts_with_filter) {
  const size_t filters_start = position_;
  const auto parse_filters = [&](Node subject) {
    position_ = filters_start;
    for (bool first = starts_with_filter; first || accept("|"); first = false) {
      subject = parse_filter(std::move(subject));
    }
    return subject;
  };
  parse_filters(constant(None()));
  Node capture = make(Kind::capture, parse_block_until(end));
  const size_t block_end = position_;
  Node filtered = parse_filters(std::move(capture));
  position_ = block_end;
  return filtered;
}

Node Parser::parse_targets() {
  return parse_tuple(&Parser::parse_target);
}

Node Parser::parse_target() {
  if (accept("(")) {
    Node targets = nested(&Parser::parse_targets);
    expect(")");
    return targets;
  }
  Node target = parse_name();
  if (target.kind != Kind::variable) {
    fail_at(line_, "cannot assign to a constant");
  }
  if (accept(".")) {
    target = make(Kind::attribute, std::move(target));
    target.value = expect_name();
  }
  return target;
}

}  // namespace burro::jinja
