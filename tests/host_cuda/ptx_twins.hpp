// The host's twins of the wrappers in ptx.cuh, after the PTX manual.
#pragma once

#include "builtins.hpp"

inline unsigned short to_half(float value) {
  return __builtin_bit_cast(unsigned short, _Float16(value));
}

inline float from_half(unsigned short half) { return __builtin_bit_cast(_Float16, half); }

inline int afresh(int value) { return value; }

namespace host {

struct MmaLane {
  float* c;
  unsigned a[4], b[2];
};

void mma(void** of_lane);

}  // namespace host

inline void mma_16x8x16(float (&c)[4], uint4 a, uint2 b) {
  host::MmaLane own = {c, {a.x, a.y, a.z, a.w}, {b.x, b.y}};
  host::warp_collective(&own, host::mma);
}

inline void copy_async(uint4* shared, const uint4* global) { host::queue_copy(shared, global); }
inline void commit_copies() { host::commit_copies(); }
template <int Pending>
void wait_for_copies() {
  host::wait_for_copies(Pending);
}
