// Builds the boxes by which tiled.cuh skips tiles.
#include "tiled.cuh"

// One thread for each column of each tile of the given positions, so a warp reads along a row.
template <class Real>
__global__ void fit_tile_boxes(const Real* points, int width, const Queries members,
                               const TileBoxes out) {
  const Offset tile = thread_number() / width, column = thread_number() % width;
  if (tile >= out.n_tiles) return;
  double low = infinity(), high = -infinity();
  for (Offset k = tile * TILE; k < min((tile + 1) * TILE, Offset(members.count)); ++k) {
    const double value = points[Offset(members.positions[k]) * width + column];
    low = min(low, value), high = max(high, value);
  }
  out.low[column * out.n_tiles + tile] = low;
  out.high[column * out.n_tiles + tile] = high;
}
