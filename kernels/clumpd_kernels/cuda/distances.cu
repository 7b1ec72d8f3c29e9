// Exact distances in bulk.
#include "prelude.cuh"

constexpr int SPAN = 16;  // The columns staged at a time.

// One thread a point. Wide rows are read across by the whole block, which coalesces, and each
// thread then adds up its own row's terms in order.
template <class Real, bool Manhattan>
__global__ void squared_errors(const Real* points, int n_points, int width, const double* centres,
                               const int* labels, double* out) {
  __shared__ double terms[SPAN][BLOCK + 1];
  __shared__ int label_of[BLOCK];
  const Offset row = thread_number(), last = n_points - 1;
  const int label = labels[min(row, last)];
  Length<double, Manhattan> length;
  if (width <= NARROW) {
    for (int column = 0; column < width; ++column) {
      length.add(points[min(row, last) * width + column] - centres[Offset(label) * width + column]);
    }
  } else {
    label_of[threadIdx.x] = label;
    for (int first = 0; first < width; first += SPAN) {
      __syncthreads();
      const int column = min(first + int(threadIdx.x % SPAN), width - 1);
#pragma unroll
      for (int turn = 0; turn < SPAN; ++turn) {
        const int owner = (turn * BLOCK + threadIdx.x) / SPAN;
        const double difference = points[min(row - threadIdx.x + owner, last) * width + column] -
                                  centres[Offset(label_of[owner]) * width + column];
        terms[threadIdx.x % SPAN][owner] = length.term(difference);
      }
      __syncthreads();
      for (int k = 0; k < min(SPAN, width - first); ++k) length.sum += terms[k][threadIdx.x];
    }
  }
  if (row <= last) out[row] = length.squared();
}

// Copies a tile's next columns, transposed. Zeros past the edges add nothing to any sum.
template <int Padded, class Real>
__device__ void stage(double (&tile)[SPAN][Padded], const Real* points, int n_points, int width,
                      Offset first_row, int first_column) {
  for (int cell = threadIdx.x; cell < SPAN * (Padded - 1); cell += BLOCK) {
    const Offset row = first_row + cell / SPAN;
    const int column = first_column + cell % SPAN;
    tile[cell % SPAN][cell / SPAN] =
        row < n_points && column < width ? points[row * width + column] : 0;
  }
}

// One block a PAIR_ROWS × PAIR_COLUMNS tile of the result, 4 × 4 of it in each thread's registers.
template <class Real, bool Manhattan>
__global__ void squared_distances(const Real* a, int n_a, const Real* b, int n_b, int width,
                                  double* out) {
  constexpr int ACROSS = PAIR_COLUMNS / 4, DOWN = PAIR_ROWS / 4;
  static_assert(ACROSS * DOWN == BLOCK);
  __shared__ double of_a[SPAN][PAIR_ROWS + 1], of_b[SPAN][PAIR_COLUMNS + 1];
  const int tiles_across = (n_b - 1) / PAIR_COLUMNS + 1;
  const Offset top = Offset(blockIdx.x / tiles_across) * PAIR_ROWS;
  const Offset left = Offset(blockIdx.x % tiles_across) * PAIR_COLUMNS;
  const int y = threadIdx.x / ACROSS, x = threadIdx.x % ACROSS;

  Length<double, Manhattan> lengths[16];
  for (int first = 0; first < width; first += SPAN) {
    __syncthreads();
    stage(of_a, a, n_a, width, top, first);
    stage(of_b, b, n_b, width, left, first);
    __syncthreads();
    for (int column = 0; column < min(SPAN, width - first); ++column) {
#pragma unroll
      for (int cell = 0; cell < 16; ++cell) {
        const double difference =
            of_a[column][y + cell / 4 * DOWN] - of_b[column][x + cell % 4 * ACROSS];
        lengths[cell].add(difference);
      }
    }
  }
#pragma unroll
  for (int cell = 0; cell < 16; ++cell) {
    const Offset i = top + y + cell / 4 * DOWN, j = left + x + cell % 4 * ACROSS;
    if (i < n_a && j < n_b) out[i * n_b + j] = lengths[cell].squared();
  }
}
