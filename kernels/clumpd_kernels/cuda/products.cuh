// The tensor-core loop under every wide search: a block's queries against tiles of targets.
//
// Each thread owns one query. Its quad (four neighbouring lanes) shares four queries, and each lane
// of the quad holds the scores of all four against a quarter of the tile's targets.
//
// A dot product does not care about the order of its terms, so a lane takes eight adjacent cells
// of a row as its part of two mma steps. Fragments are then plain 16-byte loads: no ldmatrix, no
// swizzle and no bank conflicts, and the queries, which may be any rows, skip shared memory.
#pragma once

#include "packed.cuh"

static_assert(TILE == BLOCK && TILE == 128 && CHUNK == 32, "the fragment layout fixes these");

constexpr int QUAD = 4;
constexpr int PLACES = TILE / QUAD;  // The targets of a tile that one lane holds.

__device__ inline int quad_lane() { return threadIdx.x % QUAD; }

// What the thread that owns query `slot` of this quad holds.
template <class T>
__device__ inline T from_owner(T value, int slot) {
  return __shfl_sync(ALL_LANES, value, threadIdx.x % WARP - quad_lane() + slot);
}

// Where in its tile the target lies that a lane of a quad holds at `place`.
__device__ inline int target_at(int lane, int place) {
  return place / 2 * 8 + lane * 2 + place % 2;
}

struct Scores {
  float fragments[2][PLACES / 2][4];

  __device__ float& at(int slot, int place) {
    return fragments[slot / 2][place / 2][slot % 2 * 2 + place % 2];
  }
};

// Calls use(tile, scores) for tile_at(0) to tile_at(n_tiles − 1), with all threads of the block.
template <class TileAt, class Use>
__device__ inline void multiply(const Packed<Half>& queries, int query, const Packed<Half>& targets,
                                int n_tiles, TileAt tile_at, Use use) {
  constexpr int STAGES = 4;
  struct Stage {
    uint4 cells[TILE * QUAD];
    uint4 bias[TILE / 4];
  };
  __shared__ Stage stages[STAGES];
  const int n_chunks = targets.depth / CHUNK, row_pieces = n_chunks * QUAD;

  int next_tile = 0, next_chunk = 0;
  auto fetch = [&](Stage& stage) {
    if (next_tile < n_tiles) {
      const Offset first = Offset(tile_at(next_tile)) * TILE;
      const uint4* cells = reinterpret_cast<const uint4*>(targets.cells) +
                           (first + threadIdx.x / QUAD) * row_pieces + next_chunk * QUAD +
                           quad_lane();
#pragma unroll
      for (int part = 0; part < QUAD; ++part) {
        copy_async(stage.cells + part * BLOCK + threadIdx.x,
                   cells + part * (BLOCK / QUAD) * row_pieces);
      }
      if (next_chunk == 0 && threadIdx.x < TILE / 4) {
        copy_async(stage.bias + threadIdx.x,
                   reinterpret_cast<const uint4*>(targets.bias + first) + threadIdx.x);
      }
      if (++next_chunk == n_chunks) next_chunk = 0, ++next_tile;
    }
    commit_copies();
  };
  for (int stage = 0; stage < STAGES - 1; ++stage) fetch(stages[stage]);

  // The quad's rows, a chunk ahead. Their addresses are shuffled anew each time: registers are
  // short.
  uint4 ahead[QUAD];
  auto load_queries = [&](int chunk) {
#pragma unroll
    for (int slot = 0; slot < QUAD; ++slot) {
      const Offset piece =
          Offset(from_owner(query, slot)) * row_pieces + chunk * QUAD + quad_lane();
      ahead[slot] = reinterpret_cast<const uint4*>(queries.cells)[piece];
    }
  };
  load_queries(0);

  unsigned step = 0;
  auto next_stage = [&]() -> const Stage* {
    wait_for_copies<STAGES - 2>();
    __syncthreads();  // This stage has arrived, and everyone has left the one before it.
    fetch(stages[(step + STAGES - 1) % STAGES]);
    return stages + step++ % STAGES;
  };

  for (int tile = 0; tile < n_tiles; ++tile) {
    const Stage* stage = next_stage();
    Scores scores;
#pragma unroll
    for (int place = 0; place < PLACES; ++place) {
      const float bias = reinterpret_cast<const float*>(stage->bias)[target_at(quad_lane(), place)];
#pragma unroll
      for (int slot = 0; slot < QUAD; ++slot) scores.at(slot, place) = bias;
    }
    for (int chunk = 1;; ++chunk) {
      // Arranged once a chunk. Written inside the loop, ptxas moves registers before every mma.
      uint4 front[2], back[2];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const uint4 upper = ahead[2 * half], lower = ahead[2 * half + 1];
        front[half] = {upper.x, lower.x, upper.y, lower.y};
        back[half] = {upper.z, lower.z, upper.w, lower.w};
      }
      load_queries(chunk < n_chunks ? chunk : 0);
#pragma unroll
      for (int strip = 0; strip < PLACES / 2; ++strip) {
        const uint4 b = stage->cells[strip * WARP + threadIdx.x % WARP];
        mma_16x8x16(scores.fragments[0][strip], front[0], {b.x, b.y});
        mma_16x8x16(scores.fragments[1][strip], front[1], {b.x, b.y});
        mma_16x8x16(scores.fragments[0][strip], back[0], {b.z, b.w});
        mma_16x8x16(scores.fragments[1][strip], back[1], {b.z, b.w});
      }
      if (chunk == n_chunks) break;
      stage = next_stage();
    }
    use(tile_at(tile), scores);
  }
  __syncthreads();
}
