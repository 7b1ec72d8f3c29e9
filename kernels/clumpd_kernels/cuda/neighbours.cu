// The k nearest neighbours of points. One thread a query.
#include "spatial.cuh"
#include "tiled.cuh"

// A heap with the farthest on top, which starts full of infinities. Its slots are rows of a matrix
// with a column for each query, so k is not limited by registers, and a warp's reads coalesce.
struct Nearest : Visitor {
  double* const squared;
  int* const others;
  const int k, n_queries;
  double top = infinity();

  __device__ Nearest(double* squared, int* others, int k, int n_queries)
      : squared(squared), others(others), k(k), n_queries(n_queries) {}
  __device__ Offset at(int slot) const { return Offset(slot) * n_queries + thread_number(); }
  __device__ double reach() const { return top > 0 ? top : -1; }
  __device__ void visit(int j, double found) {
    if (found >= top) return;
    int slot = 0;
    top = found;
    for (int child = 1; child < k; child = 2 * slot + 1) {
      double below = squared[at(child)];
      if (child + 1 < k && squared[at(child + 1)] > below) below = squared[at(++child)];
      if (below <= found) break;
      if (!slot) top = below;
      squared[at(slot)] = below, others[at(slot)] = others[at(child)];
      slot = child;
    }
    squared[at(slot)] = found, others[at(slot)] = j;
  }
};

template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    find_nearest(const Search search, int k, double* squared, int* others) {
  Nearest visitor(squared, others, k, search.queries.count);
  search.run(visitor);
}
