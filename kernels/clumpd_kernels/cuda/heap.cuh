// Fills a complete binary tree, numbered as a heap, from the leaves up.
#pragma once

#include "prelude.cuh"

// Calls fill(node) on the level whose first node is `level`, one thread a node, and on as many
// levels above as have all their children in this block. The next launch starts at level / 2 BLOCK.
template <class Fill>
__device__ void fold_levels(int level, Fill fill) {
  for (int per_block = BLOCK; per_block && level; per_block /= 2, level /= 2) {
    const int place = blockIdx.x * per_block + threadIdx.x;
    if (threadIdx.x < per_block && place < level) fill(level + place);
    __syncthreads();
  }
}
