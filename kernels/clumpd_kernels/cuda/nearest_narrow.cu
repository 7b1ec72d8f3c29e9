// Nearest centre in few columns, by float32 products.
#include "nearest.cuh"

constexpr int GROUP = 8;  // The centres that a tag tells apart.
static_assert(CENTRE_CHUNK % GROUP == 0 && TILE % GROUP == 0, "fillers complete the last group");

struct Precision {
  float relative, absolute, ceiling;
};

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

// A thread takes ROWS_PER_THREAD rows, so that one read of a centre from shared memory serves them
// all, and rechecks its own open rows. It works out their margins anew: among few centres, a pass
// is bound by memory, and reads only the cells and writes only the labels.
template <class Real, int Dim>
__global__ void nearest_narrow(const Real* points, const double* centres, int width,
                               const float* cells, const Precision precision,
                               const Packed<float> targets, const RowList list,
                               const Assignment kept, int keeps_bounds) {
  __shared__ Cells<Dim> chunk[CENTRE_CHUNK];
  __shared__ float chunk_bias[CENTRE_CHUNK];
  const auto* centre_cells = reinterpret_cast<const Cells<Dim>*>(targets.cells);
  const int n_listed = list.size();
  if (row_of_thread(0) - threadIdx.x >= n_listed) return;

  Cells<Dim> own[ROWS_PER_THREAD];
  TopTwo top[ROWS_PER_THREAD];
  int best_group[ROWS_PER_THREAD] = {};
#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r)
    own[r] = reinterpret_cast<const Cells<Dim>*>(cells)[list.at(row_of_thread(r), n_listed)];

  for (int first = 0; first < targets.n_rows; first += CENTRE_CHUNK) {
    const int count = min(CENTRE_CHUNK, (targets.n_rows - first + GROUP - 1) / GROUP * GROUP);
    __syncthreads();
    for (int k = threadIdx.x; k < count; k += BLOCK) {
      chunk[k] = centre_cells[first + k];
      chunk_bias[k] = targets.bias[first + k];
    }
    __syncthreads();
#pragma unroll 1
    for (int group = 0; group < count; group += GROUP) {
      float before[ROWS_PER_THREAD];
#pragma unroll
      for (int r = 0; r < ROWS_PER_THREAD; ++r) before[r] = top[r].best;
#pragma unroll
      for (int place = 0; place < GROUP; ++place) {
        const Cells<Dim> centre = chunk[group + place];
#pragma unroll
        for (int r = 0; r < ROWS_PER_THREAD; ++r)
          top[r].add(tagged<GROUP>(own[r].score(centre, chunk_bias[group + place]), place));
      }
#pragma unroll
      for (int r = 0; r < ROWS_PER_THREAD; ++r) {
        if (top[r].best > before[r]) best_group[r] = first + group;
      }
    }
  }

#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    if (row_of_thread(r) >= n_listed) return;
    const Offset row = list.at(row_of_thread(r), n_listed);
    int label = best_group[r] + __float_as_uint(top[r].best) % GROUP;
    const float norm = own[r].score(own[r], 0);
    const float margin = fmaf(precision.relative, norm, precision.absolute);
    const bool clipped = norm >= precision.ceiling * precision.ceiling;
    const Verdict verdict(top[r].best, (margin - norm) / 2, clipped ? float(infinity()) : margin,
                          targets.margin[label]);
    const bool open = top[r].second >= verdict.needed();
    if (open) {
      Best best;
#pragma unroll 1
      for (int k = 0; k < targets.n_rows; ++k) {
        if (own[r].score(centre_cells[k], targets.bias[k]) < verdict.needed()) continue;
        best.offer(sqrt(squared_distance(points + row * width, centres + Offset(k) * width, width)),
                   k);
      }
      label = int(best.tie);
    }
    kept.labels[row] = label;
    if (keeps_bounds) {
      kept.upper[row] = verdict.upper();
      kept.lower[row] = open ? 0 : verdict.lower(top[r].second);
    }
  }
}
