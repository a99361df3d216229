// The schedule of the sub-stepped soft-constraint solver (Catto, "Solver2D", 2024).
//
// A step is a hundred or so passes, each over the bodies or over one group of constraints. They are run
// in one of three ways, which give the same bits:
//   whole      A small world takes each pass in turn.
//   batches    A large one that falls into runs of slots with no constraint between them takes each such
//              batch of islands as a small world. Threads take a batch each.
//   wavefront  Otherwise the passes follow each other closely along the slots, a tile at a time, as a block
//              is ready for a pass once its bodies have been through all earlier ones. Threads take a part
//              of the tile each.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "core/instruction_set.h"
#include "soft/kernel.h"
#include "soft/task_graph.h"

namespace physplug {

using KernelSets = std::array<KernelSet, instruction_set_count>;

// Any width gives the same bits, so a short batch takes the narrowest that holds it.
inline const KernelSet& narrowest_for(std::size_t count, const KernelSets& sets, InstructionSet widest) {
    int set = 0;
    while (set < int(widest) && std::size_t(sets[set].bodies->lanes) < count) ++set;
    return sets[set];
}

class Solver {
public:
    // Called in each sub-step, once the forces and the last impulses have been applied.
    using Partner = std::function<void()>;
    using Groups = std::vector<ConstraintSet::Group>;

    // A plan points into its own world, so a copy starts without one.
    Solver() = default;
    Solver(const Solver&) {}
    Solver& operator=(const Solver&) { return planned_for_.reset(), *this; }

    // Lays out all that is awake in batches, using instruction sets up to `widest`. The plan is kept
    // until the graph changes. A partner needs the whole world to be at one sub-step at a time.
    void plan(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest, bool has_partner,
              Team& team);
    // The same for some bodies and the constraints among them.
    void plan(const std::vector<int>& bodies, const Groups& joints, const Groups& contacts,
              const KernelSets& sets, InstructionSet widest);
    // `step` is passed on to the kernels.
    void run(const void* step, int substeps, int iterations, Team& team, const Partner& partner = {});

private:
    enum class Schedule { whole, batches, wavefront };
    struct Pass {
        Stage stage;
        bool last_iteration;
        int substep, substeps;

        // Has each sub-step fetch its share of the records that are `lead` further on.
        void fetch_ahead(Batch& batch, int lanes, int lead) const {
            if (stage != relax || !last_iteration) return;
            const int first = lanes * substep / substeps;
            batch.fetch_lead = lead + first;
            batch.fetch_count = lanes * (substep + 1) / substeps - first;
        }
    };
    struct Task {
        Batch batch;
        const Kernels* kernels;
        int blocks;
        bool serial;
        int ring;  // how many of its blocks are in memory at once

        Task(std::span<const int> ids, const Kernels& of, bool is_serial);
    };
    // Some blocks of a task go through a stage.
    struct Move {
        int task, first, end;
        Pass pass;
    };
    // How far a pass has come.
    struct Cursor {
        int block = 0, ready = 0;
    };
    struct Source {
        const Kernels* KernelSet::* family;
        int kind;
        const ConstraintSet* constraints = nullptr;
        const ConstraintSet::Group* group = nullptr;
    };
    struct alignas(64) CacheLine {
        std::byte bytes[64];
    };

    // Calls `visit(task, pass)` in the order of a step.
    template <class Visit>
    static void for_each_pass(int tasks, int substeps, int iterations, Visit visit) {
        int substep = 0;
        const auto bodies = [&](Stage stage) { visit(0, Pass{stage, true, substep, substeps}); };
        const auto constraints = [&](Stage stage, int times) {
            while (times-- > 0) {
                for (int task = 1; task < tasks; ++task)
                    visit(task, Pass{stage, times == 0, substep, substeps});
            }
        };
        bodies(prepare);
        constraints(prepare, 1);
        for (; substep < substeps; ++substep) {
            bodies(warm_start);
            constraints(warm_start, 1);
            constraints(solve, iterations);
            bodies(solve);
            constraints(relax, iterations);
        }
        constraints(finish, 1);
        bodies(finish);
    }

    // solver.cpp
    void plan_strips(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest, Team& team);
    bool plan_batches(const KernelSets& sets, InstructionSet widest);
    static void place_blocks(std::span<Task> tasks, Table<CacheLine>* own_memory);
    static void run_whole(std::span<Task> tasks, const void* step, int substeps, int iterations, Team& team,
                          const Partner& partner = {});

    // wavefront.cpp
    void run_wavefront(const void* step, int substeps, int iterations, Team& team);
    void schedule_wavefront(int substeps, int iterations, int tracks);
    void deal(const Move& move, Reach slots, int tracks);
    void make(const Move& move, const void* step) const;

    std::optional<std::tuple<std::uint64_t, InstructionSet, bool>> planned_for_;
    Schedule schedule_ = Schedule::whole;
    int untiled_plans_ = 0;    // before tiling is tried again
    std::vector<Task> tasks_;  // the bodies, then the constraints in order
    Table<CacheLine> memory_;

    std::vector<Strip> strips_;    // by task
    std::vector<Source> sources_;  // by task

    std::vector<Task> batch_tasks_;
    std::vector<int> batch_starts_;  // in `batch_tasks_`

    std::tuple<int, int, int> scheduled_for_{};
    std::vector<Move> moves_;
    std::vector<Cursor> cursors_;   // by pass
    std::vector<int> finished_;     // by task
    std::vector<int> work_before_;  // by bucket
    TaskGraph task_graph_;
};

}  // namespace physplug
