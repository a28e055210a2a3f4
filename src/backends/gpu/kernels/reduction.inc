// Combines a value of every thread, through the first 272 floats of the scratch. It uses no
// subgroup operation, so it holds for any subgroup size.

CONSTANT uint reduction_floats = 272u;

FUNCTION float combined(float left, float right, bool takes_maximum) {
  return takes_maximum ? max(left, right) : left + right;
}

FUNCTION float over_group(float value, bool takes_maximum) {
  uint side = 16u;
  scratch[thread] = value;
  barrier();
  if (thread < side) {
    for (uint other = thread + side; other < group_threads; other += side) {
      value = combined(value, scratch[other], takes_maximum);
    }
    scratch[group_threads + thread] = value;
  }
  barrier();
  value = scratch[group_threads];
  for (uint other = 1u; other < side; ++other) {
    value = combined(value, scratch[group_threads + other], takes_maximum);
  }
  return value;
}
