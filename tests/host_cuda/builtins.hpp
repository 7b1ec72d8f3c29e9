// CUDA's keywords and built-in functions, as far as the kernels use them. Like NVRTC, it offers no
// standard header.
#pragma once

#include "fibers.hpp"

#define __global__ static  // So that only the launched kernel, and its shared memory, is kept.
#define __device__
#define __launch_bounds__(...)
#define __shared__ static thread_local

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

inline double sqrt(double x) { return __builtin_sqrt(x); }
inline float sqrtf(float x) { return __builtin_sqrtf(x); }
inline double fabs(double x) { return __builtin_fabs(x); }
inline float fabs(float x) { return __builtin_fabsf(x); }
inline double floor(double x) { return __builtin_floor(x); }
inline float fabsf(float x) { return __builtin_fabsf(x); }
inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

namespace host {
// CuPy compiles with -ftz=true.
inline float flushed(float x) { return fabsf(x) < 0x1p-126f ? 0 : x; }
template <class T>
T flushed(T x) {
  return x;
}
}  // namespace host

template <class T>
T min(T a, T b) {
  return host::flushed(b < a ? b : a);
}
template <class T>
T max(T a, T b) {
  return host::flushed(a < b ? b : a);
}

inline void __syncthreads() { host::block_barrier(); }
inline void __syncwarp() {
  host::warp_collective(nullptr, [](void**) {});
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source) {
  struct Lane {
    T value, result;
    int source;
  } own = {value, value, source};
  if (mask != ~0u) __builtin_trap();
  host::warp_collective(&own, [](void** lanes) {
    for (int lane = 0; lane < 32; ++lane) {
      Lane& asking = *static_cast<Lane*>(lanes[lane]);
      asking.result = static_cast<Lane*>(lanes[asking.source % 32])->value;
    }
  });
  return own.result;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip) {
  return __shfl_sync(mask, value, (threadIdx.x % 32) ^ flip);
}

inline bool __any_sync(unsigned mask, bool vote) {
  if (mask != ~0u) __builtin_trap();
  host::warp_collective(&vote, [](void** lanes) {
    bool any = false;
    for (int lane = 0; lane < 32; ++lane) any |= *static_cast<bool*>(lanes[lane]);
    for (int lane = 0; lane < 32; ++lane) *static_cast<bool*>(lanes[lane]) = any;
  });
  return vote;
}

namespace host {
// Other threads may run both before and after an atomic.
template <class T, class Update>
T atomically(T* address, Update update) {
  yield();
  const T old = *address;
  *address = update(old);
  yield();
  return old;
}
}  // namespace host

template <class T>
T atomicAdd(T* address, T value) {
  static_assert(T(0.5) == 0, "floating-point atomics do not repeat bit for bit");
  return host::atomically(address, [=](T old) { return old + value; });
}
template <class T>
T atomicMin(T* address, T value) {
  return host::atomically(address, [=](T old) { return min(old, value); });
}
template <class T>
T atomicMax(T* address, T value) {
  return host::atomically(address, [=](T old) { return max(old, value); });
}
template <class T>
T atomicCAS(T* address, T expected, T value) {
  return host::atomically(address, [=](T old) { return old == expected ? value : old; });
}
