#pragma once

#include <atomic>
#include <cstdint>

// A program that links burro_counted_allocations has its operator new replaced.
namespace burro::testing {

// The calls of operator new, on all threads.
inline std::atomic<int64_t> allocations = 0;

// If it is above 0, each allocation of this thread lowers it, and the one that brings it to 0
// fails.
inline thread_local int64_t allocations_left = 0;

}  // namespace burro::testing
