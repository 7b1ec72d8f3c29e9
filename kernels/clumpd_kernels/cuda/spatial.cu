// Builds what spatial.cuh searches: the order of the points, and the boxes over them.
#include "heap.cuh"
#include "spatial.cuh"

// One thread a point. A run of a Hilbert order is compact, as a run of a Z-order is not, so equal
// runs make good leaves. The transform is Skilling's ("Programming the Hilbert curve", 2004).
// `scale` takes the region that is resolved to ±1/2; points beyond it go to its faces.
template <class Real>
__global__ void hilbert_keys(const Real* points, int n_points, int width, const double* origin,
                             double scale, int bits, Bits* keys) {
  const Offset row = thread_number();
  if (row >= n_points) return;
  const double cells = double(1ULL << bits);
  unsigned cell[NARROW] = {};
#pragma unroll
  for (int d = 0; d < NARROW; ++d) {
    if (d >= width) continue;
    const double placed = ((double(points[row * width + d]) - origin[d]) * scale + 0.5) * cells;
    cell[d] = unsigned(min(max(placed, 0.0), cells - 1));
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
  keys[row] = key;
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
