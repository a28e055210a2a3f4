#include "engine/state/prefix_cache.hpp"

#include <algorithm>
#include <utility>

namespace burro {
namespace {

constexpr int64_t default_share_of_room = 4;
constexpr int64_t default_sequences_kept = 2;

// About here, attention costs a token as much as all the weights do.
constexpr double depth_that_doubles_work = 4096;

}  // namespace

PrefixCache::Snapshot* PrefixCache::Node::snapshot_at(int64_t offset) {
  const auto found = std::ranges::find(snapshots, offset, &Snapshot::offset);
  return found == snapshots.end() ? nullptr : &*found;
}

PrefixCache::PrefixCache(StateStore& store, std::optional<int64_t> limit_bytes)
    : ledger_(store.ledger()), sizes_(store.sizes()), limit_bytes_(limit_bytes) {
  root_.start = -page_tokens;
  ledger_.add(*this, MemoryLedger::Worth::cached);
}

PrefixCache::~PrefixCache() {
  ledger_.remove(*this);
}

template <class Visitor>
void PrefixCache::for_each_in_window(Place place, const Visitor& visit) const {
  const int64_t first = window_start(place.position(), sizes_.window);
  for (Node* node = place.node; sizes_.window > 0 && node->start + page_tokens > first;
       node = node->parent) {
    visit(*node);
  }
}

// A sibling that is left after a few tokens may still hold the best snapshot.
PrefixCache::Match PrefixCache::find(std::span<const Token> tokens,
                                     const std::vector<float>& adapter_scales) {
  Place best;
  int64_t known_tokens = 0;
  for (Node* parent = &root_; parent != nullptr;) {
    for (Node* child : std::exchange(parent, nullptr)->children) {
      if (child->adapter_scales != adapter_scales) {
        continue;
      }
      const int64_t matching = common_length(child->tokens, tokens.subspan(child->start));
      const Place place{child, resumable_offset(*child, matching)};
      best = place.offset > 0 && place.position() > best.position() ? place : best;
      known_tokens = std::max(known_tokens, child->start + matching);
      parent = matching == page_tokens ? child : parent;
    }
  }
  Match match{best.node == nullptr ? SequenceState() : state_at(best, tokens), known_tokens};
  match.state.adapter_scales = adapter_scales;
  return match;
}

int64_t PrefixCache::resumable_offset(Node& node, int64_t matching) const {
  if (sizes_.is_recurrent()) {
    int64_t offset = 0;
    for (const Snapshot& snapshot : node.snapshots) {
      offset = snapshot.offset <= matching ? std::max(offset, snapshot.offset) : offset;
    }
    return offset;
  }
  const int64_t offset = sizes_.window > 0 ? std::min(matching, node.window_tokens) : matching;
  bool has_window = offset > 0;
  if (has_window) {
    for_each_in_window({&node, offset}, [&](const Node& covered) {
      has_window = has_window && (&covered == &node || covered.window_tokens == page_tokens);
    });
  }
  return has_window ? offset : 0;
}

SequenceState PrefixCache::state_at(Place place, std::span<const Token> tokens) {
  ++clock_;
  const int64_t pages = pages_for(place.position());
  SequenceState state{.tokens = {tokens.begin(), tokens.begin() + place.position()},
                      .pages = std::vector<Piece>(pages),
                      .window_pages = std::vector<Piece>(sizes_.window > 0 ? pages : 0)};
  for (Node* node = place.node; node != &root_; node = node->parent) {
    state.pages[node->start / page_tokens] = node->page;
    node->last_used = clock_;
  }
  for_each_in_window(place, [&](const Node& node) {
    state.window_pages[node.start / page_tokens] = node.window_page;
  });
  if (Snapshot* snapshot = place.node->snapshot_at(place.offset)) {
    state.slot = snapshot->slot;
    snapshot->last_used = clock_;
  }
  return state;
}

void PrefixCache::insert(const SequenceState& state) {
  if (!is_enabled() || state.size() == 0) {
    return;
  }
  ++clock_;
  longest_sequence_ = std::max(longest_sequence_, state.size());
  Place end{&root_};
  try {
    for (int64_t start = 0; start < state.size(); start += page_tokens) {
      end.offset = std::min<int64_t>(page_tokens, state.size() - start);
      end.node = &child_with(*end.node, std::span(state.tokens).subspan(start, end.offset), state);
      end.node->last_used = clock_;
    }
    if (sizes_.forgets()) {
      add_snapshot(end, state);
    }
  } catch (...) {
    // Nothing would evict a branch that leads to no snapshot.
    while (end.node != &root_ && end.node->children.empty() && end.node->snapshots.empty()) {
      erase(*std::exchange(end.node, end.node->parent));
    }
    throw;
  }
}

PrefixCache::Node& PrefixCache::child_with(Node& parent, std::span<const Token> tokens,
                                           const SequenceState& state) {
  const auto found = std::ranges::find_if(parent.children, [&](const Node* child) {
    return child->adapter_scales == state.adapter_scales &&
           common_length(child->tokens, tokens) == std::min(child->tokens.size(), tokens.size());
  });
  Node* child = found == parent.children.end() ? nullptr : *found;
  if (child == nullptr) {
    // All that can fail comes before the node is in the tree.
    Node node{.parent = &parent,
              .start = parent.start + page_tokens,
              .adapter_scales = state.adapter_scales};
    node.tokens.reserve(tokens.size());
    parent.children.reserve(parent.children.size() + 1);
    child = &nodes_.emplace_back(std::move(node));
    child->entry = std::prev(nodes_.end());
    parent.children.push_back(child);
  }
  if (child->tokens.size() < tokens.size()) {
    child->tokens.assign(tokens.begin(), tokens.end());
    child->page = state.pages[child->start / page_tokens];
  }
  return *child;
}

void PrefixCache::add_snapshot(Place place, const SequenceState& state) {
  if (Snapshot* snapshot = place.node->snapshot_at(place.offset)) {
    snapshot->last_used = clock_;
    return;
  }
  place.node->snapshots.push_back({place.offset, state.slot, clock_});
  for_each_in_window(place, [&](Node& node) {
    ++node.window_users;
    if (const int64_t held = std::min<int64_t>(page_tokens, state.size() - node.start);
        held > node.window_tokens) {
      node.window_page = state.window_pages[node.start / page_tokens];
      node.window_tokens = held;
    }
  });
}

void PrefixCache::trim() {
  const int64_t limit = limit_bytes_.value_or(
      std::max(ledger_.state_room() / default_share_of_room,
               default_sequences_kept * sizes_.sequence_bytes(longest_sequence_, 0)));
  while (reclaimable_bytes() > limit) {
    reclaim_some();
  }
}

int64_t PrefixCache::reclaimable_bytes() const {
  int64_t bytes = 0;
  for (const Node& node : nodes_) {
    bytes += node.page.own_bytes() + node.window_page.own_bytes();
    for (const Snapshot& snapshot : node.snapshots) {
      bytes += snapshot.slot.own_bytes();
    }
  }
  return bytes;
}

bool PrefixCache::reclaim_some() {
  const Place victim = choose_victim();
  if (victim.node == nullptr) {
    return false;
  }
  if (sizes_.forgets()) {
    drop_snapshot(victim);
  } else {
    erase(*victim.node);
  }
  return true;
}

PrefixCache::Place PrefixCache::choose_victim() {
  Place victim;
  double highest = -1;
  const auto consider = [&](Place place, double score) {
    victim = score > highest ? place : victim;
    highest = std::max(highest, score);
  };
  for (Node& node : nodes_) {
    if (!sizes_.forgets() && node.children.empty()) {
      const double score =
          staleness(node.last_used, node.start, node.start + std::ssize(node.tokens));
      consider({&node}, node.page.is_shared() ? 0 : score);
    }
    for (const Snapshot& snapshot : node.snapshots) {
      const Place place{&node, snapshot.offset};
      consider(place, staleness(snapshot.last_used, snapshot_before(place), place.position()));
    }
  }
  return victim;
}

// The position of the last one on the way to `place`, or 0.
int64_t PrefixCache::snapshot_before(Place place) {
  for (const Node* node = place.node; node != nullptr; node = node->parent) {
    int64_t last = 0;
    for (const Snapshot& snapshot : node->snapshots) {
      const int64_t position = node->start + snapshot.offset;
      last = position < place.position() ? std::max(last, position) : last;
    }
    if (last > 0) {
      return last;
    }
  }
  return 0;
}

// Of what saves computing the positions from `begin` to `end`: its age times its bytes, over that
// work.
double PrefixCache::staleness(int64_t last_used, int64_t begin, int64_t end) const {
  const auto age = static_cast<double>(clock_ - last_used + 1);
  const double work = (end - begin) * (1 + (begin + end) / 2.0 / depth_that_doubles_work);
  return age * sizes_.sequence_bytes(end - begin, 0) / work;
}

void PrefixCache::drop_snapshot(Place place) {
  for_each_in_window(place, [](Node& node) {
    if (--node.window_users == 0) {
      node.window_page = {};
      node.window_tokens = 0;
    }
  });
  Node* node = place.node;
  std::erase_if(node->snapshots, [&](const Snapshot& kept) { return kept.offset == place.offset; });
  while (node != &root_ && node->children.empty() && node->snapshots.empty()) {
    erase(*std::exchange(node, node->parent));
  }
}

void PrefixCache::erase(Node& leaf) {
  std::erase(leaf.parent->children, &leaf);
  nodes_.erase(leaf.entry);
}

}  // namespace burro
