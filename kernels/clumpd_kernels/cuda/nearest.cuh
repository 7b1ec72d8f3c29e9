// What the kernels that find nearest centres share. None stores a matrix of distances.
//
// A screen keeps each row's best two scores. If their margins part them, the best is the float64
// answer; otherwise float64 decides. Between calls a row keeps bounds on its distances, in the
// screen's frame, and is examined again only when moving centres have brought them together.
// The bounds also hold if float64 picks another than the best: that one is no farther.
#pragma once

#include "packed.cuh"

constexpr float SAFETY = 0x1p-20f;  // As in screen.py.

struct Assignment {
  int* labels;
  float* upper;  // To the row's centre.
  float* lower;  // To any other.
};

// Only the device knows how long a list is, so grids cover all rows and spare blocks leave at once.
struct RowList {
  int* rows;
  int* count;
  int all;  // If not zero, the list is the rows from 0 up to this.

  __device__ int size() const { return all ? all : *count; }
  // A place past the end stands for the last.
  __device__ int at(int place, int size) const {
    return all ? min(place, size - 1) : rows[min(place, size - 1)];
  }
  __device__ int add(int row) const {
    const int place = atomicAdd(count, 1);
    rows[place] = row;
    return place;
  }
};

struct Drift {
  float* moves;  // At least how far each centre moved, and zero only if it stayed.
  int* moved;    // Those that did, in any order.
  int* n_moved;
  unsigned* fastest;  // The bits of the longest move.
};

struct TopTwo {
  float best = 2 * FAR, second = 2 * FAR;

  __device__ void add(float score) {
    second = max(second, min(best, score));
    best = max(best, score);
  }
};

// What a row's best score proves.
struct Verdict {
  float best, row_bias;
  float margins;  // The row's and its centre's.

  // The score that another centre needs if it is to be as near as the best.
  __device__ float needed() const { return best - margins; }
  __device__ float upper() const { return sqrtf(2 * (margins - (best + row_bias))); }
  // On the distance to any centre that scores no more than this.
  __device__ float lower(float score) const {
    return sqrtf(max(-2 * (score + row_bias), 0.f)) * (1 - SAFETY);
  }
};
