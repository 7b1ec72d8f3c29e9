// Exact sums by label, as digits (see digits.py). Integer atomics commute, so any order gives the
// same bits.
#include "prelude.cuh"

// Grid-stride. Absolute values order like their bits; less one, zero wraps round to come last.
// ends[0] is the complement of the least such, and ends[1] the greatest bits.
template <class Whole>
__global__ void magnitudes(const Whole* cells, Offset n_cells, Whole* ends) {
  Whole low = 0, high = 0;
#pragma unroll 4
  for (Offset cell = thread_number(); cell < n_cells; cell += Offset(gridDim.x) * BLOCK) {
    const Whole bits = cells[cell] << 1 >> 1;
    low = max(low, ~(bits - 1)), high = max(high, bits);
  }
  low = block_max(low), high = block_max(high);
  if (threadIdx.x == 0) atomicMax(ends, low), atomicMax(ends + 1, high);
}

// Blocks add into different copies, so that few clusters do not queue on few addresses.
struct Sums {
  Bits* digits;  // [copy][place][cluster][column], in two's complement.
  Bits* sizes;   // [copy][cluster]
  double scale;
  double base;
  int n_copies;
  int n_places;
  int n_clusters;
  int width;

  __device__ Bits* digit(int copy, int place, int cluster, int column) const {
    return digits + ((Offset(copy) * n_places + place) * n_clusters + cluster) * width + column;
  }
  __device__ Bits* size(int copy, int cluster) const {
    return sizes + Offset(copy) * n_clusters + cluster;
  }
};

// One thread a row finds whether it moved; then the block shares out the cells of those that did.
template <class Real>
__global__ void move_rows(const Real* points, int n_points, const int* labels, int* previous,
                          const Sums sums, int* n_moved) {
  struct Move {
    int row, from, to;
  };
  __shared__ Move moves[BLOCK];
  __shared__ int count;
  const int copy = blockIdx.x % sums.n_copies;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  const Offset row = thread_number();
  if (row < n_points && labels[row] != previous[row]) {
    const Move move = moves[atomicAdd(&count, 1)] = {int(row), previous[row], labels[row]};
    previous[row] = move.to;
    if (move.from >= 0) atomicAdd(sums.size(copy, move.from), ~0ULL);
    if (move.to >= 0) atomicAdd(sums.size(copy, move.to), 1ULL);
  }
  __syncthreads();
  if (threadIdx.x == 0 && count) atomicAdd(n_moved, count);

  for (int cell = threadIdx.x; cell < count * sums.width; cell += BLOCK) {
    const Move move = moves[cell / sums.width];
    const int column = cell % sums.width;
    double rest = points[Offset(move.row) * sums.width + column] * sums.scale;
    for (int place = 0; place < sums.n_places && rest != 0; ++place) {
      const long long digit = static_cast<long long>(rest);
      rest = (rest - double(digit)) * sums.base;
      if (digit && move.from >= 0)
        atomicAdd(sums.digit(copy, place, move.from, column), Bits(-digit));
      if (digit && move.to >= 0) atomicAdd(sums.digit(copy, place, move.to, column), Bits(digit));
    }
  }
}

// One thread for each column of each cluster.
__global__ void cluster_means(const Sums sums, double* means) {
  const Offset cluster = thread_number() / sums.width, column = thread_number() % sums.width;
  if (cluster >= sums.n_clusters) return;
  Bits size = 0;
#pragma unroll 8
  for (int copy = 0; copy < sums.n_copies; ++copy) size += *sums.size(copy, cluster);
  double mean = 0;
  for (int place = sums.n_places - 1; place >= 0; --place) {
    Bits sum = 0;
#pragma unroll 8
    for (int copy = 0; copy < sums.n_copies; ++copy)
      sum += *sums.digit(copy, place, cluster, column);
    mean = mean / sums.base + double(static_cast<long long>(sum)) / double(max(size, 1ULL));
  }
  means[thread_number()] = mean / sums.scale;
}
