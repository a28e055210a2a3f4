#include "text/tokenizer/trie.hpp"

#include <algorithm>
#include <queue>
#include <span>
#include <tuple>

namespace burro::tokenizer {

Trie::Trie(std::vector<Entry> entries) : labels_(1, '\0') {
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.key, a.value) < std::tie(b.key, b.value);
  });
  // The entries at and below a node, whose keys share their first `depth` bytes.
  struct Branch {
    std::span<const Entry> entries;
    size_t depth;
  };
  std::queue<Branch> branches;
  for (branches.push({entries, 0}); !branches.empty(); branches.pop()) {
    std::span<const Entry> rest = branches.front().entries;
    const size_t depth = branches.front().depth;
    nodes_.push_back({static_cast<uint32_t>(labels_.size()), no_value});
    for (; !rest.empty() && rest.front().key.size() == depth; rest = rest.subspan(1)) {
      nodes_.back().value = rest.front().value;
    }
    while (!rest.empty()) {
      const char label = rest.front().key[depth];
      const auto has_label = [&](const Entry& entry) { return entry.key[depth] == label; };
      const size_t count = std::partition_point(rest.begin(), rest.end(), has_label) - rest.begin();
      labels_ += label;
      branches.push({rest.first(count), depth + 1});
      rest = rest.subspan(count);
    }
  }
  nodes_.push_back({static_cast<uint32_t>(labels_.size()), no_value});
  for (uint32_t node = nodes_[root].first_child; node < nodes_[root + 1].first_child; ++node) {
    root_children_[static_cast<uint8_t>(labels_[node])] = node;
  }
}

}  // namespace burro::tokenizer
