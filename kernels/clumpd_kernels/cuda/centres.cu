// Nearest centre, fused: no matrix of distances is stored. A screen keeps each row's best two
// scores. If their margins part them, the best is the float64 answer; otherwise float64 decides.
#include "tiled.cuh"

struct TopTwo {
  float best = 2 * FAR, second = 2 * FAR;

  __device__ void add(float score) {
    second = max(second, min(best, score));
    best = max(best, score);
  }
};

// The score that another centre needs if it is to be as near as the best.
__device__ inline float contending(float best, float row_margin, float centre_margin) {
  return best - (row_margin + centre_margin);
}

template <int Dim>
struct alignas(Dim % 2    ? 4
               : Dim == 2 ? 8
                          : 16) Cells {
  float at[Dim];

  __device__ float score(const Cells& centre, float bias) const {
#pragma unroll
    for (int d = 0; d < Dim; ++d) bias = fmaf(at[d], centre.at[d], bias);
    return bias;
  }
};

// Few columns: float32 products. A thread takes ROWS_PER_THREAD rows, so that one read of a centre
// from shared memory serves them all, and rechecks its own open rows.
template <class Real, int Dim>
__global__ void nearest_narrow(const Real* points, const double* centres, int width,
                               const Packed<float> rows, const Packed<float> targets, int* labels) {
  __shared__ Cells<Dim> chunk[CENTRE_CHUNK];
  __shared__ float chunk_bias[CENTRE_CHUNK];
  const auto* row_cells = reinterpret_cast<const Cells<Dim>*>(rows.cells);
  const auto* centre_cells = reinterpret_cast<const Cells<Dim>*>(targets.cells);
  const Offset first_row = Offset(blockIdx.x) * BLOCK * ROWS_PER_THREAD + threadIdx.x;

  Cells<Dim> own[ROWS_PER_THREAD];
  TopTwo top[ROWS_PER_THREAD];
  int label[ROWS_PER_THREAD] = {};
#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r)
    own[r] = row_cells[min(first_row + r * BLOCK, rows.n_rows - 1LL)];

  for (int first = 0; first < targets.n_rows; first += CENTRE_CHUNK) {
    const int count = min(CENTRE_CHUNK, targets.n_rows - first);
    __syncthreads();
    for (int k = threadIdx.x; k < count; k += BLOCK) {
      chunk[k] = centre_cells[first + k];
      chunk_bias[k] = targets.bias[first + k];
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < count; ++k) {
      const Cells<Dim> centre = chunk[k];
#pragma unroll
      for (int r = 0; r < ROWS_PER_THREAD; ++r) {
        const float score = own[r].score(centre, chunk_bias[k]);
        if (score > top[r].best) label[r] = first + k;
        top[r].add(score);
      }
    }
  }

#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    const Offset row = first_row + r * BLOCK;
    if (row >= rows.n_rows) return;
    const float needed = contending(top[r].best, rows.margin[row], targets.margin[label[r]]);
    if (top[r].second >= needed) {
      Best best;
      for (int k = 0; k < targets.n_rows; ++k) {
        if (own[r].score(centre_cells[k], targets.bias[k]) < needed) continue;
        best.offer(sqrt(squared_distance(points + row * width, centres + Offset(k) * width, width)),
                   k);
      }
      label[r] = int(best.tie);
    }
    labels[row] = label[r];
  }
}

__device__ inline int tiles_of(const Packed<Half>& packed) {
  return (packed.n_rows - 1) / TILE + 1;
}

// Many columns: tensor cores, one thread a row. Open rows are listed for `recheck_wide`.
// A score carries its place in its five lowest bits, which saves a compare and a select for each.
__global__ void __launch_bounds__(BLOCK, 2)
    nearest_wide(const Packed<Half> rows, const Packed<Half> targets, int* labels, int* open,
                 int* n_open) {
  const int row = int(thread_number());  // The grid covers whole tiles, as `rows` does.
  TopTwo top[QUAD];
  int best_tile[QUAD] = {};
  multiply(
      rows, row, targets, tiles_of(targets), [](int tile) { return tile; },
      [&](int tile, Scores& scores) {
#pragma unroll
        for (int slot = 0; slot < QUAD; ++slot) {
          const float before = top[slot].best;
#pragma unroll
          for (int place = 0; place < PLACES; ++place) {
            top[slot].add(__uint_as_float(
                (__float_as_uint(scores.at(slot, place)) & ~(PLACES - 1u)) | place));
          }
          if (top[slot].best > before) best_tile[slot] = tile;
        }
      });

  TopTwo own;
  int label = 0;
#pragma unroll
  for (int slot = 0; slot < QUAD; ++slot) {
    TopTwo two = top[slot];
    int centre =
        best_tile[slot] * TILE + target_at(quad_lane(), __float_as_uint(two.best) % PLACES);
    for (int step = 1; step < QUAD; step *= 2) {
      const float best = __shfl_xor_sync(ALL_LANES, two.best, step);
      const int theirs = __shfl_xor_sync(ALL_LANES, centre, step);
      two.second = max(two.second, __shfl_xor_sync(ALL_LANES, two.second, step));
      if (best > two.best) centre = theirs;
      two.add(best);
    }
    if (slot == quad_lane()) own = two, label = centre;
  }
  if (row >= rows.n_rows) return;
  labels[row] = label;
  const bool lost_place = fabsf(own.best) < 0x1p-126f;  // Subnormal scores are flushed to zero.
  if (lost_place || own.second >= contending(own.best, rows.margin[row], targets.margin[label])) {
    open[atomicAdd(n_open, 1)] = row;
  }
}

struct NearestCentre : Visitor {
  Best best;

  __device__ double reach() const { return best.reach(); }
  __device__ void visit(int centre, double squared) { best.offer(sqrt(squared), centre); }
};

// One thread an open row. Only the device knows how many there are, so spare blocks leave at once.
template <class Real>
__global__ void __launch_bounds__(BLOCK, 2)
    recheck_wide(const Real* points, const double* centres, int width, const Packed<Half> rows,
                 const Packed<Half> targets, double unit, const int* open, const int* n_open,
                 int* labels) {
  const Queries queries = {open, *n_open};
  if (Offset(blockIdx.x) * BLOCK >= queries.count) return;
  const int row = queries.position(), screened = queries.real() ? labels[row] : 0;
  auto measure = [&](int centre) {
    return squared_distance(points + Offset(row) * width, centres + Offset(centre) * width, width);
  };
  NearestCentre nearest;
  nearest.visit(screened, measure(screened));
  visit_tiles(
      rows, row, queries.real(), targets, unit, tiles_of(targets), [](int tile) { return tile; },
      screened, nearest, measure);
  if (queries.real()) labels[row] = int(nearest.best.tie);
}
