// DBSCAN's searches. One thread a query; `limit` is eps as a squared distance.
#include "forest.cuh"
#include "grid.cuh"
#include "spatial.cuh"
#include "tiled.cuh"

struct Counter : Visitor {
  static constexpr bool WITHIN = true, COUNTS = true;
  const double limit;
  const Quota quota;
  long long missing;

  __device__ Counter(double limit, Quota quota, int self)
      : limit(limit), quota(quota), missing(quota.need - quota.of(self)) {}
  __device__ double reach() const { return missing > 0 ? limit : -1; }
  __device__ void visit(int j, double squared) {
    if (squared <= limit) missing -= quota.of(j);
  }
  __device__ void take(int node, int size) {
    missing -= quota.weighted ? quota.of_node[node] : size;
  }
};

// Stops at the quota, so the denser the data, the sooner.
template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    find_cores(const Search search, double limit, const Quota quota, bool* core) {
  Counter counter(limit, quota, search.queries.position());
  search.run(counter);
  if (search.queries.real()) core[search.queries.position()] = counter.missing <= 0;
}

// The positions more than `near` and at most `far` before a query. A first launch with a short
// window makes dense regions one group each, which the later ones then skip whole.
struct Window {
  int near, far;
};

// Groups are roots as they were before this launch; the forest tells which have joined since.
struct Linker : GroupedVisitor {
  static constexpr bool WITHIN = true;
  const double limit;
  int* const parent;
  int root;

  __device__ Linker(Groups groups, int self, Window window, double limit, int* parent)
      : GroupedVisitor(groups, groups.of_point[self]), limit(limit), parent(parent), root(group) {
    begin = max(self - window.far, 0), end = max(self - window.near, 0);
  }
  __device__ bool apart(int other) {
    if (!foreign(other) || other == root) return false;
    if (other == MIXED) return true;
    other = find(parent, other);
    return other != root && other != (root = find(parent, root));
  }
  __device__ bool wants(int j) { return apart(groups.of_point[j]); }
  __device__ bool wants_node(int node) { return apart(groups.of_node[node]); }
  __device__ double reach() const { return limit; }
  __device__ void visit(int j, double squared) {
    if (squared <= limit) root = unite(parent, root, groups.of_point[j]);
  }
};

template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    link_cores(const Search search, const Groups groups, const Window window, double limit,
               int* parent) {
  Linker linker(groups, search.queries.position(), window, limit, parent);
  search.run(linker);
}

// Whether core a, at one distance from a border, has a better claim to it than b at another.
template <class Search>
__device__ bool nearer(const Search& search, int a, double to_a, int b, double to_b) {
  if (to_a != to_b) return to_a < to_b;
  for (int column = 0; column < search.width(); ++column) {
    const auto of_a = search.point(a)[column], of_b = search.point(b)[column];
    if (of_a != of_b) return of_a < of_b;
  }
  return false;
}

template <class Search>
struct NearestCore : GroupedVisitor {
  const Search& search;
  const double limit;
  double distance = infinity();
  int nearest = -1;

  __device__ NearestCore(const Search& search, Groups groups, double limit)
      : GroupedVisitor(groups, ABSENT), search(search), limit(limit) {}
  __device__ double reach() const { return min(limit, widened(distance * distance)); }
  __device__ void visit(int j, double squared) {
    if (squared > limit) return;
    const double found = sqrt(squared);
    if (nearer(search, j, found, nearest, distance)) distance = found, nearest = j;
  }
};

template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    find_nearest_core(const Search search, const Groups cores, double limit, int* nearest) {
  NearestCore<Search> visitor(search, cores, limit);
  search.run(visitor);
  if (search.queries.real()) nearest[search.queries.position()] = visitor.nearest;
}

// Where the pairs that a survey cannot link yet are kept.
struct Waiting {
  int* pairs;
  Bits* count;  // Past `room`, the survey has failed.
  Bits room;
};

// A pair waits only while one end is short of the quota, so without weights fewer than min_samples
// wait for each point. A point that seems short by a stale read merely adds one.
struct Surveyor : Linker {
  const Quota& quota;
  const Waiting& waiting;
  Bits* const gathered;
  bool* const core;
  const int self;

  __device__ Surveyor(Linker linker, const Quota& quota, const Waiting& waiting, Bits* gathered,
                      bool* core, int self)
      : Linker(linker),
        quota(quota),
        waiting(waiting),
        gathered(gathered),
        core(core),
        self(self) {}
  __device__ double reach() const { return root == ABSENT ? -1 : limit; }
  __device__ bool credit(int to, int from) const {
    if (peek(core + to)) return true;
    const Bits weight = quota.of(from);
    if (atomicAdd(gathered + to, weight) + weight + quota.of(to) < quota.need) return false;
    return core[to] = true;
  }
  __device__ void visit(int j, double squared) {
    if (squared > limit) return;
    const bool own_is_core = credit(self, j);
    if (credit(j, self) && own_is_core) return Linker::visit(j, squared);
    const Bits slot = atomicAdd(waiting.count, 1ULL);
    if (slot < waiting.room) {
      waiting.pairs[2 * slot] = self, waiting.pairs[2 * slot + 1] = j;
    } else {
      root = ABSENT;
    }
  }
};

// Counts and links in one pass that meets each pair once, for where a pass is all products.
template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    survey(const Search search, const Groups groups, const Window window, double limit,
           const Quota quota, const Waiting waiting, Bits* gathered, bool* core, int* parent) {
  const int self = search.queries.position();
  Surveyor surveyor(Linker(groups, self, window, limit, parent), quota, waiting, gathered, core,
                    self);
  if (peek(waiting.count) > waiting.room) surveyor.root = ABSENT;
  search.run(surveyor);
}

// One thread a waiting pair. A core takes a border only from a worse one, so the best ends up
// there.
template <class Search>
__global__ void settle_pairs(const Search search, const Waiting waiting, const bool* core,
                             int* parent, int* nearest) {
  if (thread_number() >= *waiting.count) return;
  const int i = waiting.pairs[2 * thread_number()], j = waiting.pairs[2 * thread_number() + 1];
  if (core[i] == core[j]) {
    if (core[i]) unite(parent, i, j);
    return;
  }
  const int border = core[i] ? j : i, own = core[i] ? i : j;
  auto distance = [&](int to) { return sqrt(search.squared(border, to)); };
  for (int held = -1, seen; (seen = atomicCAS(nearest + border, held, own)) != held; held = seen) {
    if (!nearer(search, own, distance(own), seen, distance(seen))) return;
  }
}

// One thread a position. Takes the answers back to the order of the rows.
__global__ void label_rows(const int* row, int n_points, const bool* core, const int* nearest,
                           int* parent, bool* core_by_row, int* group_by_row) {
  const Offset self = thread_number();
  if (self >= n_points) return;
  const int inner = core[self] ? int(self) : nearest[self];
  core_by_row[row[self]] = core[self];
  group_by_row[row[self]] = inner < 0 ? -1 : find(parent, inner);
}
