// Reductions by label. Exact sums are digits (see digits.py). Integer atomics commute, so any order
// gives the same bits.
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
  int n_columns;  // One more than the points have, if they are weighted.

  __device__ Bits* digit(int copy, int place, int cluster, int column) const {
    return digits + ((Offset(copy) * n_places + place) * n_clusters + cluster) * n_columns + column;
  }
  __device__ Bits* size(int copy, int cluster) const {
    return sizes + Offset(copy) * n_clusters + cluster;
  }
  __device__ double weight_scale() const { return base / 2; }

  template <class Real>
  __device__ double term(const Real* points, int width, const double* weights, int row,
                         int column) const {
    const double value =
        column < width ? points[Offset(row) * width + column] * scale : weight_scale();
    return n_columns > width ? value * weights[row] : value;
  }
  __device__ long long take_digit(double& rest) const {
    const long long digit = static_cast<long long>(rest);
    rest = (rest - double(digit)) * base;
    return digit;
  }

  __device__ double quotient(int cluster, int column, double divisor) const {
    double joined = 0;
    for (int place = n_places - 1; place >= 0; --place) {
      Bits sum = 0;
#pragma unroll 8
      for (int copy = 0; copy < n_copies; ++copy) sum += *digit(copy, place, cluster, column);
      joined = joined / base + double(static_cast<long long>(sum)) / divisor;
    }
    return joined;
  }
};

// Each thread finds which of its rows moved; then the block shares out the cells of those that did.
template <class Real>
__global__ void move_rows(const Real* points, int n_points, int width, const double* weights,
                          const int* labels, int* previous, const Sums sums, int* n_moved) {
  struct Move {
    int row, from, to;
  };
  __shared__ Move moves[BLOCK * ROWS_PER_THREAD];
  __shared__ int count;
  const int copy = blockIdx.x % sums.n_copies;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  Move own[ROWS_PER_THREAD];
#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    const int row = row_of_thread(r);
    own[r] = row < n_points ? Move{row, previous[row], labels[row]} : Move{};
  }
#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    const Move move = own[r];
    if (move.from == move.to) continue;
    moves[atomicAdd(&count, 1)] = move;
    previous[move.row] = move.to;
    if (move.from >= 0) atomicAdd(sums.size(copy, move.from), ~0ULL);
    if (move.to >= 0) atomicAdd(sums.size(copy, move.to), 1ULL);
  }
  __syncthreads();
  if (threadIdx.x == 0 && count) atomicAdd(n_moved, count);

  for (int cell = threadIdx.x; cell < count * sums.n_columns; cell += BLOCK) {
    const Move move = moves[cell / sums.n_columns];
    const int column = cell % sums.n_columns;
    double rest = sums.term(points, width, weights, move.row, column);
    for (int place = 0; place < sums.n_places && rest != 0; ++place) {
      const long long digit = sums.take_digit(rest);
      if (digit && move.from >= 0)
        atomicAdd(sums.digit(copy, place, move.from, column), Bits(-digit));
      if (digit && move.to >= 0) atomicAdd(sums.digit(copy, place, move.to, column), Bits(digit));
    }
  }
}

// The first assignment of a narrow table. One cluster may hold most rows, whose atomics would all
// queue on a few addresses. So each warp guesses that cluster, and sums its rows by shuffles.
template <class Real>
__global__ void add_rows(const Real* points, int n_points, int width, const double* weights,
                         const int* labels, int* previous, const Sums sums, int* n_moved) {
  const int copy = blockIdx.x % sums.n_copies;
  int label[ROWS_PER_THREAD], n_added = 0;
#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    const int row = row_of_thread(r);
    label[r] = row < n_points ? previous[row] = labels[row] : -1;
    n_added += label[r] >= 0;
  }
  const int common =
      __shfl_sync(ALL_LANES, label[0] == label[1] && label[0] >= 0 ? label[0] : label[2], 0);
  auto add = [&](auto amount_of, auto address_of) {
    Bits shared = 0;
#pragma unroll
    for (int r = 0; r < ROWS_PER_THREAD; ++r) {
      const Bits amount = label[r] < 0 ? 0 : amount_of(r);
      if (label[r] == common) shared += amount;
      if (label[r] != common && amount) atomicAdd(address_of(label[r]), amount);
    }
    shared = warp_sum(shared);
    if (threadIdx.x % WARP == 0 && shared) atomicAdd(address_of(common), shared);
  };

  add([](int) { return 1; }, [&](int cluster) { return sums.size(copy, cluster); });
  for (int column = 0; column < sums.n_columns; ++column) {
    double rest[ROWS_PER_THREAD];
#pragma unroll
    for (int r = 0; r < ROWS_PER_THREAD; ++r) {
      rest[r] = label[r] < 0 ? 0 : sums.term(points, width, weights, row_of_thread(r), column);
    }
    for (int place = 0; place < sums.n_places; ++place) {
      add([&](int r) { return sums.take_digit(rest[r]); },
          [&](int cluster) { return sums.digit(copy, place, cluster, column); });
    }
  }
  n_added = warp_sum(n_added);
  if (threadIdx.x % WARP == 0 && n_added) atomicAdd(n_moved, n_added);
}

// One thread for each column of each cluster. The report is all that the host reads in an
// iteration: each cluster's weight, and then the count of moves, which starts again from zero.
__global__ void cluster_means(const Sums sums, int width, int* n_moved, double* means,
                              double* report) {
  const Offset cluster = thread_number() / width, column = thread_number() % width;
  if (cluster >= sums.n_clusters) return;
  double weight = 0;
  if (sums.n_columns > width) {
    weight = sums.quotient(cluster, width, 1) / sums.weight_scale();
  } else {
    Bits size = 0;
#pragma unroll 8
    for (int copy = 0; copy < sums.n_copies; ++copy) size += *sums.size(copy, cluster);
    weight = double(size);
  }
  means[thread_number()] = sums.quotient(cluster, column, weight ? weight : 1) / sums.scale;
  if (column == 0) report[cluster] = weight;
  if (thread_number() == 0) report[sums.n_clusters] = *n_moved, *n_moved = 0;
}

// One thread for each column of each cluster.
__global__ void cluster_totals(const Sums sums, int width, double* totals) {
  const Offset cluster = thread_number() / width, column = thread_number() % width;
  if (cluster < sums.n_clusters)
    totals[thread_number()] = sums.quotient(cluster, column, 1) / sums.scale;
}

// Integers in the order of the values, with both zeros as one.
__device__ inline Bits ordered(double value) {
  const long long bits = __double_as_longlong(value + 0.0);
  return bits < 0 ? ~Bits(bits) : Bits(bits) | 1ULL << 63;
}

// One thread a row, in all three. Few rows set a record, so looking first spares most their atomic.
__global__ void least_values(const double* values, const int* labels, int n_rows, Bits* least) {
  const Offset row = thread_number();
  if (row >= n_rows || labels[row] < 0) return;
  const Bits value = ordered(values[row]);
  if (value < least[labels[row]]) atomicMin(least + labels[row], value);
}

__device__ inline void offer_row(unsigned* first, unsigned row) {
  if (row < *first && row < peek(first)) atomicMin(first, row);
}

__global__ void least_rows(const double* values, const int* labels, int n_rows, const Bits* least,
                           unsigned* first) {
  const Offset row = thread_number();
  if (row >= n_rows || labels[row] < 0 || ordered(values[row]) != least[labels[row]]) return;
  offer_row(first + labels[row], row);
}

__global__ void first_rows(const int* labels, int n_rows, unsigned* first) {
  const Offset row = thread_number();
  if (row < n_rows && labels[row] >= 0) offer_row(first + labels[row], row);
}
