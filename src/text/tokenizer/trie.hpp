#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace burro::tokenizer {

// Finds the keys that a text starts with, in time proportional to their length.
class Trie {
 public:
  struct Entry {
    std::string_view key;
    int32_t value;  // not negative
  };

  struct Match {
    size_t length;
    int32_t value;
  };

  // Of equal keys, the one with the highest value counts. An empty key is never found.
  explicit Trie(std::vector<Entry> entries = {});

  // Visits the matches from the shortest to the longest.
  template <class Visit>
  void for_each_prefix(std::string_view text, const Visit& visit) const {
    uint32_t node = root;
    for (size_t length = 1; length <= text.size(); ++length) {
      node = child(node, text[length - 1]);
      if (node == root) {
        return;
      }
      if (nodes_[node].value != no_value) {
        visit(Match{length, nodes_[node].value});
      }
    }
  }

  std::optional<Match> longest_prefix(std::string_view text) const {
    std::optional<Match> longest;
    for_each_prefix(text, [&](Match match) { longest = match; });
    return longest;
  }

 private:
  static constexpr uint32_t root = 0;
  static constexpr int32_t no_value = -1;

  // Nodes are stored level by level, so a node's children end where the next node's begin.
  struct Node {
    uint32_t first_child;
    int32_t value;
  };

  // The root if there is no such child.
  uint32_t child(uint32_t node, char byte) const {
    if (node == root) {
      return root_children_[static_cast<uint8_t>(byte)];
    }
    const uint32_t first = nodes_[node].first_child;
    const std::string_view labels(labels_.data() + first, nodes_[node + 1].first_child - first);
    const size_t index = labels.find(byte);
    return index == std::string_view::npos ? root : first + index;
  }

  std::vector<Node> nodes_;
  std::string labels_;  // the byte that leads to each node

  // Most searches end at their first byte.
  std::array<uint32_t, 256> root_children_{};
};

}  // namespace burro::tokenizer
