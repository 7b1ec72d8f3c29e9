// Distances from every point to every cluster, from a band of the matrix of all pairs.
#include "prelude.cuh"

struct Band {
  const double* between;  // [point][column]; column c is point first + c.
  int n_points;
  int first;
  int n_columns;
};

// One thread for each column and each way to label. It walks down its column cluster by cluster,
// as the rest of its warp does, so reads coalesce and the sums have a fixed order.
__global__ void cohesion(const Band band, int n_ways, const int* labels, const int* order,
                         double* own_sums, double* other_means, bool* enclosed) {
  const Offset way = thread_number() / band.n_columns, column = thread_number() % band.n_columns;
  if (way >= n_ways) return;
  const Offset start = way * band.n_points, self = band.first + column;
  labels += start, order += start;
  const int own = labels[self];
  double sum = 0, own_sum = 0, other_mean = infinity(), inner = 0, outer = infinity();
  int label = -1, size = 0;
  auto close_cluster = [&] {
    if (label == own) own_sum = sum;
    if (label != own && label >= 0) other_mean = min(other_mean, sum / size);
    sum = 0, size = 0;
  };
#pragma unroll 4
  for (int position = 0; position < band.n_points; ++position) {
    const int point = order[position], next = labels[point];
    const double distance = band.between[Offset(point) * band.n_columns + column];
    if (next != label) close_cluster(), label = next;
    sum += distance, ++size;
    if (label == own) inner = max(inner, distance);
    if (label != own) outer = min(outer, distance);
  }
  close_cluster();
  own_sums[start + self] = own_sum, other_means[start + self] = other_mean;
  if (way == 0) enclosed[self] = inner < outer;
}
