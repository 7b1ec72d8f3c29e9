// Centres, scales, clips and rounds points for a screen.
#include "packed.cuh"

struct Placement {
  const double* origin;
  double scale;
  double relative;
  double absolute;
  double ceiling;
};

__device__ inline void store(float* cell, float value) { *cell = value; }
__device__ inline void store(Half* cell, float value) { *cell = to_half(value); }

// `Lanes` threads a row, one or a warp. The grid covers whole tiles, so no thread leaves early.
template <class Real, class Cell, int Lanes>
__global__ void pack(const Real* points, int width, const Placement place, const Packed<Cell> out) {
  const Offset row = thread_number() / Lanes;
  double norm = 0;
  bool clipped = false;
  for (int column = threadIdx.x % Lanes; column < out.depth; column += Lanes) {
    double value = 0;
    if (row < out.n_rows && column < width) {
      value = (double(points[row * width + column]) - place.origin[column]) * place.scale;
      clipped |= fabs(value) > place.ceiling;
      value = min(max(value, -place.ceiling), place.ceiling);
    }
    store(out.cells + row * out.depth + column, float(value));
    norm += value * value;
  }
  for (int step = Lanes / 2; step; step /= 2) norm += __shfl_xor_sync(ALL_LANES, norm, step);
  if (Lanes > 1) clipped = __any_sync(ALL_LANES, clipped);
  if (threadIdx.x % Lanes) return;
  const double margin = place.relative * norm + place.absolute;
  out.bias[row] = row < out.n_rows ? float((margin - norm) / 2) : FAR;
  out.margin[row] = float(clipped ? infinity() : margin);
}
