#pragma once

#include <span>

namespace burro {

// Whether scores become probabilities by a softmax, by a sigmoid of each, or not at all.
enum class ClassScores { exclusive, independent, raw };

void turn_into_probabilities(ClassScores kind, std::span<float> scores);

}  // namespace burro
