// Which rows must be examined again now that the centres have moved (Hamerly, 2010).
#include "nearest.cuh"

// One warp a centre. It also keeps the centre for next time.
__global__ void note_moves(const double* centres, double* before, int n_centres, int width,
                           double scale, const Drift drift) {
  const Offset centre = thread_number() / WARP;
  if (centre >= n_centres) return;
  double squared = 0;
  bool differs = false;
  for (Offset cell = centre * width + threadIdx.x % WARP; cell < (centre + 1) * width;
       cell += WARP) {
    const double step = centres[cell] - before[cell];
    squared += step * step, differs |= step != 0;
    before[cell] = centres[cell];
  }
  squared = warp_sum(squared), differs = __any_sync(ALL_LANES, differs);
  if (threadIdx.x % WARP) return;
  const float move = differs ? float(sqrt(squared) * scale * (1 + SAFETY) + 0x1p-50) : 0;
  drift.moves[centre] = move;
  if (!differs) return;
  drift.moved[atomicAdd(drift.n_moved, 1)] = int(centre);
  atomicMax(drift.fastest, __float_as_uint(move));
}

// Loosens each row's bounds, and lists the rows where they meet: in `to_compare` if `few` is set
// and at most so many centres moved, else in `to_search`. A listed row keeps its old lower bound.
__global__ void list_due(const Assignment kept, int n_rows, const Drift drift, int few,
                         const RowList to_compare, const RowList to_search) {
  __shared__ int due[BLOCK * ROWS_PER_THREAD];
  __shared__ int count, start;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  const float fastest = __uint_as_float(*drift.fastest);
  float upper[ROWS_PER_THREAD], lower[ROWS_PER_THREAD];
#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    const int row = min(row_of_thread(r), n_rows - 1);
    upper[r] = (kept.upper[row] + drift.moves[kept.labels[row]]) * (1 + SAFETY / 4);
    lower[r] = (kept.lower[row] - fastest) * (1 - SAFETY / 4);
  }
#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    const int row = row_of_thread(r);
    if (row >= n_rows) break;
    kept.upper[row] = upper[r];
    if (lower[r] > upper[r]) {
      kept.lower[row] = lower[r];
    } else {
      due[atomicAdd(&count, 1)] = row;
    }
  }
  __syncthreads();
  const RowList list = few && *drift.n_moved <= few ? to_compare : to_search;
  if (threadIdx.x == 0 && count) start = atomicAdd(list.count, count);
  __syncthreads();
  for (int place = threadIdx.x; place < count; place += BLOCK)
    list.rows[start + place] = due[place];
}
