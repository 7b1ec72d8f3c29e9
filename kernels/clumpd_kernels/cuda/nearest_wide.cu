// Nearest centre in many columns, on tensor cores. Each kernel leaves the next what it cannot
// settle: compare_with_moved, nearest_wide, and then decide_contests or recheck_wide.
#include "nearest.cuh"
#include "tiled.cuh"

__device__ inline int tiles_of(int n_targets) { return (n_targets + TILE - 1) / TILE; }

// A score with its place in its five lowest bits, which saves a compare and a select.
__device__ inline float tagged(float score, int place) {
  return __uint_as_float((__float_as_uint(score) & ~(PLACES - 1u)) | place);
}

// A subnormal score is flushed to zero, and its place with it.
__device__ inline bool has_place(float score) { return fabsf(score) >= 0x1p-126f; }

// The targets fall into QUAD quarters. For one row: the best of each, and the best score whose
// target is not known.
struct Ranking {
  TopTwo top;
  int target;
  float scores[QUAD];
  int targets[QUAD];
  float rest;

  // With no upper bound unless `target` is `trusted`.
  __device__ Verdict verdict(const Packed<Half>& rows, int row, const float* margins,
                             bool trusted) const {
    return {top.best, rows.bias[row],
            trusted ? rows.margin[row] + margins[target] : float(infinity())};
  }
};

// Every thread of the block calls this, with its own row.
__device__ inline Ranking ranked(const Packed<Half>& rows, int row, const Packed<Half>& targets,
                                 int n_targets) {
  __shared__ float bests[QUAD][BLOCK], seconds[QUAD][BLOCK];
  __shared__ int tiles[QUAD][BLOCK];
  TopTwo top[QUAD];
  int best_tile[QUAD] = {};
  multiply(
      rows, row, targets, tiles_of(n_targets), [](int tile) { return tile; },
      [&](int tile, Scores& scores) {
#pragma unroll
        for (int slot = 0; slot < QUAD; ++slot) {
          const float before = top[slot].best;
#pragma unroll
          for (int place = 0; place < PLACES; ++place)
            top[slot].add(tagged(scores.at(slot, place), place));
          if (top[slot].best > before) best_tile[slot] = tile;
        }
      });
#pragma unroll
  for (int slot = 0; slot < QUAD; ++slot) {
    const int owner = threadIdx.x - quad_lane() + slot;
    bests[quad_lane()][owner] = top[slot].best, seconds[quad_lane()][owner] = top[slot].second;
    tiles[quad_lane()][owner] = best_tile[slot];
  }
  __syncwarp();

  Ranking own = {};
  own.rest = 2 * FAR;
#pragma unroll
  for (int lane = 0; lane < QUAD; ++lane) {
    const float score = own.scores[lane] = bests[lane][threadIdx.x];
    own.targets[lane] =
        tiles[lane][threadIdx.x] * TILE + target_at(lane, __float_as_uint(score) % PLACES);
    if (score > own.top.best) own.target = own.targets[lane];
    own.top.add(score);
    own.rest = max(own.rest, has_place(score) ? seconds[lane][threadIdx.x] : score);
  }
  own.top.second = max(own.top.second, own.rest);
  return own;
}

// One thread for each 16 bytes of `moved`, which takes the targets that did, and then fillers.
__global__ void gather_moved(const Packed<Half> targets, const Drift drift,
                             const Packed<Half> moved) {
  const int n_pieces = targets.depth / 8;
  const Offset place = thread_number() / n_pieces, piece = thread_number() % n_pieces;
  if (place >= tiles_of(*drift.n_moved) * TILE) return;
  const bool real = place < *drift.n_moved;
  const Offset target = real ? drift.moved[place] : 0;
  reinterpret_cast<uint4*>(moved.cells)[thread_number()] =
      real ? reinterpret_cast<const uint4*>(targets.cells)[target * n_pieces + piece] : uint4{};
  if (piece) return;
  moved.bias[place] = real ? targets.bias[target] : FAR;
  moved.margin[place] = targets.margin[target];
}

// One thread a row. The centres that stayed are still beyond the row's old lower bound, and if its
// own is one of them it still beats them whatever the bounds say.
__global__ void __launch_bounds__(BLOCK, 2)
    compare_with_moved(const Packed<Half> rows, const Packed<Half> moved, const Drift drift,
                       const RowList list, const Assignment kept, const RowList to_search) {
  const int n_listed = list.size(), n_moved = *drift.n_moved;
  if (thread_number() - threadIdx.x >= n_listed) return;
  const int row = list.at(int(thread_number()), n_listed);
  const Ranking own = ranked(rows, row, moved, n_moved);
  if (thread_number() >= n_listed) return;
  const int label = kept.labels[row];
  const bool leads = n_moved && has_place(own.top.best) && drift.moved[own.target] == label;
  const Verdict verdict = own.verdict(rows, row, moved.margin, leads);
  const float rival = verdict.lower(leads ? own.top.second : own.top.best);
  const float upper = kept.upper[row] = min(kept.upper[row], verdict.upper());
  const float lower = kept.lower[row] = min(kept.lower[row], rival);
  if (upper >= (drift.moves[label] ? lower : rival)) to_search.add(row);
}

// One thread a row. An open row whose contenders are all known is a contest, listed with them.
__global__ void __launch_bounds__(BLOCK, 2)
    nearest_wide(const Packed<Half> rows, const Packed<Half> targets, const RowList list,
                 const Assignment kept, const RowList contests, int* contenders,
                 const RowList to_recheck) {
  const int n_listed = list.size();
  if (thread_number() - threadIdx.x >= n_listed) return;
  const int row = list.at(int(thread_number()), n_listed);
  const Ranking own = ranked(rows, row, targets, targets.n_rows);
  if (thread_number() >= n_listed) return;
  const Verdict verdict = own.verdict(rows, row, targets.margin, has_place(own.top.best));
  kept.labels[row] = own.target;
  kept.upper[row] = verdict.upper();
  kept.lower[row] = verdict.lower(own.top.second);
  if (own.rest >= verdict.needed()) {
    to_recheck.add(row);
  } else if (own.top.second >= verdict.needed()) {
    contenders += Offset(contests.add(row)) * QUAD;
#pragma unroll
    for (int k = 0; k < QUAD; ++k)
      contenders[k] = own.scores[k] >= verdict.needed() ? own.targets[k] : -1;
  }
}

// Grid-stride, one warp a contest. Its lanes share out the columns, so that reads coalesce. Sums in
// that order decide unless they all but tie.
template <class Real>
__global__ void decide_contests(const Real* points, const double* centres, int width,
                                const RowList contests, const int* contenders, int* labels) {
  const int n_contests = contests.size();
  for (Offset contest = thread_number() / WARP; contest < n_contests;
       contest += gridDim.x * (BLOCK / WARP)) {
    const Offset row = contests.rows[contest];
    const Real* point = points + row * width;
    Offset centre[QUAD];
    double sum[QUAD] = {}, least = infinity();
#pragma unroll
    for (int k = 0; k < QUAD; ++k) centre[k] = contenders[contest * QUAD + k];
#pragma unroll 4
    for (int column = threadIdx.x % WARP; column < width; column += WARP) {
      const double value = point[column];
#pragma unroll
      for (int k = 0; k < QUAD; ++k) {
        const double difference = centre[k] < 0 ? 0 : value - centres[centre[k] * width + column];
        sum[k] += difference * difference;
      }
    }
    int n_level = 0;
#pragma unroll
    for (int k = 0; k < QUAD; ++k) {
      sum[k] = centre[k] < 0 ? infinity() : warp_sum(sum[k]);
      least = min(least, sum[k]);
    }
#pragma unroll
    for (int k = 0; k < QUAD; ++k) n_level += sum[k] <= least * (1 + 0x1p-30);
    if (threadIdx.x % WARP) continue;
    Best best;
#pragma unroll
    for (int k = 0; k < QUAD; ++k) {
      if (sum[k] > least * (1 + 0x1p-30)) continue;
      if (n_level > 1) sum[k] = squared_distance(point, centres + centre[k] * width, width);
      best.offer(sqrt(sum[k]), centre[k]);
    }
    labels[row] = int(best.tie);
  }
}

struct NearestCentre : Visitor {
  Best best;

  __device__ double reach() const { return best.reach(); }
  __device__ void visit(int centre, double squared) { best.offer(sqrt(squared), centre); }
};

// One thread a row: all centres are screened again, against the exact distance to the best so far.
template <class Real>
__global__ void __launch_bounds__(BLOCK, 2)
    recheck_wide(const Real* points, const double* centres, int width, const Packed<Half> rows,
                 const Packed<Half> targets, double unit, const RowList list, int* labels) {
  const Queries queries = {list.rows, *list.count};
  if (Offset(blockIdx.x) * BLOCK >= queries.count) return;
  const int row = queries.position(), screened = queries.real() ? labels[row] : 0;
  auto measure = [&](int centre) {
    return squared_distance_by_fours(points + Offset(row) * width, centres + Offset(centre) * width,
                                     width);
  };
  NearestCentre nearest;
  nearest.visit(screened, measure(screened));
  visit_tiles(
      rows, row, queries.real(), targets, unit, tiles_of(targets.n_rows),
      [](int tile) { return tile; }, screened, nearest, measure);
  if (queries.real()) labels[row] = int(nearest.best.tie);
}
