// Centres, scales, clips and rounds points for a screen.
#include "packed.cuh"

struct Placement {
  const double* origin;
  double scale;
  double relative;
  double absolute;
  double ceiling;
  double residual;  // The margin for each unit of squared rounding error.
};

// Each gives the value that products will see.
__device__ inline float store(float* cell, float value) { return *cell = value; }
__device__ inline float store(Half* cell, float value) {
  const Half half = to_half(fabsf(value) < 0x1p-14f ? 0 : value);  // No subnormals.
  *cell = half;
  return from_half(half);
}

// `Lanes` threads a row, one or a warp. The grid covers whole tiles, so no thread leaves early.
template <class Real, class Cell, int Lanes>
__global__ void pack(const Real* points, int width, const Placement place, const Packed<Cell> out) {
  const Offset row = thread_number() / Lanes;
  double norm = 0, rounding = 0;
  bool clipped = false;
  for (int column = threadIdx.x % Lanes; column < out.depth; column += Lanes) {
    double value = 0;
    if (row < out.n_rows && column < width) {
      value = (double(points[row * width + column]) - place.origin[column]) * place.scale;
      clipped |= fabs(value) > place.ceiling;
      value = min(max(value, -place.ceiling), place.ceiling);
    }
    const double error = value - store(out.cells + row * out.depth + column, float(value));
    norm += value * value, rounding += error * error;
  }
  if (Lanes > 1) {
    norm = warp_sum(norm), rounding = warp_sum(rounding);
    clipped = __any_sync(ALL_LANES, clipped);
  }
  if (threadIdx.x % Lanes) return;
  const double margin = place.relative * norm + place.residual * rounding + place.absolute;
  out.bias[row] = row < out.n_rows ? float((margin - norm) / 2) : FAR;
  out.margin[row] = float(clipped ? infinity() : margin);
}
