// How the solver's schedule, which knows no dimension, calls the code that is compiled per lane width.
#pragma once

#include <cstddef>

namespace physplug {

// The stages of a step. Bodies and constraints go through the same five, each in its own way.
enum Stage {
    prepare,     // copy into lanes
    warm_start,  // bodies: apply forces.  constraints: apply the last sub-step's impulses
    solve,       // bodies: move.          constraints: push, also to remove position error
    relax,       //                        constraints: take back the speed that removing error added
    finish,      // copy out of lanes
    stage_count
};

// Items that are copied into blocks, a register's width to each.
struct Batch {
    const int* ids;
    int count;
    void* blocks;
    int first_slot = 0;  // of a batch of bodies
    // While it has sums to do, `relax` sends for the records that a later `prepare` will read: with each
    // block, `fetch_count` of them, `fetch_lead` further on in `ids`, but none from `fetch_end` on.
    int fetch_count = 0, fetch_lead = 0, fetch_end = 0;
};

struct Kernels {
    using Function = void (*)(const void* step, const Batch& batch, int first_block, int end_block,
                              bool last_iteration);
    int lanes;
    std::size_t block_size;
    Function stages[stage_count];
};

struct NarrowKernels;

// All the kernels of one dimension on one instruction set.
struct KernelSet {
    const Kernels *bodies, *contacts, *joints;  // the last two by kind
    const NarrowKernels* narrow_phase;
};

}  // namespace physplug
