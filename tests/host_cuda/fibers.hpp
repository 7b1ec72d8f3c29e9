// The scheduler that runs each CUDA thread of a block as a fiber.
#pragma once

struct Dim {
  unsigned x;
};

extern Dim threadIdx, blockIdx, gridDim;

namespace host {

// Lets any other thread of the block run.
void yield();

// Waits for all threads of the block.
void block_barrier();

// Waits for all 32 lanes; the last to come calls `operation` with every lane's operands.
void warp_collective(void* operands, void (*operation)(void** of_lane));

// cp.async: the destination is poisoned now, and written only when a wait covers its group.
void queue_copy(void* shared, const void* global);
void commit_copies();
void wait_for_copies(int pending);

// Runs a grid. Returns null, or what went wrong. `kernel` is also how shared memory is found:
// it is the thread-local storage of the library that holds it.
const char* run_grid(void (*kernel)(void**), void** arguments, int blocks, int threads,
                     unsigned seed);

}  // namespace host
