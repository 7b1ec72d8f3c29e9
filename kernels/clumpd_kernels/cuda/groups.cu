// Gives each node of a search the group that all its targets share, so that it can be skipped
// whole.
#include "heap.cuh"
#include "visitor.cuh"

__device__ inline int shared_group(int a, int b) {
  return a == ABSENT ? b : b == ABSENT || a == b ? a : MIXED;
}

// One thread a node of the level that starts at `level`, and then the levels above.
__global__ void group_nodes(const int* of_point, int leaf_size, int first_leaf, int* of_node,
                            int level) {
  fold_levels(level, [&](int node) {
    if (node < first_leaf) {
      of_node[node] = shared_group(of_node[2 * node], of_node[2 * node + 1]);
      return;
    }
    const int* members = of_point + Offset(node - first_leaf) * leaf_size;
    int group = ABSENT;
    for (int place = 0; place < leaf_size; ++place) group = shared_group(group, members[place]);
    of_node[node] = group;
  });
}
