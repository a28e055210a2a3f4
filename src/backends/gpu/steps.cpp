#include "backends/gpu/steps.hpp"

#include <algorithm>
#include <stdexcept>
#include <type_traits>

namespace burro::gpu {
namespace {

// kernels/activations.inc goes by their numbers.
static_assert(static_cast<int>(last_activation) == 11 && static_cast<int>(Activation::relu) == 6);

template <class Kind, class... Kinds>
constexpr bool is_one_of = (std::is_same_v<Kind, Kinds> || ...);

bool has_kernel(const Graph& /*graph*/, const ops::Experts& op) {
  return !op.shares_scale_inputs;
}

bool has_kernel(const Graph& graph, const ops::Route& op) {
  return op.groups == 1 && op.least_share == 0 && graph.width(op.logits) <= most_routed_experts;
}

bool has_kernel(const Graph& graph, const ops::Attention& op) {
  const CacheShape& shape = graph.caches[op.cache];
  return (op.reach == Reach::earlier || op.reach == Reach::chunk) &&
         op.distance_biases == no_value && shape.key_size <= widest_key &&
         shape.value_size <= 2 * group_threads;
}

bool has_kernel(const Graph& graph, const ops::SelectWanted& op) {
  return graph.values[op.input].type == ElementType::f32;
}

template <class Kind>
bool has_kernel(const Graph& /*graph*/, const Kind& /*op*/) {
  return is_one_of<Kind, ops::Linear, ops::Norm, ops::Rope, ops::StoreKeyValue, ops::Slice,
                   ops::Add, ops::Subtract, ops::Multiply, ops::SoftCap, ops::Clamp, ops::Activate>;
}

Step make_step(Workspace& workspace, const Node& node, const ops::Norm& op) {
  const auto norm = bind_norm(workspace, op, workspace.graph().width(op.input));
  return [&, norm](const Rows& rows) {
    norm(workspace.value(op.input, rows), workspace.value(node.outputs[0], rows), rows.count);
  };
}

Step map_step(Workspace& workspace, const Node& node, MapParameters map, ValueId left,
              ValueId right = no_value) {
  const Graph& graph = workspace.graph();
  const bool is_constant = right != no_value && graph.values[right].constant;
  const Stretch constant = is_constant ? workspace.vector(right) : Stretch();
  map.width = graph.width(node.outputs[0]);
  map.left_stride = workspace.stride(left);
  map.output_stride = workspace.stride(node.outputs[0]);
  if (right != no_value) {
    map.setting = map.width / graph.width(right);
    map.right_stride = is_constant ? 0 : workspace.stride(right);
  }
  return [=, &workspace, &node](const Rows& rows) {
    const Rows left_rows = map.kind == map_select ? Rows{0, workspace.row_count(token_axis)} : rows;
    workspace.device().launch(
        {.kernel = Kernel::map,
         .groups = {groups_for(map.width), rows.count, 1},
         .buffers = {workspace.value(left, left_rows),
                     is_constant ? constant : workspace.value(right, rows),
                     workspace.value(node.outputs[0], rows), workspace.batch_rows(wanted_axis)},
         .parameters = bytes_of(map)});
  };
}

Step make_step(Workspace& workspace, const Node& node, const ops::Add& op) {
  return map_step(workspace, node, {map_add}, op.left, op.right);
}

Step make_step(Workspace& workspace, const Node& node, const ops::Subtract& op) {
  return map_step(workspace, node, {map_subtract}, op.left, op.right);
}

Step make_step(Workspace& workspace, const Node& node, const ops::Multiply& op) {
  return map_step(workspace, node, {map_multiply}, op.left, op.right);
}

Step make_step(Workspace& workspace, const Node& node, const ops::Activate& op) {
  return map_step(workspace, node, {map_activate, static_cast<uint>(op.activation)}, op.input);
}

Step make_step(Workspace& workspace, const Node& node, const ops::SoftCap& op) {
  return map_step(workspace, node, {.kind = map_soft_cap, .bound = op.cap}, op.input);
}

Step make_step(Workspace& workspace, const Node& node, const ops::Clamp& op) {
  return map_step(workspace, node, {.kind = map_clamp, .bound = op.limit}, op.input);
}

Step make_step(Workspace& workspace, const Node& node, const ops::Slice& op) {
  return map_step(workspace, node, {map_slice, static_cast<uint>(op.first)}, op.input);
}

Step make_step(Workspace& workspace, const Node& node, const ops::SelectWanted& op) {
  return map_step(workspace, node, {map_select}, op.input);
}

Step make_step(Workspace& workspace, const Node& node, const ops::Rope& op) {
  const RopeParameters rope{.width = static_cast<uint>(workspace.graph().width(op.input)),
                            .stride = workspace.stride(op.input),
                            .head_size = static_cast<uint>(op.head_size),
                            .pairs = static_cast<uint>(workspace.graph().width(op.table) / 2),
                            .table_stride = workspace.stride(op.table),
                            .is_adjacent = op.pairing == Pairing::adjacent};
  return [&, rope](const Rows& rows) {
    workspace.device().launch(
        {.kernel = Kernel::rope,
         .groups = {groups_for(rope.width), rows.count, 1},
         .buffers = {workspace.value(op.input, rows), workspace.value(op.table, rows),
                     workspace.value(node.outputs[0], rows)},
         .parameters = bytes_of(rope)});
  };
}

CacheParameters cache_parameters(const Workspace& workspace, CacheId cache, ValueId keys,
                                 ValueId values) {
  const CacheShape& shape = workspace.graph().caches[cache];
  return {.heads = static_cast<uint>(shape.heads),
          .key_size = static_cast<uint>(shape.key_size),
          .value_size = static_cast<uint>(shape.value_size),
          .window = static_cast<uint>(shape.window),
          .key_stride = workspace.stride(keys),
          .value_stride = workspace.stride(values)};
}

Step make_step(Workspace& workspace, const Node& /*node*/, const ops::StoreKeyValue& op) {
  const CacheParameters store = cache_parameters(workspace, op.cache, op.keys, op.values);
  return [&, store, cache = workspace.cache(op.cache)](const Rows& rows) {
    workspace.device().launch(
        {.kernel = Kernel::store_key_value,
         .groups = {store.heads, rows.count, 1},
         .buffers = {workspace.value(op.keys, rows), workspace.value(op.values, rows), cache,
                     workspace.batch_rows(token_axis), workspace.page_tables()},
         .parameters = bytes_of(store)});
  };
}

Step make_step(Workspace& workspace, const Node& node, const ops::Attention& op) {
  CacheParameters attention = cache_parameters(workspace, op.cache, op.queries, node.outputs[0]);
  const int64_t heads = workspace.graph().width(op.queries) / attention.key_size;
  attention.head_group = heads / attention.heads;
  attention.is_chunked = op.reach == Reach::chunk;
  attention.has_sinks = op.sinks != no_value;
  attention.scale = op.scale;
  attention.cap = op.cap;
  const Stretch cache = workspace.cache(op.cache);
  const Stretch sinks = workspace.vector(op.sinks);
  const int64_t axis = workspace.graph().axis_of(node);
  return [=, &workspace, &node, &op](const Rows& rows) {
    workspace.device().launch(
        {.kernel = Kernel::attention,
         .groups = {heads, rows.count, 1},
         .buffers = {workspace.value(op.queries, rows), workspace.value(node.outputs[0], rows),
                     cache, workspace.batch_rows(axis), workspace.page_tables(), sinks},
         .parameters = bytes_of(attention)});
  };
}

Step make_step(Workspace& workspace, const Node& node, const ops::Route& op) {
  const ChoiceParameters route{.experts = static_cast<uint>(workspace.graph().width(op.logits)),
                               .token_choices = static_cast<uint>(op.count),
                               .choice_stride = workspace.stride(node.outputs[0]),
                               .stride = workspace.stride(op.logits),
                               .flags = (op.renormalize ? renormalizes : 0) |
                                        (op.scoring == Scoring::sigmoid ? scores_by_sigmoid : 0) |
                                        (op.preferences != no_value ? has_preferences : 0) |
                                        (op.scales != no_value ? has_scales : 0)};
  const Stretch preferences = workspace.vector(op.preferences);
  const Stretch scales = workspace.vector(op.scales);
  return [=, &workspace, &node, &op](const Rows& rows) {
    workspace.device().launch(
        {.kernel = Kernel::route,
         .groups = {1, rows.count, 1},
         .buffers = {workspace.value(op.logits, rows), workspace.value(node.outputs[0], rows),
                     workspace.value(node.outputs[1], rows), preferences, scales},
         .parameters = bytes_of(route)});
  };
}

template <class Kind>
requires(!is_one_of<Kind, ops::Linear, ops::Experts>) Step
    make_step(Workspace& /*workspace*/, const Node& /*node*/, const Kind& /*op*/) {
  throw std::logic_error("an op has no GPU kernel");
}

}  // namespace

bool can_run(const Graph& graph, const Node& node) {
  const auto has_its_kernels = [&](ValueId id) { return has_kernels(graph.values[id].type); };
  return graph.axis_of(node) != source_axis &&
         std::ranges::all_of(matrices_of(node), has_its_kernels) &&
         std::visit([&](const auto& op) { return has_kernel(graph, op); }, node.op);
}

Step make_step(Workspace& workspace, const Node& node) {
  return std::visit([&](const auto& op) { return make_step(workspace, node, op); }, node.op);
}

std::function<void(Stretch, Stretch, int64_t)> bind_norm(Workspace& workspace,
                                                         const ops::Norm& norm, int64_t width) {
  const ValueId either = norm.weight != no_value ? norm.weight : norm.bias;
  const bool has_row_weights = either != no_value && workspace.graph().width(either) > norm.size;
  const NormParameters parameters{
      .size = static_cast<uint>(norm.size),
      .stride = static_cast<uint>(stride_for(width)),
      .weight_step = has_row_weights ? static_cast<uint>(norm.size) : 0,
      .flags = (norm.weight != no_value ? has_weight : 0) | (norm.bias != no_value ? has_bias : 0) |
               (norm.kind == NormKind::layer ? centres : 0),
      .divisor = norm.kind == NormKind::length ? 1 : static_cast<float>(norm.size),
      .epsilon = norm.epsilon};
  const Stretch weight = workspace.vector(norm.weight);
  const Stretch bias = workspace.vector(norm.bias);
  return [=, &workspace](Stretch input, Stretch output, int64_t rows) {
    workspace.device().launch({.kernel = Kernel::norm,
                               .groups = {width / parameters.size, rows, 1},
                               .buffers = {input, output, weight, bias},
                               .parameters = bytes_of(parameters)});
  };
}

}  // namespace burro::gpu
