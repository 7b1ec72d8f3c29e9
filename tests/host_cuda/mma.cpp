// mma.m16n8k16 with the PTX manual's fragment layouts, and the least precision that a device may
// have: subnormal inputs count as zero, and every term is truncated to the largest one's 24 bits.
#include "ptx_twins.hpp"

namespace host {

static float half_at(const unsigned* registers, int element) {
  const unsigned bits = registers[element / 2] >> element % 2 * 16 & 0xffff,
                 exponent = bits >> 10 & 31;
  const unsigned widened = (exponent == 31 ? 255 : exponent + 112) << 23 | (bits & 1023) << 13;
  return exponent ? __uint_as_float(bits >> 15 << 31 | widened) : 0;
}

void mma(void** of_lane) {
  float a[16][16], b[16][8], c[16][8];
  for (int lane = 0; lane < 32; ++lane) {
    const MmaLane& own = *static_cast<MmaLane*>(of_lane[lane]);
    const int group = lane / 4, pair = lane % 4 * 2;
    for (int i = 0; i < 8; ++i)
      a[group + i / 2 % 2 * 8][pair + i % 2 + i / 4 * 8] = half_at(own.a, i);
    for (int i = 0; i < 4; ++i) b[pair + i % 2 + i / 2 * 8][group] = half_at(own.b, i);
    for (int i = 0; i < 4; ++i) c[group + i / 2 * 8][pair + i % 2] = own.c[i];
  }
  for (int row = 0; row < 16; ++row) {
    // Products of two halves are exact in float32. Loops run over the 8 columns, for the
    // vectoriser.
    float terms[17][8], to_units[8], poison[8] = {};
    int largest[8] = {}, sum[8] = {};
    for (int k = 0; k < 17; ++k) {
      for (int n = 0; n < 8; ++n) terms[k][n] = k < 16 ? a[row][k] * b[k][n] : c[row][n];
    }
    for (int k = 0; k < 17; ++k) {
      for (int n = 0; n < 8; ++n) {
        largest[n] = max(largest[n], int(__float_as_uint(terms[k][n]) >> 23 & 255));
        poison[n] += terms[k][n] * 0;
      }
    }
    for (int n = 0; n < 8; ++n)
      to_units[n] = __uint_as_float((254 + 23 - max(largest[n], 24)) << 23);
    for (int k = 0; k < 17; ++k) {
      for (int n = 0; n < 8; ++n) sum[n] += int(terms[k][n] * to_units[n]);
    }
    for (int n = 0; n < 8; ++n) {
      const int magnitude = sum[n] < 0 ? -sum[n] : sum[n],
                spare = max(8 - __builtin_clz(magnitude | 1), 0);
      const float truncated = magnitude >> spare << spare;
      c[row][n] = (sum[n] < 0 ? -truncated : truncated) / to_units[n] + poison[n];
    }
  }
  for (int lane = 0; lane < 32; ++lane) {
    float* out = static_cast<MmaLane*>(of_lane[lane])->c;
    for (int i = 0; i < 4; ++i) out[i] = c[lane / 4 + i / 2 * 8][lane % 4 * 2 + i % 2];
  }
}

}  // namespace host
