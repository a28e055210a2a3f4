#include "text/template/jinja/analysis.hpp"

#include <set>

namespace burro::jinja {
namespace {

using Kind = Node::Kind;

bool mentions(const Node& node, Symbol symbol) {
  return (node.kind == Kind::variable && node.symbol == symbol) ||
         std::any_of(node.children.begin(), node.children.end(),
                     [&](const Node& child) { return mentions(child, symbol); });
}

class ScopeAnalysis {
 public:
  ScopeAnalysis(const ScopeAnalysis* outer, bool in_loop) : outer_(outer), in_loop_(in_loop) {}

  // `preamble` holds the scope's parameters, and the expressions that see them.
  void run(std::initializer_list<Node*> preamble, Node& block) {
    for (Node* node : preamble) {
      visit(*node, false);
    }
    visit(block, false);
    for (Node* node : inner_scopes_) {
      enter(*node);
    }
    block.children.insert(block.children.begin(), std::make_move_iterator(resets_.begin()),
                          std::make_move_iterator(resets_.end()));
  }

 private:
  bool knows(Symbol symbol) const {
    return symbols_.contains(symbol) || (outer_ != nullptr && outer_->knows(symbol));
  }

  void visit(Node& node, bool conditional) {
    check(node, conditional);
    switch (node.kind) {
      case Kind::variable:
        symbols_.insert(node.symbol);
        break;
      case Kind::assignment:
        visit(node.children[1], conditional);
        visit_target(node.children[0], conditional);
        break;
      case Kind::loop:
      case Kind::with:
        visit(node.children[1], conditional);
        [[fallthrough]];
      case Kind::macro:
      case Kind::capture:
        inner_scopes_.push_back(&node);
        break;
      default:
        for (Node& child : node.children) {
          visit(child, conditional || node.kind == Kind::branch || node.kind == Kind::conditional);
        }
    }
  }

  void check(const Node& node, bool conditional) const {
    if (node.kind == Kind::builtin && node.builtin == nullptr && !conditional) {
      fail_at(node.line, "there is no filter or test named '{}'", node.value.text().view());
    }
    if ((node.kind == Kind::break_loop || node.kind == Kind::continue_loop) && !in_loop_) {
      fail_at(node.line, "break and continue belong inside a loop");
    }
  }

  void visit_target(Node& target, bool conditional) {
    if (target.kind == Kind::tuple) {
      for (Node& part : target.children) {
        visit_target(part, conditional);
      }
      return;
    }
    if (target.kind == Kind::variable && !conditional && !knows(target.symbol)) {
      const Node undefined = {Kind::constant, target.line, {}, Undefined{target.value.text()}};
      resets_.push_back({Kind::assignment, target.line, {target, undefined}});
    }
    visit(target, conditional);
  }

  void enter(Node& node) const {
    std::vector<Node>& parts = node.children;
    if (node.kind == Kind::loop) {
      ScopeAnalysis(this, true).run({&parts[0], &parts[2]}, parts[3]);
      ScopeAnalysis(this, in_loop_ && !node.value.is_true()).run({}, parts[4]);
    } else if (node.kind == Kind::macro) {
      node.uses_caller = mentions(parts[2], caller_symbol);
      node.uses_varargs = mentions(parts[2], varargs_symbol);
      node.uses_kwargs = mentions(parts[2], kwargs_symbol);
      ScopeAnalysis(this, false).run({&parts[0], &parts[1]}, parts[2]);
    } else if (node.kind == Kind::with) {
      ScopeAnalysis(this, in_loop_).run({&parts[0]}, parts[2]);
    } else {
      ScopeAnalysis(this, in_loop_).run({}, parts[0]);
    }
  }

  const ScopeAnalysis* outer_;
  bool in_loop_;
  std::set<Symbol> symbols_ = {loop_symbol, caller_symbol, varargs_symbol, kwargs_symbol};
  std::vector<Node*> inner_scopes_;
  std::vector<Node> resets_;
};

}  // namespace

void analyze(Node& root) {
  ScopeAnalysis(nullptr, false).run({}, root);
}

}  // namespace burro::jinja
