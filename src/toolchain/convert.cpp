#include "toolchain/convert.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "tensor/views.hpp"
#include "toolchain/gguf_model.hpp"
#include "toolchain/output_check.hpp"
#include "toolchain/quantize/mix.hpp"

namespace burro {
namespace {

ElementType largest_float_tensors_type(const Checkpoint& checkpoint) {
  const auto bytes = [](const auto& named) {
    return is_float(named.second.type()) ? named.second.bytes() : 0;
  };
  return std::ranges::max_element(checkpoint.tensors, {}, bytes)->second.type();
}

}  // namespace

void convert_to_gguf(Checkpoint checkpoint, const std::filesystem::path& output,
                     std::optional<ElementType> type) {
  if (checkpoint.format == CheckpointFormat::gguf) {
    fail("{} is a GGUF file already; convert takes a Hugging Face folder",
         checkpoint.path.string());
  }
  check_output(output, {checkpoint.path});
  if (!type) {
    narrow_fp8_weights(checkpoint);
  }
  const GgufModel model(std::move(checkpoint));
  const ElementType matrix_type = type.value_or(largest_float_tensors_type(model.source()));
  Checkpoint contents = model.contents();
  contents.settings.set(file_type_key, file_type_of(matrix_type));
  for (auto& [name, weight] : contents.tensors) {
    if (!is_quantized(weight.type()) && !model.is_unrounded(name)) {
      weight = converted(weight, matrix_type);
    }
  }
  model.with(std::move(contents)).write(output, "converting");
}

}  // namespace burro
