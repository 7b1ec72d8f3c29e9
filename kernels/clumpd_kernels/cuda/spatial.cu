// Builds what spatial.cuh searches: the order of the points, and the boxes and weights over them.
#include "heap.cuh"
#include "spatial.cuh"

// Points that are still to be ordered, in runs. Each run is measured from its first point.
template <class Real>
struct Runs {
  const Real* points;
  const int* rows;
  const int* lead;  // Where in `rows` each one's run starts.
  double* radii;    // At that same place, the run's greatest offset in any column.
  int count;
  int width;

  __device__ double offset(Offset k, int column) const {
    return double(points[Offset(rows[k]) * width + column]) -
           double(points[Offset(rows[lead[k]]) * width + column]);
  }
};

// One thread a point. Few find a greater offset than those before them, so few reach the atomic.
template <class Real>
__global__ void measure_runs(const Runs<Real> runs) {
  const Offset k = thread_number();
  if (k >= runs.count) return;
  double radius = 0;
  for (int d = 0; d < runs.width; ++d) radius = max(radius, fabs(runs.offset(k, d)));
  double* greatest = runs.radii + runs.lead[k];
  if (radius > peek(greatest)) {
    atomicMax(reinterpret_cast<Bits*>(greatest), Bits(__double_as_longlong(radius)));
  }
}

// One thread a point. A stretch of a Hilbert order is compact, as one of a Z-order is not, so equal
// stretches make good leaves. The transform is Skilling's ("Programming the Hilbert curve", 2004).
// A run's first point goes to 1/3, which is far from a cell's face at every level: at 1/2, a column
// that hardly varies would split the run at the top.
template <class Real>
__global__ void hilbert_keys(const Runs<Real> runs, int bits, Bits* keys) {
  const Offset k = thread_number();
  if (k >= runs.count) return;
  const int width = runs.width;
  const double radius = runs.radii[runs.lead[k]], third = double(1ULL << bits) / 3;
  unsigned cell[NARROW] = {};
#pragma unroll
  for (int d = 0; d < NARROW; ++d) {
    if (d < width && radius > 0) cell[d] = unsigned((runs.offset(k, d) / radius + 1) * third);
  }
  Bits key = 0;
  for (int level = bits - 1; level >= 0; --level) {
    const unsigned below = (1u << level) - 1;
#pragma unroll
    for (int d = 0; d < NARROW; ++d) {
      if (d >= width) continue;
      const unsigned bit = cell[d] >> level & 1;
      key = key << 1 | bit;
      const unsigned exchanged = bit ? 0 : (cell[0] ^ cell[d]) & below;
      cell[0] ^= bit ? below : exchanged;
      cell[d] ^= exchanged;
    }
  }
  for (int shift = 1; shift < 64; shift *= 2) key ^= key >> shift;  // From Gray code to binary.
  keys[k] = key;
}

// One thread a node of the level that starts at `level`, and then the levels above. A leaf past the
// last point repeats that point, so that it widens no box.
template <class Real, int Dim>
__global__ void fit_boxes(const Real* points, int n_points, int first_leaf, Real* boxes,
                          int level) {
  using Corner = Point<Real, Dim>;
  auto* box = reinterpret_cast<Box<Real, Dim>*>(boxes);
  auto around = [](Box<Real, Dim> a, const Corner& low, const Corner& high) {
#pragma unroll
    for (int d = 0; d < Dim; ++d) {
      a.low.at[d] = min(a.low.at[d], low.at[d]);
      a.high.at[d] = max(a.high.at[d], high.at[d]);
    }
    return a;
  };
  fold_levels(level, [&](int node) {
    if (node < first_leaf) {
      box[node] = around(box[2 * node], box[2 * node + 1].low, box[2 * node + 1].high);
      return;
    }
    auto member = [&](int place) {
      return reinterpret_cast<const Corner*>(
          points)[min(Offset(node - first_leaf) * LEAF + place, n_points - 1LL)];
    };
    Box<Real, Dim> leaf = {member(0), member(0)};
    for (int place = 1; place < LEAF; ++place) leaf = around(leaf, member(place), member(place));
    box[node] = leaf;
  });
}

// Likewise the weight of each node, which stops at the quota so that no sum overflows.
__global__ void weigh_nodes(const long long* of_point, int n_points, long long need, int first_leaf,
                            long long* of_node, int level) {
  fold_levels(level, [&](int node) {
    if (node < first_leaf) {
      of_node[node] = min(of_node[2 * node] + of_node[2 * node + 1], need);
      return;
    }
    const int first = (node - first_leaf) * LEAF;
    long long weight = 0;
    for (int j = first; j < min(first + LEAF, n_points); ++j)
      weight = min(weight + of_point[j], need);
    of_node[node] = weight;
  });
}
