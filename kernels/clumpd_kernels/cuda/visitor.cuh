// What a search asks of the thing that it does with pairs.
//
// A search gives each thread one query, and calls visit(j, squared distance) for at least every
// other position j in [begin, end) that is within reach() and wanted. It stores no pairs. All
// searches take the same visitors, which override what they need of this one.
#pragma once

#include "prelude.cuh"

constexpr int ABSENT = -1;  // The group of a position that is no target.
constexpr int MIXED = -2;   // The group of a node whose targets are in several.

struct Groups {
  const int* of_point;
  const int* of_node;
};

struct Quota {
  const long long* of_point;
  const long long* of_node;  // At most `need`.
  long long need;
  int weighted;  // If not, each point weighs one.

  __device__ long long of(Offset position) const { return weighted ? of_point[position] : 1; }
};

constexpr double MAX_WEIGHT = 0.5;

struct Visitor {
  // If set, `group` and `groups` are, and a search may skip targets in the query's own group.
  static constexpr bool GROUPED = false;
  // If set, `weight()` and `weights` are. Reach is then for a target of MAX_WEIGHT, and shrinks in
  // proportion to the sum of the two weights.
  static constexpr bool WEIGHTED = false;
  // If set, only whether a target is within reach matters, and one that surely is may come as 0.
  static constexpr bool WITHIN = false;
  // If set, a search may call take(node, its size) in place of visiting a node wholly within reach.
  static constexpr bool COUNTS = false;

  int begin = 0, end = 0x7fffffff;

  // A visitor also has `double reach()`: a squared distance, or negative once it is done.

  __device__ bool wants(int) { return true; }
  __device__ bool wants_node(int) { return true; }
};

// Wants the targets in other groups than its query's.
struct GroupedVisitor : Visitor {
  static constexpr bool GROUPED = true;
  const Groups groups;
  const int group;

  __device__ GroupedVisitor(Groups groups, int group) : groups(groups), group(group) {}
  __device__ bool foreign(int other) const { return other != ABSENT && other != group; }
  __device__ bool wants(int j) { return foreign(groups.of_point[j]); }
  __device__ bool wants_node(int node) { return foreign(groups.of_node[node]); }
};

// The positions that search: one a thread, ascending.
struct Queries {
  const int* positions;
  int count;

  // Threads past the end stand in for the last query, and report nothing.
  __device__ bool real() const { return thread_number() < count; }
  __device__ int position() const { return positions[min(thread_number(), Offset(count) - 1)]; }
};
