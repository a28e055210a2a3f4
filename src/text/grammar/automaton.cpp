#include "text/grammar/automaton.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/utf8.hpp"

namespace burro {
namespace grammar {
namespace {

constexpr int64_t max_effort = 2'000'000;
constexpr int64_t effort_between_tidying = 300'000;
constexpr int64_t effort_of_row = 16;

// Beyond its minimum, a count without a maximum makes no difference.
int64_t next_count(const Expression& expression, int64_t count) {
  return expression.max == unbounded ? std::min(count + 1, expression.min) : count + 1;
}

template <class Element>
void sort_distinct(std::vector<Element>& elements) {
  std::sort(elements.begin(), elements.end());
  elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
}

}  // namespace

State Row::any_next(Range range) const {
  const auto lies_before = [&](const Edge& edge) { return edge.range.last < range.first; };
  const auto edge = std::partition_point(edges.begin(), edges.end(), lies_before);
  return edge != edges.end() && edge->range.first <= range.last ? edge->target : dead;
}

size_t Automaton::FrameHash::operator()(const Frame& frame) const {
  constexpr uint64_t mixer = 0x9E3779B97F4A7C15;
  const uint64_t place = std::hash<const Expression*>{}(frame.expression) * mixer + frame.position;
  return (place * mixer + frame.count) * mixer + frame.rest;
}

Automaton::Automaton() {
  union_of({});  // `done`
}

State Automaton::add(const Frame& frame) {
  frames_.push_back(frame);
  rows_.emplace_back();
  visited_for_.push_back(dead);
  return static_cast<State>(frames_.size() - 1);
}

State Automaton::intern(const Frame& frame) {
  const auto [entry, is_new] = frame_states_.try_emplace(frame);
  if (is_new) {
    entry->second = add(frame);
  }
  return entry->second;
}

State Automaton::enter(const Grammar& grammar, State rest) {
  return grammar->is_possible ? intern({grammar.get(), 0, 0, rest}) : dead;
}

std::vector<State> Automaton::flattened(const std::vector<State>& states) const {
  std::vector<State> members;
  for (const State state : states) {
    if (state == done || frames_[state].expression != nullptr) {
      members.push_back(state);
    } else {
      const std::vector<State>& inner = unions_[frames_[state].position];
      members.insert(members.end(), inner.begin(), inner.end());
    }
  }
  sort_distinct(members);
  return members;
}

State Automaton::union_of(const std::vector<State>& states) {
  if (states.size() == 1) {
    return states[0];
  }
  std::vector<State> members = flattened(states);
  spend(std::ssize(members));
  if (members.size() == 1) {
    return members[0];
  }
  const auto [entry, is_new] = union_states_.try_emplace(members);
  if (is_new) {
    entry->second = add({nullptr, static_cast<int32_t>(unions_.size()), 0, done});
    unions_.push_back(std::move(members));
  }
  return entry->second;
}

// Stacks with the same top become one, or their number could double with each level of nesting.
State Automaton::merged(const std::vector<State>& states) {
  if (states.size() == 1) {
    return states[0];
  }
  std::map<Frame, std::vector<State>> rests_by_top;
  for (const State state : flattened(states)) {
    Frame top = frames_[state];
    const State rest = std::exchange(top.rest, done);
    rests_by_top[top].push_back(rest);
  }
  std::vector<State> stacks;
  for (const auto& [top, rests] : rests_by_top) {
    const bool is_done = top.expression == nullptr;
    stacks.push_back(is_done ? done
                             : intern({top.expression, top.position, top.count, union_of(rests)}));
  }
  return union_of(stacks);
}

const Row& Automaton::expand(State state) {
  spend(effort_of_row);
  expanding_ = state;
  moves_.clear();
  visit(state);
  while (!waiting_.empty()) {
    const State next = waiting_.back();
    waiting_.pop_back();
    step(next);
  }

  auto row = std::make_unique<Row>();
  row->accepts = visited_for_[done] == state;
  row->edges = disjoint_moves();
  row->ascii.fill(dead);
  for (const auto& [range, target] : row->edges) {
    std::fill(row->ascii.begin() + std::min(range.first, ascii_size),
              row->ascii.begin() + std::min<char32_t>(range.last + 1, ascii_size), target);
    if (range.first <= last_character) {
      row->unicode_end = range.last + 1;
    }
  }
  rows_[state] = std::move(row);
  return *rows_[state];
}

void Automaton::visit(State state) {
  spend(1);
  if (state != dead && std::exchange(visited_for_[state], expanding_) != expanding_) {
    waiting_.push_back(state);
  }
}

// Notes the characters that the top of the stack takes, and visits what follows without one.
void Automaton::step(State state) {
  const Frame frame = frames_[state];
  const Expression* expression = frame.expression;
  if (expression == nullptr) {
    for (const State member : unions_[frame.position]) {
      visit(member);
    }
    return;
  }
  const auto following = [&](int64_t size) {
    const int32_t next = frame.position + 1;
    return next == size ? frame.rest : intern({expression, next, 0, frame.rest});
  };
  const std::vector<Grammar>& parts = expression->parts;
  switch (expression->kind) {
    case Expression::Kind::characters:
      for (const Range range : expression->characters.ranges()) {
        moves_.push_back({range, frame.rest});
      }
      break;
    case Expression::Kind::text: {
      const char32_t letter = expression->text[frame.position];
      moves_.push_back({{letter, letter}, following(std::ssize(expression->text))});
      break;
    }
    case Expression::Kind::sequence:
      visit(parts.empty() ? frame.rest
                          : enter(parts[frame.position], following(std::ssize(parts))));
      break;
    case Expression::Kind::choice:
      for (const Grammar& part : parts) {
        visit(enter(part, frame.rest));
      }
      break;
    case Expression::Kind::repeat:
      step_repeat(frame);
      break;
    case Expression::Kind::graph:
      step_graph(frame);
      break;
  }
}

void Automaton::step_repeat(const Frame& frame) {
  const Expression& expression = *frame.expression;
  const Grammar& part = expression.parts[0];
  const bool may_stop = frame.count >= expression.min || part->is_nullable;
  if (may_stop) {
    visit(frame.rest);
  }
  if (frame.count + 1 == expression.max) {
    visit(enter(part, frame.rest));
  } else if (frame.count < expression.max) {
    const State after = intern({&expression, 0, next_count(expression, frame.count), frame.rest});
    if (may_stop) {
      visited_for_[after] = expanding_;  // it admits nothing new, so empty rounds are not counted
    }
    visit(enter(part, after));
  }
}

void Automaton::step_graph(const Frame& frame) {
  const Expression& expression = *frame.expression;
  const CharacterGraph::Node& node = expression.graph.nodes[frame.position];
  if (node.accepts && frame.count >= expression.min) {
    visit(frame.rest);
  }
  const int64_t count = next_count(expression, frame.count);
  const auto& shortest = expression.graph.shortest[std::max<int64_t>(expression.min - count, 0)];
  for (const auto& [label, target] : node.arcs) {
    if (shortest[target] != unbounded && shortest[target] <= expression.max - count) {
      visit(enter(label, intern({&expression, target, count, frame.rest})));
    }
  }
}

std::vector<Edge> Automaton::disjoint_moves() {
  std::vector<char32_t> cuts;
  cuts.reserve(2 * moves_.size());
  for (const Edge& move : moves_) {
    cuts.push_back(move.range.first);
    cuts.push_back(move.range.last + 1);
  }
  sort_distinct(cuts);

  std::vector<std::vector<State>> targets(cuts.size());
  for (const auto& [range, target] : moves_) {
    auto index = std::lower_bound(cuts.begin(), cuts.end(), range.first) - cuts.begin();
    for (; cuts[index] <= range.last; ++index) {
      spend(1);
      targets[index].push_back(target);
    }
  }

  std::vector<Edge> edges;
  edges.reserve(cuts.size());
  for (size_t index = 0; index < cuts.size(); ++index) {
    if (!targets[index].empty()) {
      edges.push_back({{cuts[index], cuts[index + 1] - 1}, merged(targets[index])});
    }
  }
  return edges;
}

void Automaton::spend(int64_t effort) {
  effort_ += effort;
  if (effort_ > max_effort) {
    fail(
        "the grammar can read one text in too many ways for the limit of {} steps; make it less "
        "ambiguous",
        max_effort);
  }
}

bool Automaton::tidy(State& state) {
  const bool is_large = effort_ > effort_between_tidying;
  if (is_large) {
    state = keep_only(state);
  }
  return is_large;
}

State Automaton::keep_only(State state) {
  std::vector<bool> is_needed(state + 1);
  is_needed[state] = true;
  for (State old = state; old > done; --old) {
    if (is_needed[old]) {
      for (const State member : flattened({old})) {
        is_needed[member] = true;
      }
      is_needed[frames_[old].rest] = true;
    }
  }

  Automaton fresh;
  std::vector<State> renumbered(state + 1, done);
  for (State old = done + 1; old <= state; ++old) {
    Frame frame = frames_[old];
    if (is_needed[old] && frame.expression != nullptr) {
      frame.rest = renumbered[frame.rest];
      renumbered[old] = fresh.intern(frame);
    } else if (is_needed[old]) {
      std::vector<State> members = unions_[frame.position];
      for (State& member : members) {
        member = renumbered[member];
      }
      renumbered[old] = fresh.union_of(members);
    }
  }
  *this = std::move(fresh);
  return renumbered[state];
}

}  // namespace grammar

bool Grammar::matches(std::string_view text) const {
  if (!utf8::is_valid(text)) {
    return false;
  }
  grammar::Automaton automaton;
  grammar::State state = automaton.start(*this);
  for (const char32_t character : grammar::characters_in(text)) {
    if (state != grammar::dead) {
      automaton.tidy(state);
      state = automaton.row(state).next(character);
    }
  }
  return state != grammar::dead && automaton.row(state).accepts;
}

}  // namespace burro
