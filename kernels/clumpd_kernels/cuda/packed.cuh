// Points as a screen reads them; screen.py has the bounds.
//
// Kernels work with score(i, j) = u_i · u_j + bias_j, where bias = (margin − |u|²) / 2. So the
// lower bound on a scaled squared distance is −2 (score + bias_i), and a higher score is nearer.
#pragma once

#include "prelude.cuh"

template <class Cell>
struct Packed {
  Cell* cells;    // Rows of `depth` cells. Zeros fill up each row, and the last tile of rows.
  float* bias;    // FAR for the rows that fill up.
  float* margin;  // Infinite for a clipped point.
  int n_rows;
  int depth;
};

constexpr float FAR =
    -1e30f;  // Below any score, and finite, so that its low bits may be overwritten.
