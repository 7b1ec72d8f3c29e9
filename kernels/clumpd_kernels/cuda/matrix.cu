// A round of reciprocal neighbours on a full matrix of distances between clusters.
#include "prelude.cuh"

struct Matrix {
  double* cells;
  const int* slots;  // The row and column of each live cluster.
  int side;
  int n_clusters;

  __device__ double& at(int i, int j) const { return cells[Offset(slots[i]) * side + slots[j]]; }
};

// One block a cluster, along its row.
__global__ void nearest_in_rows(const Matrix matrix, const int* rows, int* nearest,
                                double* distance) {
  const int i = rows[blockIdx.x];
  Best best;
#pragma unroll 4
  for (int j = threadIdx.x; j < matrix.n_clusters; j += BLOCK) {
    if (j != i) best.offer(matrix.at(i, j), i ^ j);
  }
  const double least = -block_max(-best.distance);
  const Bits tie = ~block_max(best.distance == least ? ~best.tie : 0);
  if (threadIdx.x == 0) nearest[blockIdx.x] = i ^ int(tie), distance[blockIdx.x] = least;
}

struct Merges {
  const int* a;
  const int* b;
  const double* sizes;
  int count;

  template <bool Average>
  __device__ double combine(int pair, double to_a, double to_b) const {
    if (!Average) return max(to_a, to_b);
    const double size_a = sizes[a[pair]], size_b = sizes[b[pair]];
    return (to_a * size_a + to_b * size_b) / (size_a + size_b);
  }
};

// One thread for each cluster in each pair's row.
template <bool Average>
__global__ void merge_rows(const Matrix matrix, const Merges merges) {
  const Offset pair = thread_number() / matrix.n_clusters, j = thread_number() % matrix.n_clusters;
  if (pair >= merges.count) return;
  double& to_a = matrix.at(merges.a[pair], j);
  to_a = merges.combine<Average>(pair, to_a, matrix.at(merges.b[pair], j));
}

// One thread for each pair in each cluster's row. `turn` is −1 for a cluster that does not merge,
// p for a[p], and past all pairs for a b. Between two new clusters only the earlier's row is
// combined, and then mirrored, which keeps the matrix symmetric to the bit.
template <bool Average>
__global__ void merge_columns(const Matrix matrix, const Merges merges, const int* turn) {
  const Offset i = thread_number() / merges.count, pair = thread_number() % merges.count;
  if (i >= matrix.n_clusters || turn[i] >= pair) return;
  double& to_a = matrix.at(i, merges.a[pair]);
  to_a = merges.combine<Average>(pair, to_a, matrix.at(i, merges.b[pair]));
  if (turn[i] >= 0) matrix.at(merges.a[pair], i) = to_a;
}
