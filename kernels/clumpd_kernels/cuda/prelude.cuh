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

// The exact squared distance: float64 differences, squared and summed in column order.
template <class A, class B>
__device__ inline double squared_distance(const A* a, const B* b, int width) {
  double sum = 0;
#pragma unroll 8
  for (int column = 0; column < width; ++column) {
    const double difference = double(a[column]) - double(b[column]);
    sum += difference * difference;
  }
  return sum;
}

template <class T>
struct alignas(16) Four {
  T of[4];
};

// The same for long rows, each read by a thread of its own: a load then costs the same whatever its
// size, so they are read four cells at a time if their addresses allow.
template <class A, class B>
__device__ inline double squared_distance_by_fours(const A* a, const B* b, int width) {
  if ((Bits(a) | Bits(b)) % 16 || width % 4) return squared_distance(a, b, width);
  double sum = 0;
#pragma unroll 2
  for (int piece = 0; piece < width / 4; ++piece) {
    const Four<A> of_a = reinterpret_cast<const Four<A>*>(a)[piece];
    const Four<B> of_b = reinterpret_cast<const Four<B>*>(b)[piece];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const double difference = double(of_a.of[k]) - double(of_b.of[k]);
      sum += difference * difference;
    }
  }
  return sum;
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
__device__ inline double warp_sum(double value) {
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
