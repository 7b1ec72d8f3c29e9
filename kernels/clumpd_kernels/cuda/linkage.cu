// The searches of a Borůvka round and of a Ward round. One thread a query.
#include "spatial.cuh"
#include "tiled.cuh"

// A component's points share one bound, so those deep inside it stop almost at once. The bound
// only rules out longer edges, so the outcome does not depend on which thread lowers it first.
struct ShortestExit : GroupedVisitor {
  const int* const row;
  const double* const floors;
  const int self;
  double* const bound;
  Best best;

  __device__ ShortestExit(Groups groups, int self, const int* row, const double* floors,
                          double* bounds)
      : GroupedVisitor(groups, groups.of_point[self]),
        row(row),
        floors(floors),
        self(self),
        bound(bounds + group) {}
  __device__ double reach() const {
    const double length = min(best.distance, peek(bound));
    return length < floors[self] ? -1 : widened(length * length);
  }
  __device__ void visit(int j, double squared) {
    const double length = max(sqrt(squared), max(floors[self], floors[j]));
    if (best.offer(length, Bits(min(row[self], row[j])) << 32 | max(row[self], row[j])) &&
        length < peek(bound)) {
      // Doubles that are not negative order as their bits do.
      atomicMin(reinterpret_cast<Bits*>(bound), Bits(__double_as_longlong(length)));
    }
  }
};

template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    find_exits(const Search search, const Groups components, const int* row, const double* floors,
               double* least_length, double* length, Bits* ends) {
  const int self = search.queries.position();
  ShortestExit visitor(components, self, row, floors, least_length);
  search.run(visitor);
  if (search.queries.real()) length[self] = visitor.best.distance, ends[self] = visitor.best.tie;
}

// Among a component's edges of the least length, keeps the one with the lowest ends.
__global__ void choose_exits(const int* component, int n_points, const double* least_length,
                             const double* length, const Bits* ends, Bits* least_ends) {
  const Offset self = thread_number();
  if (self < n_points && length[self] == least_length[component[self]]) {
    atomicMin(least_ends + component[self], ends[self]);
  }
}

// A cluster's weight is 0.5 / size. The query's own values are read anew: registers are short.
struct WardNeighbour : Visitor {
  static constexpr bool WEIGHTED = true;
  const int self;
  const double* const exact_weights;
  const float* const weights;
  const int* const row;
  Best best;

  __device__ WardNeighbour(int self, const double* exact_weights, const float* weights,
                           const int* row)
      : self(self), exact_weights(exact_weights), weights(weights), row(row) {}
  __device__ double weight() const { return exact_weights[afresh(self)]; }
  __device__ double reach() const { return best.reach() * (weight() + MAX_WEIGHT); }
  __device__ void visit(int j, double squared) {
    best.offer(sqrt(squared / (weight() + exact_weights[j])), row[afresh(self)] ^ row[j]);
  }
};

template <class Search>
__global__ void __launch_bounds__(BLOCK, 2)
    find_ward_neighbours(const Search search, const double* exact_weights, const float* weights,
                         const int* row, int* nearest, double* distance) {
  WardNeighbour visitor(search.queries.position(), exact_weights, weights, row);
  search.run(visitor);
  if (!search.queries.real()) return;
  const int own_row = row[visitor.self];
  nearest[own_row] = own_row ^ int(visitor.best.tie);
  distance[own_row] = visitor.best.distance;
}
