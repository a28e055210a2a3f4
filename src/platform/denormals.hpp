#pragma once

#include <cstdint>

namespace burro {

// While it lives, this thread treats denormal floats as zero. Some processors are a hundred times
// slower on them, and results would depend on the thread if the threads' modes differed.
class FlushDenormals {
 public:
  FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals();

 private:
  uint64_t earlier_mode_;
};

}  // namespace burro
