#include "backends/cpu/steps/expert_groups.hpp"

#include <algorithm>
#include <utility>

namespace burro::cpu {

ExpertGroups::ExpertGroups(int64_t experts, Buffer choices, Buffer shares)
    : choices_(choices),
      shares_(shares),
      next_slot_(experts),
      slot_of_choice_(choices.capacity * choices.width),
      choice_counts_(choices.capacity),
      slots_(slot_of_choice_.size()) {
  groups_.reserve(experts + capacity() / fewest_group_tokens);
}

void ExpertGroups::sort(const Rows& rows, int64_t group_tokens) {
  const auto for_each_choice = [&](const auto& visit) {
    for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
      const int32_t* experts = choices_.row<int32_t>(row);
      for (int64_t choice = 0; choice < choices_.width; ++choice) {
        if (experts[choice] != no_expert) {
          visit(row, choice, experts[choice]);
        }
      }
    }
  };
  std::ranges::fill(next_slot_, 0);
  for_each_choice(
      [&](int64_t /*row*/, int64_t /*choice*/, int32_t expert) { ++next_slot_[expert]; });

  groups_.clear();
  int32_t first = 0;
  for (int64_t expert = 0; expert < std::ssize(next_slot_); ++expert) {
    const int32_t count = std::exchange(next_slot_[expert], first);
    const int64_t parts = divide_rounding_up(count, group_tokens);
    for (int64_t part = 0; part < parts; ++part) {
      const int64_t begin = count * part / parts;
      groups_.push_back({expert, first + begin, count * (part + 1) / parts - begin});
    }
    first += count;
  }
  used_slots_ = first;
  std::fill_n(choice_counts_.begin(), rows.count, 0);
  for_each_choice([&](int64_t row, int64_t choice, int32_t expert) {
    const int32_t slot = next_slot_[expert]++;
    slots_[slot] = {static_cast<int32_t>(row), shares_.row(row)[choice]};
    const int64_t token = row - rows.first;
    slot_of_choice_[token * choices_.width + choice_counts_[token]++] = slot;
  });
}

int64_t ExpertGroups::chosen_experts() const {
  int64_t count = 0;
  for (size_t index = 0; index < groups_.size(); ++index) {
    count += index == 0 || groups_[index].expert != groups_[index - 1].expert;
  }
  return count;
}

}  // namespace burro::cpu
