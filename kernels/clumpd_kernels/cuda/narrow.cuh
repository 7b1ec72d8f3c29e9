// What the two searches for few columns share: one thread measures its query against runs of
// points.
#pragma once

#include "visitor.cuh"

template <class Real, int Dim>
struct alignas(Dim % 2                   ? sizeof(Real)
               : Dim * sizeof(Real) < 16 ? 8
                                         : 16) Point {
  Real at[Dim];
};

template <class Real, int Dim, bool Manhattan, class Visit>
struct Scanner {
  const Point<Real, Dim>* const all;
  const int self;
  const Point<Real, Dim> query;
  Visit& visitor;
  Real limit;

  __device__ Scanner(const Real* points, int self, Visit& visitor)
      : all(reinterpret_cast<const Point<Real, Dim>*>(points)),
        self(self),
        query(all[self]),
        visitor(visitor) {
    refresh();
  }
  __device__ void refresh() { limit = rounded_up<Real>(visitor.reach(), Dim); }
  __device__ bool done() const { return limit < 0; }

  __device__ void scan(int first, int end) {
    const float sure = Visit::WITHIN ? rounded_down(visitor.reach(), Dim) : 0;
    end = min(end, visitor.end);
    for (int j = max(first, visitor.begin); j < end && !done(); ++j) {
      const Point<Real, Dim> target = all[j];
      Length<Real, Manhattan> length;
#pragma unroll
      for (int d = 0; d < Dim; ++d) length.add(query.at[d] - target.at[d]);
      const Real squared = length.squared();
      if (squared > limit || j == self || !visitor.wants(j)) continue;
      if (sizeof(Real) == 8) {
        visitor.visit(j, squared);
      } else {
        visitor.visit(j,
                      squared < sure ? 0 : squared_distance<Manhattan>(query.at, target.at, Dim));
      }
      refresh();
    }
  }
};
