// The schedule of the sub-stepped soft-constraint solver (Catto, "Solver2D", 2024).
#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <vector>

#include "core/instruction_set.h"
#include "core/kernel.h"
#include "core/thread_pool.h"
#include "core/tiling.h"

namespace physplug {

using KernelSets = std::array<KernelSet, instruction_set_count>;

class Solver {
public:
    using Groups = std::vector<ConstraintSet::Group>;

    // A plan points into its own world, so a copy starts without one.
    Solver() = default;
    Solver(const Solver&) {}
    Solver& operator=(const Solver&) { return planned_for_.reset(), *this; }

    // Lays out all that is awake in batches, using instruction sets up to `widest`. The plan is kept
    // until the graph changes.
    void plan(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest);
    // The same for some bodies and the constraints among them.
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
        int ring;  // how many of its blocks are in memory at once
    };
    // Some blocks of a task go through a stage.
    struct Move {
        int task, first, end;
        Stage stage;
        bool last_iteration;
        int fetch_count = 0, fetch_lane = 0;
    };
    struct alignas(64) CacheLine {
        std::byte bytes[64];
    };

    void add(const std::vector<int>& ids, const Kernels& kernels, bool serial);
    void plan_strips(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest);
    void schedule_tiles(int substeps, int iterations, int tile);
    void place_blocks();
    void make(const Move& move, const void* step, Team& team) const;
    template <class Visit>
    void for_each_pass(int substeps, int iterations, Visit visit) const;

    std::vector<Task> tasks_;  // the bodies, then the constraints in order

    bool tiled_ = false;
    std::optional<std::tuple<std::uint64_t, InstructionSet>> planned_for_;
    std::vector<Strip> strips_;  // by task
    std::tuple<int, int, int> scheduled_for_{};
    std::vector<Move> moves_;
    std::vector<int> cursors_;  // by pass
    Table<CacheLine> memory_;
};

}  // namespace physplug
