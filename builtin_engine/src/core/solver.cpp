#include "core/solver.h"

#include <span>

namespace physplug {
namespace {

// Sharing fewer items than twice this costs more than it saves.
constexpr int items_per_chunk = 128;

}  // namespace

void Solver::plan(const std::vector<int>& bodies, const Groups& joints, const Groups& contacts,
                  const KernelSets& sets, InstructionSet widest) {
    tasks_.clear();
    // Any width gives the same bits, so a short batch takes the narrowest that holds it.
    const auto add = [&](const std::vector<int>& ids, const Kernels* KernelSet::* family, int kind,
                         bool serial) {
        const int count = int(ids.size());
        int set = 0;
        while (!serial && set < int(widest) && sets[set].bodies->lanes < count) ++set;
        const Kernels& kernels = (sets[set].*family)[kind];
        tasks_.push_back(
            {{ids.data(), count, nullptr}, &kernels, (count + kernels.lanes - 1) / kernels.lanes, serial});
    };
    const auto add_groups = [&](const Groups& groups, const Kernels* KernelSet::* family) {
        for (const ConstraintSet::Group& group : groups) {
            if (!group.ids.empty())
                add(group.ids, family, group.kind, group.colour == ConstraintSet::overflow);
        }
    };
    add(bodies, &KernelSet::bodies, 0, false);
    add_groups(joints, &KernelSet::joints);
    add_groups(contacts, &KernelSet::contacts);

    const auto lines = [](const Task& task) {
        return (task.blocks * task.kernels->block_size + sizeof(CacheLine) - 1) / sizeof(CacheLine);
    };
    std::size_t total = 0;
    for (const Task& task : tasks_) total += lines(task);
    if (total > memory_.size()) {
        memory_ = Table<CacheLine>();
        memory_.resize(total + total / 8);
    }
    CacheLine* next = memory_.data();
    for (Task& task : tasks_) task.batch.blocks = next, next += lines(task);
}

inline void Solver::run(const Task& task, Stage stage, const void* step, bool last_iteration, Team& team) {
    const Kernels::Function function = task.kernels->stages[stage];
    if (task.serial || task.batch.count < 2 * items_per_chunk)
        return function(step, task.batch, 0, task.blocks, last_iteration);
    team.share(task.blocks, items_per_chunk / task.kernels->lanes,
               [&](int first, int end, int) { function(step, task.batch, first, end, last_iteration); });
}

void Solver::run(const void* step, int substeps, int iterations, Team& team) {
    const auto bodies = [&](Stage stage) { run(tasks_[0], stage, step, true, team); };
    const auto constraints = [&](Stage stage, int times) {
        while (times-- > 0) {
            for (const Task& task : std::span(tasks_).subspan(1)) run(task, stage, step, times == 0, team);
        }
    };
    bodies(prepare);
    constraints(prepare, 1);
    for (int i = 0; i < substeps; ++i) {
        bodies(warm_start);
        constraints(warm_start, 1);
        constraints(solve, iterations);
        bodies(solve);
        constraints(relax, iterations);
    }
    constraints(finish, 1);
    bodies(finish);
}

}  // namespace physplug
