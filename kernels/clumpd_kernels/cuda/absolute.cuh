// The screen for Manhattan distances in many columns, which are no product. It sums differences in
// the points' own type.
#pragma once

#include "visitor.cuh"

// Has each thread's visitor visit the targets of the given tiles that the screen cannot rule out.
// A thread sums for a warp's worth of targets at a time, whose cells all threads read together.
template <class Real, class Visit, class TileAt, class Measure>
__device__ inline void scan_tiles(const Real* points, int n_points, int width, int query, bool real,
                                  int n_tiles, TileAt tile_at, Visit& visitor, Measure measure) {
  constexpr int SPAN = 16;  // The columns staged at a time.
  __shared__ int query_of[BLOCK];
  __shared__ Real of_queries[SPAN][BLOCK + 1];
  __shared__ Four<Real> of_targets[SPAN][WARP / 4 + 1];
  query_of[threadIdx.x] = query;
  for (int part = 0; part < n_tiles * (TILE / WARP); ++part) {
    const int first = tile_at(part / (TILE / WARP)) * TILE + part % (TILE / WARP) * WARP;
    Length<Real, true> lengths[WARP];
    for (int left = 0; left < width; left += SPAN) {
      const int column = threadIdx.x % SPAN;
      auto cell = [&](int position) {
        return points[Offset(min(position, n_points - 1)) * width + min(left + column, width - 1)];
      };
      __syncthreads();
      if (width > SPAN || !part) {
#pragma unroll 4
        for (int k = threadIdx.x / SPAN; k < BLOCK; k += BLOCK / SPAN)
          of_queries[column][k] = cell(query_of[k]);
      }
      for (int k = threadIdx.x / SPAN; k < WARP; k += BLOCK / SPAN)
        of_targets[column][k / 4].of[k % 4] = cell(first + k);
      __syncthreads();
#pragma unroll 2
      for (int c = 0; c < min(SPAN, width - left); ++c) {
        const Real own = of_queries[c][threadIdx.x];
#pragma unroll
        for (int k = 0; k < WARP / 4; ++k) {
          const Four<Real> theirs = of_targets[c][k];
#pragma unroll
          for (int m = 0; m < 4; ++m) lengths[4 * k + m].add(own - theirs.of[m]);
        }
      }
    }
    const Real limit = rounded_up<Real>(real ? visitor.reach() : -1, width);
    unsigned bits = 0;
#pragma unroll
    for (int k = 0; k < WARP; ++k) bits |= unsigned(lengths[k].squared() <= limit) << k;
    for (; bits && visitor.reach() >= 0; bits &= bits - 1) {
      const int j = first + __ffs(bits) - 1;
      if (j == query || j < visitor.begin || j >= min(visitor.end, n_points)) continue;
      if (visitor.wants(j)) visitor.visit(j, measure(j));
    }
  }
  __syncthreads();
}
