// Puts points of few columns into buckets, by a counting sort, or into cells. One thread a point.
#include "grid.cuh"

// Gives up, by setting `patience` below zero, once too many points lie deep in their buckets.
// The order within a bucket varies from run to run; no search's answer depends on it.
template <class Real>
__global__ void count_buckets(const Real* points, int n_points, int width, const Buckets buckets,
                              int* sizes, int* bucket, int* rank, int* patience) {
  const Offset row = thread_number();
  if (row >= n_points) return;
  const int own = bucket[row] = buckets.of(points + row * width, width);
  if (sizes[own] >= CROWDED && peek(patience) < 0) return;
  const int depth = rank[row] = atomicAdd(sizes + own, 1);
  if (depth >= CROWDED) atomicAdd(patience, -1);
  if (depth == CROWDED * CROWDED) atomicMin(patience, -1);
}

__global__ void order_by_bucket(const int* bucket, const int* rank, int n_points, const int* starts,
                                int* order) {
  const Offset row = thread_number();
  if (row < n_points) order[starts[bucket[row]] + rank[row]] = row;
}

struct Axis {
  double corner;
  int size;
};

struct Cells {
  Axis first, second, third;
  double per_unit, margin;
};

// Most points of dense data find their cell full already, and need no atomic. Threads race to be
// a cell's member, and any will do.
template <class Real>
__global__ void fill_cells(const Real* points, int n_points, int width, const Cells cells,
                           const Quota quota, int* cell, int* member, Bits* held) {
  const Offset row = thread_number();
  if (row >= n_points) return;
  int own = 0;
  auto descend = [&](int column, Axis axis) {
    if (column >= width) return;
    const double place =
        (points[row * width + column] - axis.corner) * cells.per_unit + cells.margin;
    own = own * axis.size + int(min(max(place, 0.0), axis.size - 1.0));
  };
  descend(0, cells.first), descend(1, cells.second), descend(2, cells.third);
  cell[row] = own;
  if (held[own] >= quota.need || peek(held + own) >= quota.need) return;
  member[own] = row;
  atomicAdd(held + own, Bits(quota.of(row)));
}
