// The search for many columns: tensor cores screen whole tiles, and float64 measures what passes.
#pragma once

#include "absolute.cuh"
#include "products.cuh"
#include "visitor.cuh"

// Nearly always nothing is within reach, and the highest scores tell so in one instruction each.
__device__ inline bool any_passing(Scores& scores, float floor) {
  bool any = false;
#pragma unroll
  for (int slot = 0; slot < QUAD; ++slot) {
    float highest = scores.at(slot, 0);
#pragma unroll
    for (int place = 1; place < PLACES; ++place) highest = max(highest, scores.at(slot, place));
    any |= highest >= from_owner(floor, slot);
  }
  return any;
}

// For one query of the quad: a bit for each of this lane's places whose score is within reach.
template <class Visit>
__device__ inline unsigned passing(Scores& scores, int slot, int tile, float floor,
                                   float per_weight, const Visit& visitor) {
  floor = from_owner(floor, slot);
  if constexpr (Visit::WEIGHTED) per_weight = from_owner(per_weight, slot);
  int group = 0;
  if constexpr (Visit::GROUPED) group = from_owner(visitor.group, slot);
  unsigned bits = 0;
#pragma unroll
  for (int place = 0; place < PLACES; ++place) {
    const int j = tile * TILE + target_at(quad_lane(), place);
    float least = floor;
    if constexpr (Visit::WEIGHTED) least = fmaf(per_weight, visitor.weights[j], floor);
    bool passes = scores.at(slot, place) >= least;
    if constexpr (Visit::GROUPED) passes &= visitor.groups.of_point[j] != group;
    if (passes) bits |= 1u << place;
  }
  return bits;
}

// Has each thread's visitor visit the targets of the given tiles that the screen cannot rule out.
// `measure(j)` is the exact squared distance; `unit` is a squared distance of 1 in the screen.
//
// Few targets pass, each in another lane. So they wait in a list until one of the warp's lists is
// full, and all lanes then measure together.
template <class Visit, class TileAt, class Measure>
__device__ inline void visit_tiles(const Packed<Half>& queries, int query, bool real,
                                   const Packed<Half>& targets, double unit, int n_tiles,
                                   TileAt tile_at, int except, Visit& visitor, Measure measure) {
  constexpr int CAPACITY = 8;
  __shared__ int waiting[CAPACITY][BLOCK];
  __shared__ unsigned passed[QUAD][BLOCK];
  int n_waiting = 0;
  float floor, per_weight = 0;

  auto catch_up = [&] {
    for (int k = 0; k < n_waiting && visitor.reach() >= 0; ++k) {
      const int j = waiting[k][threadIdx.x];
      if (visitor.wants(j)) visitor.visit(j, measure(j));
    }
    n_waiting = 0;
    const double reach = real ? visitor.reach() : -1;
    double half_reach = reach * unit / 2;
    if constexpr (Visit::WEIGHTED) {
      half_reach /= visitor.weight() + MAX_WEIGHT;
      per_weight = reach < 0 ? 0.f : float(-half_reach);
      half_reach *= visitor.weight();
    }
    floor = float(reach < 0 ? infinity() : -queries.bias[afresh(query)] - half_reach);
  };

  catch_up();
  multiply(queries, query, targets, n_tiles, tile_at, [&](int tile, Scores& scores) {
    if constexpr (!Visit::WEIGHTED) {
      if (!__any_sync(ALL_LANES, any_passing(scores, floor))) return;
    }
    const int quad = threadIdx.x - quad_lane();
    unsigned any = 0;
#pragma unroll
    for (int slot = 0; slot < QUAD; ++slot) {
      any |= passed[quad_lane()][quad + slot] =
          passing(scores, slot, tile, floor, per_weight, visitor);
    }
    if (!__any_sync(ALL_LANES, any)) return;
    __syncwarp();
#pragma unroll 1
    for (int lane = 0; lane < QUAD; ++lane) {
      unsigned bits = passed[lane][threadIdx.x];
      for (; __any_sync(ALL_LANES, bits); bits &= bits - 1) {
        const int j = tile * TILE + target_at(lane, __ffs(bits) - 1);
        if (bits && j != except && j >= visitor.begin && j < min(visitor.end, targets.n_rows)) {
          waiting[n_waiting++][threadIdx.x] = j;
        }
        if (__any_sync(ALL_LANES, n_waiting == CAPACITY)) catch_up();
      }
    }
  });
  catch_up();
}

// The box around each tile of some points, by column, so that a warp reads many tiles' boxes at
// once.
struct TileBoxes {
  double* low;
  double* high;
  int n_tiles;
};

struct Shape {
  int n_rows, n_columns;
};

template <class Real, bool Manhattan>
struct TiledSearch {
  Queries queries;
  const Real* points;
  Packed<Half> packed;  // Empty under the Manhattan norm.
  TileBoxes query_boxes;
  TileBoxes target_boxes;
  double unit;
  Shape shape;
  int first_leaf;  // Tile t is node first_leaf + t.

  __device__ int width() const { return shape.n_columns; }
  __device__ const Real* point(int position) const { return points + Offset(position) * width(); }
  __device__ double squared(int i, int j) const {
    return squared_distance_by_fours<Manhattan>(point(i), point(j), width());
  }

  // Rounding is monotonic, so no exact squared distance between the two boxes is less than this.
  __device__ double squared_gap(int tile) const {
    Length<double, Manhattan> length;
#pragma unroll 4
    for (Offset column = 0; column < width(); ++column) {
      const Offset own = column * query_boxes.n_tiles + blockIdx.x;
      const Offset other = column * target_boxes.n_tiles + tile;
      const double gap = max(max(query_boxes.low[own], target_boxes.low[other]) -
                                 min(query_boxes.high[own], target_boxes.high[other]),
                             0.0);
      length.add(gap);
    }
    return length.squared();
  }

  // Takes tiles outward from the block's own, in batches that double, so that reach has shrunk by
  // the time the far ones are tested. Each thread tests one tile of a batch.
  template <class Visit>
  __device__ void run(Visit& visitor) const {
    __shared__ int chosen[TILE_BATCH];
    __shared__ int n_chosen;
    const int self = queries.position(), n_tiles = target_boxes.n_tiles;
    const int home = block_max(self) / TILE;
    const int least_tile = -block_max(-visitor.begin) / TILE, end = block_max(visitor.end);
    int group = ABSENT;
    if constexpr (Visit::GROUPED) {
      const int greatest = block_max(visitor.group);
      if (greatest == -block_max(-visitor.group)) group = greatest;
    }

    for (int done = 0, batch = 1; done < n_tiles;
         done += batch, batch = min(2 * batch, TILE_BATCH)) {
      if (threadIdx.x == 0) n_chosen = 0;
      const double reach = block_max(queries.real() ? visitor.reach() : -1.0);
      if (reach < 0) return;
      const int turn = done + threadIdx.x;
      if (threadIdx.x < batch && turn < n_tiles) {
        const int tile = (home + (turn % 2 ? n_tiles - (turn + 1) / 2 : turn / 2)) % n_tiles;
        bool wanted = tile >= least_tile && tile * TILE < end;
        if constexpr (Visit::GROUPED) {
          const int theirs = visitor.groups.of_node[first_leaf + tile];
          wanted &= theirs != ABSENT && theirs != group;
        }
        if (wanted && squared_gap(tile) <= reach) chosen[atomicAdd(&n_chosen, 1)] = tile;
      }
      __syncthreads();
      auto tile_at = [&](int k) { return chosen[k]; };
      auto measure = [&](int j) { return squared(afresh(self), j); };
      if constexpr (Manhattan) {
        scan_tiles(points, shape.n_rows, width(), self, queries.real(), n_chosen, tile_at, visitor,
                   measure);
      } else {
        visit_tiles(packed, self, queries.real(), packed, unit, n_chosen, tile_at, self, visitor,
                    measure);
      }
    }
  }
};
