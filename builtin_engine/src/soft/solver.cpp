#include "soft/solver.h"

#include <algorithm>
#include <atomic>

#include "core/checks.h"

namespace physplug {
namespace {

// Sharing fewer items than twice this costs more than it saves.
constexpr int items_per_chunk = 128;
// Fewer bodies than this fit in the cache anyway.
constexpr int tiling_threshold = 2048;
// A smaller batch of islands would leave many lanes empty.
constexpr int least_batch = 256, largest_batch = 4096;
// A block that spreads over more slots than this holds back all the passes behind it.
constexpr int max_block_spread = 256;
// Worlds up to this size share one block of memory a thread, which stays in the cache through a batch.
constexpr std::size_t shared_lines = 4096;

bool is_serial(const ConstraintSet::Group& group) { return group.colour == ConstraintSet::overflow; }

}  // namespace

Solver::Task::Task(std::span<const int> ids, const Kernels& of, bool is_serial)
    : batch{ids.data(), int(ids.size()), nullptr},
      kernels(&of),
      blocks((batch.count + of.lanes - 1) / of.lanes),
      serial(is_serial),
      ring(blocks) {}

void Solver::plan(const std::vector<int>& bodies, const Groups& joints, const Groups& contacts,
                  const KernelSets& sets, InstructionSet widest) {
    schedule_ = Schedule::whole;
    planned_for_.reset();
    scheduled_for_ = {};
    tasks_.assign(1, {bodies, *narrowest_for(bodies.size(), sets, widest).bodies, false});
    for (const Groups* groups : {&joints, &contacts}) {
        for (const ConstraintSet::Group& group : *groups) {
            if (group.ids.empty()) continue;
            const KernelSet& set = narrowest_for(is_serial(group) ? 1 : group.ids.size(), sets, widest);
            tasks_.emplace_back(group.ids, (groups == &joints ? set.joints : set.contacts)[group.kind],
                                is_serial(group));
        }
    }
}

void Solver::plan(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest,
                  bool has_partner, Team& team) {
    const auto key = std::tuple(graph.revision(), widest, has_partner);
    if (key == planned_for_) return;
    untiled_plans_ = std::max(untiled_plans_ - 1, 0);
    if (int(graph.awake_bodies().size()) < tiling_threshold || untiled_plans_ > 0 || graph.may_hold_gears() ||
        has_partner) {
        plan(graph.bodies_by_slot(), graph.joints.groups(), graph.contacts.groups(), sets, widest);
    } else {
        plan_strips(graph, sets, widest, team);
        schedule_ = plan_batches(sets, widest) ? Schedule::batches : Schedule::wavefront;
    }
    planned_for_ = key;
}

void Solver::plan_strips(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest,
                         Team& team) {
    const std::vector<int>& bodies = graph.bodies_by_slot();
    plan(bodies, {}, {}, sets, widest);
    grown_to(strips_, int(graph.joints.groups().size() + graph.contacts.groups().size()));
    strips_[0].lay_out_bodies(bodies, tasks_[0].kernels->lanes);
    sources_.assign(1, {&KernelSet::bodies, 0});
    for (const ConstraintSet* constraints : {&graph.joints, &graph.contacts}) {
        const auto family = constraints == &graph.joints ? &KernelSet::joints : &KernelSet::contacts;
        for (const ConstraintSet::Group& group : constraints->groups()) {
            if (group.ids.empty()) continue;
            const std::size_t lanes =
                is_serial(group) ? 1 : group.ids.size() * max_block_spread / bodies.size();
            const Kernels& kernels = (narrowest_for(lanes, sets, widest).*family)[group.kind];
            tasks_.emplace_back(group.ids, kernels, is_serial(group));
            sources_.push_back({family, group.kind, constraints, &group});
        }
    }
    // The first colours are by far the largest, so threads take one at a time.
    std::atomic<int> next = 1;
    team.share(team.size(), 1, [&](int, int, int) {
        for (int i; (i = next++) < int(tasks_.size());) {
            strips_[i].lay_out(graph, *sources_[i].constraints, *sources_[i].group, tasks_[i].kernels->lanes);
            tasks_[i].batch.ids = strips_[i].ids.data();
        }
    });
}

// Tells if the world falls into batches of islands that are small, and enough to share out.
bool Solver::plan_batches(const KernelSets& sets, InstructionSet widest) {
    const int buckets = int(strips_[0].starts.size()) - 1,
              most = std::min(largest_batch, tasks_[0].batch.count / 4);
    batch_tasks_.clear();
    batch_starts_.assign(1, 0);
    for (int first = 0, end = 1, reached = 0; end <= buckets; ++end) {
        const int slots = (end - first) * slots_per_bucket;
        if (slots > most) return false;
        for (std::size_t i = 1; i < tasks_.size(); ++i)
            reached = std::max(reached, strips_[i].farthest[end - 1]);
        if (end < buckets && (slots < least_batch || reached >= end * slots_per_bucket)) continue;
        for (std::size_t i = 0; i < tasks_.size(); ++i) {
            const Task& task = tasks_[i];
            const std::span ids(task.batch.ids + strips_[i].starts[first],
                                task.batch.ids + strips_[i].starts[end]);
            if (ids.empty()) continue;
            const KernelSet& set = narrowest_for(task.serial ? 1 : ids.size(), sets, widest);
            batch_tasks_.emplace_back(ids, (set.*sources_[i].family)[sources_[i].kind], task.serial);
            batch_tasks_.back().batch.fetch_end = task.batch.count - strips_[i].starts[first];
        }
        batch_tasks_[batch_starts_.back()].batch.first_slot = first * slots_per_bucket;
        batch_starts_.push_back(int(batch_tasks_.size()));
        first = end;
    }
    return true;
}

// Gives the tasks their blocks: in this thread's memory if they are few, or have none of their own.
void Solver::place_blocks(std::span<Task> tasks, Table<CacheLine>* own_memory) {
    const auto lines = [](const Task& task) {
        return (task.ring * task.kernels->block_size + sizeof(CacheLine) - 1) / sizeof(CacheLine);
    };
    std::size_t total = 0;
    for (const Task& task : tasks) total += lines(task);
    thread_local Table<CacheLine> shared;
    Table<CacheLine>& memory = total <= shared_lines || !own_memory ? shared : *own_memory;
    if (total > memory.size()) {
        memory = Table<CacheLine>();
        memory.resize(total + total / 8);
    }
    CacheLine* next = memory.data();
    for (Task& task : tasks) {
        task.batch.blocks = next;
        next += lines(task);
    }
}

void Solver::run_whole(std::span<Task> tasks, const void* step, int substeps, int iterations, Team& team,
                       const Partner& partner) {
    for_each_pass(int(tasks.size()), substeps, iterations, [&](int index, Pass pass) {
        Task& task = tasks[index];
        if (task.batch.fetch_end > 0) pass.fetch_ahead(task.batch, task.kernels->lanes, task.batch.count);
        const Kernels::Function function = task.kernels->stages[pass.stage];
        if (task.serial || task.batch.count < 2 * items_per_chunk) {
            function(step, task.batch, 0, task.blocks, pass.last_iteration);
        } else {
            team.share(task.blocks, items_per_chunk / task.kernels->lanes, [&](int first, int end, int) {
                function(step, task.batch, first, end, pass.last_iteration);
            });
        }
        if (pass.stage == warm_start && index + 1 == int(tasks.size()) && partner) partner();
    });
}

void Solver::run(const void* step, int substeps, int iterations, Team& team, const Partner& partner) {
    PHYSPLUG_ASSERT(!partner || schedule_ == Schedule::whole);
    switch (schedule_) {
        case Schedule::whole:
            place_blocks(tasks_, &memory_);
            return run_whole(tasks_, step, substeps, iterations, team, partner);
        case Schedule::batches:
            return team.share(int(batch_starts_.size()) - 1, 1, [&](int first, int end, int) {
                Team alone(1);
                for (int batch = first; batch < end; ++batch) {
                    const std::span tasks(batch_tasks_.data() + batch_starts_[batch],
                                          batch_tasks_.data() + batch_starts_[batch + 1]);
                    place_blocks(tasks, nullptr);
                    run_whole(tasks, step, substeps, iterations, alone);
                }
            });
        case Schedule::wavefront:
            return run_wavefront(step, substeps, iterations, team);
    }
}

}  // namespace physplug
