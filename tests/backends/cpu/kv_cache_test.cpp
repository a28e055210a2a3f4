#include "backends/cpu/kv_cache.hpp"

#include <gmock/gmock.h>

#include "backends/cpu/instruction_set.hpp"

namespace burro::cpu {
namespace {

// The disk cache knows a model by such bytes.
TEST(KvCache, KeepsNothingOfWhatLiesBehindAHead) {
  constexpr int64_t head_size = panel_rows + 3;
  for (const CacheType type : {CacheType::f32, CacheType::f16, CacheType::q8, CacheType::q4}) {
    StatePools pools;
    const KvCache cache({{1, head_size, head_size}}, type, kernels_for(chosen_instruction_set()),
                        pools);
    StatePool& pages = pools[StateKind::page];
    pages.reserve(2);
    for (const PageId page : {0, 1}) {
      std::vector<float> head(head_size, 1);
      head.resize(2 * panel_rows, static_cast<float>(page));
      std::vector<float> scratch(2 * head.size(), static_cast<float>(page));
      cache.store({page, 0, 0, 0}, head.data(), head.data(),
                  reinterpret_cast<std::byte*>(scratch.data()));
    }
    EXPECT_TRUE(std::ranges::equal(pages.piece(0), pages.piece(1))) << to_string(type);
  }
}

}  // namespace
}  // namespace burro::cpu
