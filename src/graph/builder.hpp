#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "graph/graph.hpp"

namespace burro {

struct Routing {
  ValueId choices;
  ValueId shares;
};

// Appends ops to a graph, checking their operands' shapes and working out their results'.
class GraphBuilder {
 public:
  // Copies of one weight give the same value.
  ValueId constant(const Weight& weight);

  CacheId cache(const CacheShape& shape);

  ValueId tokens();
  ValueId positions();
  ValueId gather(ValueId table, ValueId indices);
  ValueId matmul(ValueId input, ValueId weight);
  ValueId norm(const ops::Norm& norm);
  ValueId rotation_table(const ops::RotationTable& table);
  ValueId rope(const ops::Rope& rope);
  void store_key_value(const ops::StoreKeyValue& store);
  ValueId attention(const ops::Attention& attention);
  Routing route(const ops::Route& route);
  ValueId experts(const ops::Experts& experts);
  ValueId add(ValueId left, ValueId right);
  ValueId multiply(ValueId left, ValueId right);
  ValueId activate(ValueId input, Activation activation);

  int64_t width(ValueId id) const { return graph_.width(id); }

  Graph finish(ValueId output);

 private:
  ValueId append(Op op, ElementType type, Shape shape);
  ValueId append_rows(Op op, int64_t row_width);
  void require(bool fits, std::string_view op, ValueId first, ValueId second) const;

  Graph graph_;
  std::map<const void*, ValueId> constants_;
};

}  // namespace burro
