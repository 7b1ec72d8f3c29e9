// What every kernel shares. The sizes in capitals come from `launch.Sizes`.
// Kernels are compiled without fused multiply-add; a screen that wants it calls fmaf.
#pragma once

#include "ptx.cuh"

using Offset = long long;  // An index into an array that may pass 2^31 cells.
using Bits = unsigned long long;

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

__device__ inline double infinity() { return __longlong_as_double(0x7ff0000000000000LL); }

__device__ inline Offset thread_number() { return Offset(blockIdx.x) * BLOCK + threadIdx.x; }

// Where each thread takes ROWS_PER_THREAD rows, so that more loads are in flight: its r-th.
// Rows are fewer than 2^30.
__device__ inline int row_of_thread(int r) {
  return (blockIdx.x * ROWS_PER_THREAD + r) * BLOCK + threadIdx.x;
}

// Reads what another thread may be writing.
template <class T>
__device__ inline T peek(const T* address) {
  return *static_cast<const volatile T*>(address);
}

// A distance, as the differences come in. In float64 it is the exact one.
template <class Real, bool Manhattan>
struct Length {
  Real sum = 0;

  __device__ static Real term(Real difference) {
    return Manhattan ? fabs(difference) : difference * difference;
  }
  __device__ void add(Real difference) {
    if constexpr (sizeof(Real) == 4 && !Manhattan) {
      sum = fmaf(difference, difference, sum);
    } else {
      sum += term(difference);
    }
  }
  __device__ Real squared() const { return Manhattan ? sum * sum : sum; }
};

// A reach, moved past the rounding and the underflow of a Length in the points' own type.
template <class Real>
__device__ inline Real rounded_up(double reach, int width) {
  if constexpr (sizeof(Real) == 8) return reach;
  return reach < 0 ? -1.f : float(reach * (1 + (width + 4) * 0x1p-22)) + 0x1p-120f;
}
__device__ inline float rounded_down(double reach, int width) {
  return float(reach * (1 - (width + 4) * 0x1p-22)) - 0x1p-120f;
}

template <bool Manhattan = false, class A, class B>
__device__ inline double squared_distance(const A* a, const B* b, int width) {
  Length<double, Manhattan> length;
#pragma unroll 8
  for (int column = 0; column < width; ++column) length.add(double(a[column]) - double(b[column]));
  return length.squared();
}

template <class T>
struct alignas(16) Four {
  T of[4];
};

// The same for long rows, each read by a thread of its own: a load then costs the same whatever its
// size, so they are read four cells at a time if their addresses allow.
template <bool Manhattan = false, class A, class B>
__device__ inline double squared_distance_by_fours(const A* a, const B* b, int width) {
  if ((Bits(a) | Bits(b)) % 16 || width % 4) return squared_distance<Manhattan>(a, b, width);
  Length<double, Manhattan> length;
#pragma unroll 2
  for (int piece = 0; piece < width / 4; ++piece) {
    const Four<A> of_a = reinterpret_cast<const Four<A>*>(a)[piece];
    const Four<B> of_b = reinterpret_cast<const Four<B>*>(b)[piece];
#pragma unroll
    for (int k = 0; k < 4; ++k) length.add(double(of_a.of[k]) - double(of_b.of[k]));
  }
  return length.squared();
}

// A little above a squared distance, so that rounding in a quotient or a root loses no tie.
__device__ inline double widened(double squared) { return squared * (1 + 0x1p-48) + 0x1p-1000; }

// The least (distance, tie) offered so far.
struct Best {
  double distance = infinity();
  Bits tie = ~0ULL;

  __device__ bool offer(double new_distance, Bits new_tie) {
    if (new_distance > distance || (new_distance == distance && new_tie >= tie)) return false;
    distance = new_distance, tie = new_tie;
    return true;
  }
  __device__ double reach() const { return widened(distance * distance); }
};

// Every lane of the warp calls this, and gets the same sum.
template <class T>
__device__ inline T warp_sum(T value) {
  for (int step = WARP / 2; step; step /= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
  return value;
}

// Every thread of the block calls this, and gets the greatest value.
template <class T>
__device__ T block_max(T value) {
  __shared__ T of_warp[BLOCK / WARP];
  for (int step = WARP / 2; step; step /= 2)
    value = max(value, __shfl_xor_sync(ALL_LANES, value, step));
  __syncthreads();
  if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = value;
  __syncthreads();
  for (int warp = 0; warp < BLOCK / WARP; ++warp) value = max(value, of_warp[warp]);
  return value;
}
