// The search for few columns: a complete binary tree of boxes over points in Hilbert order.
// Nodes are numbered as a heap, from 1, and each leaf holds LEAF positions.
#pragma once

#include "narrow.cuh"

template <class Real, int Dim>
struct Box {
  Point<Real, Dim> low, high;
};

template <class Real, int Dim>
struct SpatialSearch {
  Queries queries;
  const Real* points;  // Zeros fill the rows up to Dim.
  const Real* boxes;
  int n_points;
  int first_leaf;
  int manhattan;

  __device__ int width() const { return Dim; }
  __device__ const Real* point(int position) const { return points + Offset(position) * Dim; }

  template <class Visit>
  __device__ void run(Visit& visitor) const {
    if (!queries.real() || visitor.begin >= visitor.end) return;
    if constexpr (!Visit::WEIGHTED) {
      if (manhattan) return walk<true>(visitor);
    }
    walk<false>(visitor);
  }

  // Scans the query's own leaf, then the sibling of each node above it: near targets come first,
  // a warp's threads walk the same nodes, and the walk needs no stack.
  template <bool Manhattan, class Visit>
  __device__ void walk(Visit& visitor) const {
    Scanner<Real, Dim, Manhattan, Visit> scanner(points, queries.position(), visitor);
    const Real* const query = scanner.query.at;
    const int least_leaf = first_leaf + visitor.begin / LEAF,
              last_leaf = first_leaf + (min(visitor.end, n_points) - 1) / LEAF;

    auto first_in = [&](int node, int height) { return ((node << height) - first_leaf) * LEAF; };
    auto enters = [&](int node, int height) {
      if (node < least_leaf >> height || node > last_leaf >> height) return false;
      const Box<Real, Dim> box = reinterpret_cast<const Box<Real, Dim>*>(boxes)[node];
      Length<Real, Manhattan> gap;
#pragma unroll
      for (int d = 0; d < Dim; ++d)
        gap.add(query[d] - min(max(query[d], box.low.at[d]), box.high.at[d]));
      if (gap.squared() > scanner.limit) return false;
      if constexpr (Visit::COUNTS) {
        if (height > 1 && covers<Manhattan>(query, box, visitor.reach())) {
          visitor.take(node, min(LEAF << height, n_points - first_in(node, height)));
          scanner.refresh();
          return false;
        }
      }
      return visitor.wants_node(node);
    };
    auto scan = [&](int leaf) {
      scanner.scan(first_in(leaf, 0), min(first_in(leaf, 0) + LEAF, n_points));
    };

    int top = first_leaf + scanner.self / LEAF;
    if (enters(top, 0)) scan(top);
    for (int top_height = 0; top > 1 && !scanner.done(); top /= 2, ++top_height) {
      const int near = top & 1;  // Which child of the sibling's nodes faces the query.
      int node = top ^ 1, height = top_height;
      while (!scanner.done()) {
        if (enters(node, height)) {
          if (height == top_height) scanner.refresh();  // Other threads may have lowered it.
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

  template <bool Manhattan>
  __device__ static bool covers(const Real* query, const Box<Real, Dim>& box, double reach) {
    Length<double, Manhattan> span;
#pragma unroll
    for (int d = 0; d < Dim; ++d)
      span.add(max(double(query[d]) - box.low.at[d], double(box.high.at[d]) - query[d]));
    return span.squared() <= reach;
  }
};
