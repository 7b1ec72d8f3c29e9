// DBSCAN's three searches. One thread a query; `limit` is eps as a squared distance.
#include "forest.cuh"
#include "spatial.cuh"
#include "tiled.cuh"

struct Counter : Visitor {
  const double limit;
  int missing;

  __device__ Counter(double limit, int missing) : limit(limit), missing(missing) {}
  __device__ double reach() const { return missing > 0 ? limit : -1; }
  __device__ void visit(int, double squared) { missing -= squared <= limit; }
};

// Stops at min_samples, so the denser the data, the sooner.
template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    find_dense(const Search search, const int* row, double limit, int min_samples, bool* dense) {
  Counter counter(limit, min_samples - 1);
  search.run(counter);
  if (search.queries.real()) dense[row[search.queries.position()]] = counter.missing <= 0;
}

// Groups are roots as they were before this launch; the forest tells which have joined since.
struct Linker : GroupedVisitor {
  const double limit;
  int* const parent;
  int root;

  __device__ Linker(Groups groups, int self, double limit, int* parent)
      : GroupedVisitor(groups, groups.of_point[self]), limit(limit), parent(parent), root(group) {}
  __device__ bool apart(int other) {
    if (!foreign(other) || other == root) return false;
    return other == MIXED || find(parent, other) != (root = find(parent, root));
  }
  __device__ bool wants(int j) { return apart(groups.of_point[j]); }
  __device__ bool wants_node(int node) { return apart(groups.of_node[node]); }
  __device__ double reach() const { return limit; }
  __device__ void visit(int j, double squared) {
    if (squared <= limit) root = unite(parent, root, groups.of_point[j]);
  }
};

// Links each member to those within `window` positions before it. A first launch with a short
// window makes dense regions one group each, which a second, over everything, then skips whole.
template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    link_members(const Search search, const Groups groups, double limit, int window, int* parent) {
  const int self = search.queries.position();
  Linker linker(groups, self, limit, parent);
  linker.begin = max(self - window, 0), linker.end = self;
  search.run(linker);
}

template <class Search>
struct NearestMember : GroupedVisitor {
  const Search& search;
  const int* const row;
  const double limit;
  double distance = infinity();
  int nearest = -1;

  __device__ NearestMember(const Search& search, Groups groups, const int* row, double limit)
      : GroupedVisitor(groups, ABSENT), search(search), row(row), limit(limit) {}
  __device__ double reach() const { return min(limit, widened(distance * distance)); }
  __device__ bool precedes(int a, int b) const {
    for (int column = 0; column < search.width(); ++column) {
      const auto of_a = search.point(a)[column], of_b = search.point(b)[column];
      if (of_a != of_b) return of_a < of_b;
    }
    return row[a] < row[b];
  }
  __device__ void visit(int j, double squared) {
    if (squared > limit) return;
    const double found = sqrt(squared);
    if (found < distance || (found == distance && precedes(j, nearest)))
      distance = found, nearest = j;
  }
};

template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    find_nearest_member(const Search search, const Groups members, const int* row, double limit,
                        int* nearest) {
  NearestMember<Search> visitor(search, members, row, limit);
  search.run(visitor);
  if (search.queries.real() && visitor.nearest >= 0) {
    nearest[row[search.queries.position()]] = row[visitor.nearest];
  }
}
