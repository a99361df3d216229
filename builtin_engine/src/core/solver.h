// The schedule of the sub-stepped soft-constraint solver (Catto, "Solver2D", 2024).
#pragma once

#include <array>
#include <vector>

#include "core/constraint_set.h"
#include "core/instruction_set.h"
#include "core/kernel.h"
#include "core/thread_pool.h"

namespace physplug {

using KernelSets = std::array<KernelSet, instruction_set_count>;

class Solver {
public:
    using Groups = std::vector<ConstraintSet::Group>;

    // Lays out bodies and their constraints in batches, using instruction sets up to `widest`.
    void plan(const std::vector<int>& bodies, const Groups& joints, const Groups& contacts,
              const KernelSets& sets, InstructionSet widest);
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
    Table<CacheLine> memory_;
};

}  // namespace physplug
