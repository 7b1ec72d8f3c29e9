// The search for a fixed reach in two or three columns, over the buckets of buckets.py. It reads
// every point of 3 or 9 runs, so it is for tables in which no bucket is crowded.
#pragma once

#include "narrow.cuh"

struct Buckets {
  double steps_per_unit;
  double lines_per_unit;
  int second_stride;
  int third_stride;
  int mask;

  template <class Real>
  __device__ int of(const Real* point, int width) const {
    auto whole = [&](int column, double per_unit) -> unsigned {
      if (column >= width) return 0;
      return static_cast<long long>(floor(min(max(point[column] * per_unit, -FARTHEST), FARTHEST)));
    };
    return (whole(0, steps_per_unit) + whole(1, lines_per_unit) * second_stride +
            whole(2, lines_per_unit) * third_stride) &
           mask;
  }
};

template <class Real, int Dim>
struct GridSearch {
  Queries queries;
  const Real* points;  // In the order of their buckets. Zeros fill the rows up to Dim.
  const int* starts;
  Buckets buckets;
  int n_points;
  int manhattan;

  __device__ int width() const { return Dim; }
  __device__ const Real* point(int position) const { return points + Offset(position) * Dim; }

  template <class Visit>
  __device__ void run(Visit& visitor) const {
    if (queries.real()) manhattan ? walk<true>(visitor) : walk<false>(visitor);
  }

  // The query's own line first. A warp's threads read the same few buckets of each line.
  template <bool Manhattan, class Visit>
  __device__ void walk(Visit& visitor) const {
    Scanner<Real, Dim, Manhattan, Visit> scanner(points, queries.position(), visitor);
    const unsigned own = buckets.of(scanner.query.at, Dim);
#pragma unroll 1
    for (int line = 0; line < (Dim == 2 ? 3 : 9) && !scanner.done(); ++line) {
      const unsigned across = (line + 1) % 3 - 1, up = (line / 3 + 1) % 3 - 1;
      const int low =
          (own + across * buckets.second_stride + up * buckets.third_stride - 1) & buckets.mask;
      const int high = (low + 3) & buckets.mask, end = starts[high];
      int first = starts[low];
#pragma unroll 1
      for (int wraps = high < low; wraps >= 0; --wraps, first = 0) {
        scanner.scan(first, wraps ? n_points : end);
      }
    }
  }
};
