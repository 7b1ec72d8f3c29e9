// Blocks run one at a time, and their threads between any two switches, in a seeded random order.
#include "fibers.hpp"

#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

Dim threadIdx, blockIdx, gridDim;

namespace host {
namespace {

constexpr int MAX_THREADS = 1024, MAX_STATIC_SHARED = 48 * 1024, STACK_BYTES = 128 * 1024;
constexpr int POISON = 0xFF;  // NaN as a float, −1 as an int.
constexpr int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};

struct Copy {
  void* shared;
  const void* global;
  int group;
};

struct Fiber {
  jmp_buf resume;
  std::vector<Copy> copies;
  int n_groups;
};

struct Warp {
  void* operands[32];
  void (*operation)(void**);
  int n_waiting;
};

Fiber fibers[MAX_THREADS];
Warp warps[MAX_THREADS / 32];
std::vector<unsigned> ready;
int n_threads, n_at_barrier, n_running;
std::minstd_rand order;
void (*body)(void**);
void** body_arguments;
jmp_buf scheduler;
sigjmp_buf abandon;
const char* failure;

[[noreturn]] void fail(const char* why) {
  failure = why;
  siglongjmp(abandon, 1);
}

void on_fault(int signal) {
  fail(signal == SIGSEGV || signal == SIGBUS ? "a read or write outside its buffer"
                                             : "a misaligned access, an overflow or a bad index");
}

[[noreturn]] void run_next() {
  if (ready.empty()) _longjmp(scheduler, 1);
  std::swap(ready[order() % ready.size()], ready.back());
  threadIdx.x = ready.back();
  ready.pop_back();
  _longjmp(fibers[threadIdx.x].resume, 1);
}

void suspend() {
  if (!_setjmp(fibers[threadIdx.x].resume)) run_next();
}

void fiber_main() {
  if (!_setjmp(fibers[threadIdx.x].resume)) _longjmp(scheduler, 1);
  for (;;) {
    body(body_arguments);
    --n_running;
    suspend();
  }
}

// Only ucontext can start a stack, but it makes a system call at each switch, which _longjmp
// spares.
void start_fiber(int thread) {
  static char stacks[MAX_THREADS][STACK_BYTES];
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stacks[thread], 0, STACK_BYTES};
  makecontext(&context, fiber_main, 0);
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) setcontext(&context);
}

struct SharedMemory {
  void* library;
  void* start;
  size_t bytes;
};

SharedMemory shared_memory_of(void (*kernel)(void**)) {
  Dl_info library;
  dladdr(reinterpret_cast<void*>(kernel), &library);
  SharedMemory shared = {library.dli_fbase};
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, size_t, void* found) {
        auto* shared = static_cast<SharedMemory*>(found);
        if (reinterpret_cast<void*>(loaded->dlpi_addr) != shared->library) return 0;
        for (int i = 0; i < loaded->dlpi_phnum; ++i) {
          if (loaded->dlpi_phdr[i].p_type == PT_TLS) shared->bytes = loaded->dlpi_phdr[i].p_memsz;
        }
        shared->start = loaded->dlpi_tls_data;
        return 1;
      },
      &shared);
  return shared;
}

void run_block() {
  ready.resize(n_threads);
  std::iota(ready.begin(), ready.end(), 0);
  for (int thread = 0; thread < n_threads; ++thread) fibers[thread].copies.clear();
  for (Warp& warp : warps) warp.n_waiting = 0;
  n_running = n_threads, n_at_barrier = 0;
  if (!_setjmp(scheduler)) run_next();
  if (n_running) fail("threads wait at a barrier or a warp operation that others never reach");
}

void run_blocks(int blocks) {
  static std::vector<unsigned> numbers;
  static int n_started;
  if (failure) n_started = 0;  // Those fibers stopped in the middle of a kernel.
  failure = nullptr;
  if (n_threads > MAX_THREADS || n_threads % 32) fail("a block size that a device refuses");
  const SharedMemory shared = shared_memory_of(body);
  if (shared.bytes > MAX_STATIC_SHARED) fail("more than 48 KB of static shared memory");
  for (; n_started < n_threads; ++n_started) start_fiber(n_started);
  numbers.resize(blocks);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), order);
  for (unsigned number : numbers) {
    blockIdx.x = number;
    memset(shared.start, POISON, shared.bytes);
    run_block();
  }
}

}  // namespace

void yield() {
  ready.push_back(threadIdx.x);
  suspend();
}

void block_barrier() {
  if (++n_at_barrier == n_threads) {
    n_at_barrier = 0;
    for (int thread = 0; thread < n_threads; ++thread) ready.push_back(thread);
  }
  suspend();
}

void warp_collective(void* operands, void (*operation)(void**)) {
  const unsigned first = threadIdx.x / 32 * 32;
  Warp& warp = warps[first / 32];
  if (warp.n_waiting && warp.operation != operation)
    fail("a warp's lanes are in different operations");
  warp.operation = operation;
  warp.operands[threadIdx.x - first] = operands;
  if (++warp.n_waiting == 32) {
    warp.n_waiting = 0;
    operation(warp.operands);
    for (unsigned lane = 0; lane < 32; ++lane) ready.push_back(first + lane);
  }
  suspend();
}

void queue_copy(void* shared, const void* global) {
  if ((reinterpret_cast<size_t>(shared) | reinterpret_cast<size_t>(global)) % 16)
    fail("a misaligned cp.async");
  Fiber& fiber = fibers[threadIdx.x];
  memset(shared, POISON, 16);
  fiber.copies.push_back({shared, global, fiber.n_groups});
}

void commit_copies() { ++fibers[threadIdx.x].n_groups; }

void wait_for_copies(int pending) {
  Fiber& fiber = fibers[threadIdx.x];
  auto copy = fiber.copies.begin();
  for (; copy != fiber.copies.end() && copy->group < fiber.n_groups - pending; ++copy) {
    memcpy(copy->shared, copy->global, 16);
  }
  fiber.copies.erase(fiber.copies.begin(), copy);
}

const char* run_grid(void (*kernel)(void**), void** arguments, int blocks, int threads,
                     unsigned seed) {
  body = kernel, body_arguments = arguments, n_threads = threads, gridDim.x = blocks;
  order.seed(seed);
  struct sigaction catching = {}, before[std::size(FAULTS)];
  catching.sa_handler = on_fault;
  for (size_t i = 0; i < std::size(FAULTS); ++i) sigaction(FAULTS[i], &catching, before + i);
  if (!sigsetjmp(abandon, 1)) run_blocks(blocks);
  for (size_t i = 0; i < std::size(FAULTS); ++i) sigaction(FAULTS[i], before + i, nullptr);
  return failure;
}

}  // namespace host
