// Compiled after a `.cu` file, with KERNEL defined: how Python inspects and launches that kernel.
#pragma once

namespace host {

template <class T>
constexpr bool is_struct = __is_class(T);

struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, class... Fields>
constexpr int count_fields() {
  if constexpr (requires { T{Fields{}..., AnyField{}}; })
    return count_fields<T, Fields..., AnyField>();
  return sizeof...(Fields);
}

// Writes types as NumPy names them: "*f8" for a pointer to double, and "{...}" for a struct.
struct Describer {
  char* out;

  template <class T>
  void one(T* const&) {
    *out++ = '*', one(T());
  }

  template <class T>
  void one(const T& value) {
    if constexpr (is_struct<T>) {
      *out++ = '{';
      constexpr int n = count_fields<T>();
      static_assert(n >= 2 && n <= 8);
#define FIELDS(count, ...)       \
  if constexpr (n == count) {    \
    auto& [__VA_ARGS__] = value; \
    all(__VA_ARGS__);            \
  }
      FIELDS(2, a, b);
      FIELDS(3, a, b, c);
      FIELDS(4, a, b, c, d);
      FIELDS(5, a, b, c, d, e);
      FIELDS(6, a, b, c, d, e, f);
      FIELDS(7, a, b, c, d, e, f, g);
      FIELDS(8, a, b, c, d, e, f, g, h);
      *out++ = '}';
    } else {
      *out++ = __is_same(T, bool) ? 'b' : T(0.5) ? 'f' : T(-1) < T(0) ? 'i' : 'u';
      *out++ = '0' + sizeof(T);
    }
  }

  template <class... T>
  void all(const T&... values) {
    ((one(values), *out++ = ' '), ...);
  }
};

template <class... Parameters>
struct Kernel {
  void (*function)(Parameters...);

  template <unsigned long... I>
  void call(void** arguments) const {
    function(*static_cast<Parameters*>(arguments[I])...);
  }
  void operator()(void** arguments) const {
    call<__integer_pack(sizeof...(Parameters))...>(arguments);
  }

  void describe(char* types, int* sizes) const {
    Describer{types}.all(Parameters{}...);
    ((*sizes++ = sizeof(Parameters)), ...);
  }
};

template <class... Parameters>
constexpr Kernel<Parameters...> kernel_of(void (*function)(Parameters...)) {
  return {function};
}

static constexpr auto kernel = kernel_of(&KERNEL);
__shared__ volatile char first_touch;

}  // namespace host

extern "C" void describe(char* types, int* sizes) { host::kernel.describe(types, sizes); }

extern "C" const char* launch(void** arguments, int blocks, int threads, unsigned seed) {
  host::first_touch = 0;  // Has this library's thread-local storage allocated.
  return host::run_grid([](void** arguments) { host::kernel(arguments); }, arguments, blocks,
                        threads, seed);
}
