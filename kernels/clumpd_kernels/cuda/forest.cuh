// Lock-free union-find, after ECL-CC (Jaiganesh and Burtscher, 2018).
// Roots only ever move to a lower index: a stale read costs a retry, never a wrong link.
#pragma once

#include "prelude.cuh"

// Halves the path on the way. Racing threads each write some ancestor, and any ancestor will do.
// The reads may come from this multiprocessor's cache, or all would queue on a large set's root.
__device__ inline int find(int* parent, int node) {
  for (int above; (above = parent[node]) != node;) {
    const int beyond = parent[above];
    if (beyond != above) parent[node] = beyond;
    node = beyond;
  }
  return node;
}

// Returns a node at or near the root of the joined set.
__device__ inline int unite(int* parent, int a, int b) {
  a = find(parent, a), b = find(parent, b);
  while (a != b) {
    const int high = max(a, b);
    a = min(a, b);
    b = atomicCAS(parent + high, high, a);
    if (b == high) break;
  }
  return a;
}
