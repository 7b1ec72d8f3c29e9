// Nearest centre in few columns, by float32 products.
#include "narrow.cuh"
#include "nearest.cuh"

// Comparisons run at half the rate of products, so the loop ranks only each group's best score, and
// the best group alone is scored again to rank its members.
constexpr int GROUP = sizeof(Four<float>) / sizeof(float);
static_assert(CENTRE_CHUNK % GROUP == 0 && TILE % GROUP == 0, "fillers complete the last group");

struct Precision {
  float relative, absolute, ceiling;
};

template <int Dim>
struct Cells : Point<float, Dim> {
  __device__ float score(const Cells& centre, float bias) const {
#pragma unroll
    for (int d = 0; d < Dim; ++d) bias = fmaf(this->at[d], centre.at[d], bias);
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
  __shared__ Four<Cells<Dim>> chunk[CENTRE_CHUNK / GROUP];
  __shared__ Four<float> chunk_bias[CENTRE_CHUNK / GROUP];
  const auto* groups = reinterpret_cast<const Four<Cells<Dim>>*>(targets.cells);
  const auto* biases = reinterpret_cast<const Four<float>*>(targets.bias);
  const int n_listed = list.size(), n_groups = (targets.n_rows - 1) / GROUP + 1;
  if (row_of_thread(0) - int(threadIdx.x) >= n_listed) return;

  Cells<Dim> own[ROWS_PER_THREAD];
  TopTwo top[ROWS_PER_THREAD];
  int row[ROWS_PER_THREAD], best_group[ROWS_PER_THREAD] = {};
#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    row[r] = list.at(row_of_thread(r), n_listed);
    own[r] = reinterpret_cast<const Cells<Dim>*>(cells)[row[r]];
  }

  for (int first = 0; first < n_groups; first += CENTRE_CHUNK / GROUP) {
    const int count = min(CENTRE_CHUNK / GROUP, n_groups - first);
    __syncthreads();
#pragma unroll 1
    for (int k = threadIdx.x; k < count * GROUP; k += BLOCK) {
      chunk[k / GROUP].of[k % GROUP] = groups[first + k / GROUP].of[k % GROUP];
      chunk_bias[k / GROUP].of[k % GROUP] = biases[first + k / GROUP].of[k % GROUP];
    }
    __syncthreads();
#pragma unroll 2
    for (int group = 0; group < count; ++group) {
      float best[ROWS_PER_THREAD];
#pragma unroll
      for (int place = 0; place < GROUP; ++place) {
        const Cells<Dim> centre = chunk[group].of[place];
#pragma unroll
        for (int r = 0; r < ROWS_PER_THREAD; ++r) {
          const float score = own[r].score(centre, chunk_bias[group].of[place]);
          best[r] = place ? max(best[r], score) : score;
        }
      }
#pragma unroll
      for (int r = 0; r < ROWS_PER_THREAD; ++r) {
        if (best[r] > top[r].best) best_group[r] = first + group;
        top[r].add(best[r]);
      }
    }
  }

#pragma unroll
  for (int r = 0; r < ROWS_PER_THREAD; ++r) {
    if (row_of_thread(r) >= n_listed) return;
    const Four<Cells<Dim>> members = groups[best_group[r]];
    const Four<float> bias = biases[best_group[r]];
    TopTwo two = {top[r].second, top[r].second};
    int label = best_group[r] * GROUP;
#pragma unroll
    for (int place = 0; place < GROUP; ++place) {
      const float score = own[r].score(members.of[place], bias.of[place]);
      if (score == top[r].best) label = best_group[r] * GROUP + place;
      two.add(score);
    }
    const float norm = own[r].score(own[r], 0);
    const float margin = fmaf(precision.relative, norm, precision.absolute);
    const bool clipped = norm >= precision.ceiling * precision.ceiling;
    const Verdict verdict = {two.best, (margin - norm) / 2,
                             clipped ? float(infinity()) : margin + targets.margin[label]};
    if (two.second >= verdict.needed()) {
      const Real* point = points + Offset(row[r]) * width;
      Best best;
#pragma unroll 1
      for (int k = 0; k < targets.n_rows; ++k) {
        if (own[r].score(groups[k / GROUP].of[k % GROUP], targets.bias[k]) < verdict.needed())
          continue;
        best.offer(sqrt(squared_distance(point, centres + Offset(k) * width, width)), k);
      }
      label = int(best.tie);
    }
    kept.labels[row[r]] = label;
    if (keeps_bounds) {
      kept.upper[row[r]] = verdict.upper();
      kept.lower[row[r]] = verdict.lower(two.second);
    }
  }
}
