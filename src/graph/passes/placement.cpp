#include "graph/passes/placement.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "graph/passes/fuse.hpp"
#include "graph/passes/wanted_rows.hpp"

namespace burro {
namespace {

std::optional<CacheId> cache_of(const Node& node) {
  if (const auto* store = std::get_if<ops::StoreKeyValue>(&node.op)) {
    return store->cache;
  }
  const auto* attention = std::get_if<ops::Attention>(&node.op);
  return attention != nullptr ? std::optional(attention->cache) : std::nullopt;
}

// "blk.12.attn_q.weight" and "model.layers.12.mlp.up_proj.weight" both give "12".
std::string first_number_in(const std::string& name) {
  for (size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = name.find('.', begin);
    std::string part = name.substr(begin, end - begin);
    if (!part.empty() && part.find_first_not_of("0123456789") == std::string::npos) {
      return part;
    }
  }
  return {};
}

// For each computed value, the nodes that make it and that read it last.
struct Lifetime {
  size_t maker;
  size_t last_reader;
};

std::map<ValueId, Lifetime> lifetimes_of(const Graph& graph) {
  std::map<ValueId, Lifetime> lifetimes;
  const auto note_reading = [&](ValueId id, size_t node) {
    if (const auto found = lifetimes.find(id); found != lifetimes.end()) {
      found->second.last_reader = node;
    }
  };
  for (size_t node = 0; node < graph.nodes.size(); ++node) {
    for (const ValueId input : inputs_of(graph.nodes[node].op)) {
      note_reading(input, node);
    }
    for (const ValueId output : graph.nodes[node].outputs) {
      lifetimes[output] = {node, node};
    }
  }
  note_reading(graph.output, graph.nodes.size());
  return lifetimes;
}

std::vector<bool> cuts_through_a_cache(const Graph& graph) {
  std::vector<bool> cuts_through(graph.nodes.size() + 1);
  std::map<CacheId, size_t> last_user;
  for (size_t node = 0; node < graph.nodes.size(); ++node) {
    if (const std::optional<CacheId> cache = cache_of(graph.nodes[node])) {
      const size_t earlier = std::exchange(last_user.try_emplace(*cache, node).first->second, node);
      std::fill(cuts_through.begin() + earlier + 1, cuts_through.begin() + node + 1, true);
    }
  }
  return cuts_through;
}

// The others keep their numbers and their windows, and take no memory.
void keep_only_used_caches(Graph& graph) {
  std::set<std::optional<CacheId>> used;
  for (const Node& node : graph.nodes) {
    used.insert(cache_of(node));
  }
  for (CacheId cache = 0; cache < std::ssize(graph.caches); ++cache) {
    graph.caches[cache].heads = used.contains(cache) ? graph.caches[cache].heads : 0;
  }
}

std::set<ValueId> values_read_at_home(const Graph& graph, const std::vector<bool>& is_away) {
  std::set<ValueId> values{graph.output};
  for (size_t node = 0; node < graph.nodes.size(); ++node) {
    if (!is_away[node]) {
      const std::vector<ValueId> inputs = inputs_of(graph.nodes[node].op);
      values.insert(inputs.begin(), inputs.end());
    }
  }
  return values;
}

}  // namespace

void arrange(Graph& graph) {
  if (!std::exchange(graph.is_arranged, true)) {
    narrow_to_wanted_rows(graph);
    fuse(graph);
  }
}

size_t find_head(const Graph& graph) {
  size_t first = graph.nodes.size();
  while (first > 0 && graph.axis_of(graph.nodes[first - 1]) == wanted_axis &&
         !keeps_state(graph.nodes[first - 1].op)) {
    const Op& op = graph.nodes[--first].op;
    if (std::holds_alternative<ops::Linear>(op) || std::holds_alternative<ops::Handover>(op)) {
      break;
    }
  }
  return first;
}

std::vector<ValueId> matrices_of(const Node& node) {
  std::vector<ValueId> matrices;
  if (const auto* linear = std::get_if<ops::Linear>(&node.op)) {
    for (const ops::Projection& projection : linear->projections) {
      matrices.insert(matrices.end(), {projection.weight, projection.up_weight});
    }
  } else if (const auto* experts = std::get_if<ops::Experts>(&node.op)) {
    matrices = {experts->gate, experts->up, experts->down};
  } else if (const auto* by_head = std::get_if<ops::MatMulByHead>(&node.op)) {
    matrices = {by_head->weight};
  }
  std::erase(matrices, no_value);
  return matrices;
}

std::vector<int> layers_of(const Graph& graph) {
  const size_t head = find_head(graph);
  std::vector<int> layers;
  std::string current;
  int layer = 0;
  for (size_t node = 0; node < graph.nodes.size(); ++node) {
    const std::vector<ValueId> matrices = matrices_of(graph.nodes[node]);
    const std::string number =
        matrices.empty() ? "" : first_number_in(graph.constant(matrices.front()).name());
    const bool begins_layer = !number.empty() && std::exchange(current, number) != number;
    layer += begins_layer || node == head || (layer == 0 && !matrices.empty()) ? 1 : 0;
    layers.push_back(layer);
  }
  return layers;
}

std::vector<ValueId> values_across(const Graph& graph, size_t cut) {
  std::vector<ValueId> values;
  for (const auto& [id, lifetime] : lifetimes_of(graph)) {
    if (lifetime.maker < cut && lifetime.last_reader >= cut) {
      values.push_back(id);
    }
  }
  return values;
}

std::vector<size_t> good_cuts(const Graph& graph) {
  std::vector<int64_t> widths(graph.nodes.size() + 1);
  for (const auto& [id, lifetime] : lifetimes_of(graph)) {
    for (size_t cut = lifetime.maker + 1; cut <= lifetime.last_reader; ++cut) {
      widths[cut] += graph.width(id);
    }
  }
  const std::vector<bool> cuts_through = cuts_through_a_cache(graph);
  std::vector<size_t> cuts;
  for (size_t cut = 1, head = find_head(graph); cut < head; ++cut) {
    if (!cuts_through[cut] && widths[cut] < widths[cut - 1] && widths[cut] <= widths[cut + 1]) {
      cuts.push_back(cut);
    }
  }
  return cuts;
}

Graph stage_of(const Graph& graph, size_t begin, size_t end, Partner* source, Partner* sink) {
  Graph stage = graph;
  stage.nodes.assign(graph.nodes.begin() + begin, graph.nodes.begin() + end);
  if (begin > 0) {
    stage.nodes.insert(stage.nodes.begin(), {ops::Handover{source}, values_across(graph, begin)});
  }
  if (end < graph.nodes.size()) {
    stage.nodes.push_back({ops::Handover{sink, values_across(graph, end)}});
    stage.output = no_value;
  }
  keep_only_used_caches(stage);
  return stage;
}

std::vector<Excursion> find_excursions(const Graph& graph, const std::vector<bool>& is_away) {
  const size_t head = find_head(graph);
  const std::set<ValueId> read_at_home = values_read_at_home(graph, is_away);
  std::set<ValueId> there;
  std::vector<Excursion> excursions;
  for (size_t node = 0; node < graph.nodes.size(); ++node) {
    if (!is_away[node]) {
      continue;
    }
    if (excursions.empty() || excursions.back().end != node || node == head) {
      excursions.push_back({node, node, node >= head});
    }
    Excursion& excursion = excursions.back();
    ++excursion.end;
    for (const ValueId input : inputs_of(graph.nodes[node].op)) {
      if (!graph.values[input].constant && there.insert(input).second) {
        excursion.sent.push_back(input);
      }
    }
    for (const ValueId output : graph.nodes[node].outputs) {
      there.insert(output);
      if (read_at_home.contains(output)) {
        excursion.returned.push_back(output);
      }
    }
  }
  return excursions;
}

Graph without_excursions(const Graph& graph, const std::vector<Excursion>& excursions,
                         const std::vector<Partner*>& partners) {
  Graph home = graph;
  for (size_t left = excursions.size(); left > 0; --left) {
    const Excursion& excursion = excursions[left - 1];
    Partner* partner = partners.empty() ? nullptr : partners[left - 1];
    const auto first = home.nodes.begin() + excursion.begin;
    *first = {ops::Handover{partner, excursion.sent, excursion.is_head}, excursion.returned};
    home.nodes.erase(first + 1, home.nodes.begin() + excursion.end);
  }
  keep_only_used_caches(home);
  return home;
}

}  // namespace burro
