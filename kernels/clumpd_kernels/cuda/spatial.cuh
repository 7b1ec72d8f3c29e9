// The search for few columns: a complete binary tree of boxes over points in Hilbert order.
// Nodes are numbered as a heap, from 1, and each leaf holds LEAF positions.
#pragma once

#include "visitor.cuh"

template <class Real, int Dim>
struct alignas(Dim % 2                   ? sizeof(Real)
               : Dim * sizeof(Real) < 16 ? 8
                                         : 16) Point {
  Real at[Dim];
};

template <class Real, int Dim>
struct Box {
  Point<Real, Dim> low, high;
};

// The screen works in the points' own type. In float64 it rounds as the exact distance does, or
// lower; in float32 the limit is raised past its rounding and underflow.
__device__ inline double screen_limit(double reach, double) { return reach; }
__device__ inline float screen_limit(double reach, float) {
  return reach < 0 ? -1.f : float(reach * (1 + 0x1p-19)) + 0x1p-120f;
}

template <class Real, int Dim>
struct SpatialSearch {
  Queries queries;
  const Real* points;  // Zeros fill the rows up to Dim.
  const Real* boxes;
  int n_points;
  int first_leaf;

  __device__ int width() const { return Dim; }
  __device__ const Real* point(int position) const { return points + Offset(position) * Dim; }

  // Scans the query's own leaf, then the sibling of each node above it: near targets come first,
  // a warp's threads walk the same nodes, and the walk needs no stack.
  template <class Visit>
  __device__ void run(Visit& visitor) const {
    if (!queries.real()) return;
    const auto* all = reinterpret_cast<const Point<Real, Dim>*>(points);
    const int self = queries.position(), end = min(visitor.end, n_points);
    if (visitor.begin >= end) return;
    const Point<Real, Dim> query = all[self];
    const int least_leaf = first_leaf + visitor.begin / LEAF,
              last_leaf = first_leaf + (end - 1) / LEAF;
    Real limit = screen_limit(visitor.reach(), Real());

    auto squared_gap = [&](const Point<Real, Dim>& low, const Point<Real, Dim>& high) {
      Real sum = 0;
#pragma unroll
      for (int d = 0; d < Dim; ++d) {
        const Real gap = query.at[d] - min(max(query.at[d], low.at[d]), high.at[d]);
        sum += gap * gap;
      }
      return sum;
    };
    auto reaches = [&](int node, int height) {
      if (node < least_leaf >> height || node > last_leaf >> height) return false;
      const Box<Real, Dim> box = reinterpret_cast<const Box<Real, Dim>*>(boxes)[node];
      return squared_gap(box.low, box.high) <= limit && visitor.wants_node(node);
    };
    auto scan = [&](int leaf) {
      const int first = (leaf - first_leaf) * LEAF;
      for (int j = max(first, visitor.begin); j < min(first + LEAF, end); ++j) {
        const Point<Real, Dim> target = all[j];
        Real sum = 0;
#pragma unroll
        for (int d = 0; d < Dim; ++d)
          sum += (query.at[d] - target.at[d]) * (query.at[d] - target.at[d]);
        if (sum > limit || j == self || !visitor.wants(j)) continue;
        visitor.visit(j, sizeof(Real) == 8 ? sum : squared_distance(query.at, target.at, Dim));
        limit = screen_limit(visitor.reach(), Real());
      }
    };

    int top = first_leaf + self / LEAF;
    if (reaches(top, 0)) scan(top);
    for (int top_height = 0; top > 1 && limit >= 0; top /= 2, ++top_height) {
      const int near = top & 1;  // Which child of the sibling's nodes faces the query.
      int node = top ^ 1, height = top_height;
      limit = screen_limit(visitor.reach(), Real());
      while (limit >= 0) {
        if (reaches(node, height)) {
          if (height) {
            node = 2 * node + near, --height;
            continue;
          }
          scan(node);
        }
        while (height < top_height && (node & 1) != near) node /= 2, ++height;
        if (height == top_height) break;
        node ^= 1;
      }
    }
  }
};
