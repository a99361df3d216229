// The schedule of the sub-stepped soft-constraint solver (Catto, "Solver2D", 2024).
#pragma once

#include <array>
#include <vector>

#include "core/constraint_graph.h"
#include "core/instruction_set.h"
#include "core/kernel.h"
#include "core/thread_pool.h"

namespace physplug {

using KernelSets = std::array<KernelSet, instruction_set_count>;

class Solver {
public:
    // Lays out the awake bodies and constraints in batches, using instruction sets up to `widest`.
    void plan(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest);
    // `step` is passed on to the kernels.
    void run(const void* step, int substeps, int iterations, Team& team);

private:
    struct Task {
        Batch batch;
        const Kernels* kernels;
        int blocks;
        bool serial;
    };
    struct alignas(64) CacheLine {
        std::byte bytes[64];
    };

    static void run(const Task& task, Stage stage, const void* step, bool last_iteration, Team& team);

    std::vector<Task> tasks_;  // the bodies, then the constraints in order
    std::vector<CacheLine> memory_;
};

}  // namespace physplug
