#include "core/solver.h"

#include <limits>
#include <utility>

namespace physplug {
namespace {

// Sharing fewer items than twice this costs more than it saves.
constexpr int items_per_chunk = 128;
// Worlds up to this size share one block of memory a thread, which stays in the cache through a batch.
constexpr std::size_t shared_lines = 1024;
// Fewer bodies than this fit in the cache anyway.
constexpr int tiling_threshold = 4096;
constexpr int slots_per_tile = 512, slots_per_shared_tile = 4096;
// A block that spreads over more slots than this holds back all the passes behind it.
constexpr int max_block_spread = 256;

// Any width gives the same bits, so a short batch takes the narrowest that holds it.
const KernelSet& narrowest_for(std::size_t count, const KernelSets& sets, InstructionSet widest) {
    int set = 0;
    while (set < int(widest) && std::size_t(sets[set].bodies->lanes) < count) ++set;
    return sets[set];
}

bool is_serial(const ConstraintSet::Group& group) { return group.colour == ConstraintSet::overflow; }

}  // namespace

void Solver::add(const std::vector<int>& ids, const Kernels& kernels, bool serial) {
    const int count = int(ids.size()), blocks = (count + kernels.lanes - 1) / kernels.lanes;
    tasks_.push_back({{ids.data(), count, nullptr}, &kernels, blocks, serial, blocks});
}

void Solver::plan(const std::vector<int>& bodies, const Groups& joints, const Groups& contacts,
                  const KernelSets& sets, InstructionSet widest) {
    tasks_.clear();
    tiled_ = false, planned_for_.reset(), scheduled_for_ = {};
    add(bodies, *narrowest_for(bodies.size(), sets, widest).bodies, false);
    for (const Groups* groups : {&joints, &contacts}) {
        for (const ConstraintSet::Group& group : *groups) {
            if (group.ids.empty()) continue;
            const KernelSet& set = narrowest_for(is_serial(group) ? 1 : group.ids.size(), sets, widest);
            add(group.ids, (groups == &joints ? set.joints : set.contacts)[group.kind], is_serial(group));
        }
    }
}

void Solver::plan(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest) {
    const auto key = std::tuple(graph.revision(), widest);
    if (key == planned_for_) return;
    const Groups& joints = graph.joints.groups();
    // A gear moves more bodies than the two that the graph knows of.
    const auto may_hold_gears = [](const ConstraintSet::Group& group) {
        return is_serial(group) && !group.ids.empty();
    };
    if (int(graph.awake_bodies().size()) < tiling_threshold ||
        std::any_of(joints.begin(), joints.end(), may_hold_gears)) {
        plan(graph.awake_bodies(), joints, graph.contacts.groups(), sets, widest);
    } else {
        plan_strips(graph, sets, widest);
    }
    planned_for_ = key;
}

void Solver::plan_strips(const ConstraintGraph& graph, const KernelSets& sets, InstructionSet widest) {
    const std::vector<int>& bodies = graph.awake_bodies();
    plan(bodies, {}, {}, sets, widest);
    tiled_ = true;
    strips_.resize(
        std::max(strips_.size(), 1 + graph.joints.groups().size() + graph.contacts.groups().size()));
    const int lanes = tasks_[0].kernels->lanes;
    strips_[0].blocks.resize(tasks_[0].blocks);
    for (int i = 0; i < tasks_[0].blocks; ++i) strips_[0].blocks[i] = {i * lanes, i * lanes + lanes - 1};
    for (const ConstraintSet* constraints : {&graph.joints, &graph.contacts}) {
        for (const ConstraintSet::Group& group : constraints->groups()) {
            if (group.ids.empty()) continue;
            const KernelSet& set = narrowest_for(
                is_serial(group) ? 1 : group.ids.size() * max_block_spread / bodies.size(), sets, widest);
            const Kernels& kernels = (constraints == &graph.joints ? set.joints : set.contacts)[group.kind];
            Strip& strip = strips_[tasks_.size()];
            strip.lay_out(graph, *constraints, group, kernels.lanes);
            add(strip.ids, kernels, is_serial(group));
        }
    }
}

void Solver::place_blocks() {
    const auto lines = [](const Task& task) {
        return (task.ring * task.kernels->block_size + sizeof(CacheLine) - 1) / sizeof(CacheLine);
    };
    std::size_t total = 0;
    for (const Task& task : tasks_) total += lines(task);
    thread_local Table<CacheLine> shared(shared_lines);
    Table<CacheLine>& memory = total <= shared_lines ? shared : memory_;
    if (total > memory.size()) {
        memory = Table<CacheLine>();
        memory.resize(total + total / 8);
    }
    CacheLine* next = memory.data();
    for (Task& task : tasks_) task.batch.blocks = next, next += lines(task);
}

// Calls `visit(task, stage, last_iteration)` in the order of a step.
template <class Visit>
void Solver::for_each_pass(int substeps, int iterations, Visit visit) const {
    const int task_count = int(tasks_.size());
    const auto bodies = [&](Stage stage) { visit(0, stage, true); };
    const auto constraints = [&](Stage stage, int times) {
        while (times-- > 0) {
            for (int task = 1; task < task_count; ++task) visit(task, stage, times == 0);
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

// Lists the moves of a tiled step. A constraint's block is needed only from its first pass to its last,
// so each task's memory is a ring, which stays in the cache.
void Solver::schedule_tiles(int substeps, int iterations, int tile) {
    moves_.clear(), cursors_.clear();
    std::vector<int> finished(tasks_.size()), relaxed;
    for (std::size_t task = 1; task < tasks_.size(); ++task) tasks_[task].ring = 1;
    for (int front = 0; front < tasks_[0].batch.count;) {
        front += tile;
        relaxed.assign(tasks_.size(), 0);
        // The slots below `ready` have been through all the passes so far.
        int ready = front < tasks_[0].batch.count ? front : std::numeric_limits<int>::max(), pass = 0;
        for_each_pass(substeps, iterations, [&](int task, Stage stage, bool last_iteration) {
            const std::vector<Reach>& blocks = strips_[task].blocks;
            int& cursor = grown_to(cursors_, pass++);
            const int first = cursor, count = int(blocks.size());
            while (cursor < count && blocks[cursor].high < ready) ++cursor;
            if (cursor < count) ready = std::min(ready, blocks[cursor].low);
            // Each sub-step fetches its share of the records that are to come, while it has sums to do.
            const int lanes = tasks_[task].kernels->lanes, substep = relaxed[task];
            const int share = stage == relax && last_iteration ? 1 : 0;
            const int from = lanes * substep / substeps, to = lanes * (substep + share) / substeps;
            relaxed[task] += share;
            if (cursor == first) return;
            moves_.push_back({task, first, cursor, stage, last_iteration, to - from, from});
            tasks_[task].ring = std::max(tasks_[task].ring, cursor - finished[task]);
            if (stage == finish) finished[task] = cursor;
        });
    }
}

inline void Solver::make(const Move& move, const void* step, Team& team) const {
    const Task& task = tasks_[move.task];
    const Kernels::Function function = task.kernels->stages[move.stage];
    const auto work = [&](int from, int to, int) {
        const int first = move.first + from, end = move.first + to;
        if (task.ring == task.blocks) return function(step, task.batch, first, end, move.last_iteration);
        // Each lap of the ring is a batch of its own.
        for (int lap = first - first % task.ring; lap < end; lap += task.ring) {
            const int skipped = lap * task.kernels->lanes;
            const Batch batch{task.batch.ids + skipped, task.batch.count - skipped, task.batch.blocks,
                              move.fetch_count, task.ring * task.kernels->lanes + move.fetch_lane};
            function(step, batch, std::max(first - lap, 0), std::min(end - lap, task.ring),
                     move.last_iteration);
        }
    };
    if (team.size() == 1 || task.serial) return work(0, move.end - move.first, 0);
    team.share(move.end - move.first, items_per_chunk / task.kernels->lanes, work);
}

void Solver::run(const void* step, int substeps, int iterations, Team& team) {
    if (!tiled_) {
        place_blocks();
        return for_each_pass(substeps, iterations, [&](int task, Stage stage, bool last_iteration) {
            make({task, 0, tasks_[task].blocks, stage, last_iteration}, step, team);
        });
    }
    // With very many passes, the first would be done before the last began.
    const int tile = std::int64_t(substeps) * iterations > 64 ? tasks_[0].batch.count
                     : team.size() == 1                       ? slots_per_tile
                                                              : team.size() * slots_per_shared_tile;
    const auto key = std::tuple(substeps, iterations, tile);
    if (std::exchange(scheduled_for_, key) != key) schedule_tiles(substeps, iterations, tile);
    place_blocks();
    for (const Move& move : moves_) make(move, step, team);
}

}  // namespace physplug
