// Connected components of a list of edges.
#include "forest.cuh"

// One thread an edge.
__global__ void unite_edges(const int* a, const int* b, int n_edges, int* parent) {
  const Offset edge = thread_number();
  if (edge < n_edges) unite(parent, a[edge], b[edge]);
}

// One thread a node. Paths are still halved, which keeps a long chain cheap, so the answer goes
// to another array: in `parent`, a late halving could overwrite it with a mere ancestor.
__global__ void find_roots(int* parent, int n_nodes, int* root) {
  const Offset node = thread_number();
  if (node < n_nodes) root[node] = find(parent, int(node));
}
