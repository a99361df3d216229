// The solver's way with a large world that does not fall into batches of islands. See solver.h.
#include <algorithm>
#include <limits>
#include <utility>

#include "soft/solver.h"

namespace physplug {
namespace {

constexpr int slots_per_tile = 512;
// Threads meet at the end of each tile, so theirs are larger.
constexpr int least_slots_per_track = 512, slots_per_track = 4096;
// Where the rings hold nearly all the blocks, as in a stirred heap, laying them out is not repaid.
constexpr int plans_after_vain_tiling = 32;

}  // namespace

void Solver::run_wavefront(const void* step, int substeps, int iterations, Team& team) {
    // With very many passes, the first would be done before the last began.
    if (std::int64_t(substeps) * iterations > 64) {
        scheduled_for_ = {};
        for (Task& task : tasks_) task.ring = task.blocks;
        place_blocks(tasks_, &memory_);
        return run_whole(tasks_, step, substeps, iterations, team);
    }
    const int tracks = std::min(team.size(), tasks_[0].batch.count / least_slots_per_track);
    const auto key = std::tuple(substeps, iterations, tracks);
    if (std::exchange(scheduled_for_, key) != key) schedule_wavefront(substeps, iterations, tracks);
    place_blocks(tasks_, &memory_);
    if (tracks > 1) return task_graph_.run(team, [&](int move) { make(moves_[move], step); });
    for (const Move& move : moves_) make(move, step);
}

// Lists the moves of a step. A constraint's block is needed only from its first pass to its last, so
// each task's memory is a ring, which stays in the cache.
void Solver::schedule_wavefront(int substeps, int iterations, int tracks) {
    const int slots = tasks_[0].batch.count, task_count = int(tasks_.size());
    const int tile = tracks > 1 ? tracks * slots_per_track : slots_per_tile;
    moves_.clear();
    cursors_.clear();
    if (tracks > 1) {
        task_graph_.reset(tracks);
        work_before_.assign(strips_[0].starts.size(), 0);
        for (int task = 0; task < task_count; ++task) {
            for (std::size_t i = 0; i < work_before_.size(); ++i) work_before_[i] += strips_[task].starts[i];
        }
    }
    finished_.assign(task_count, 0);
    for (int task = 1; task < task_count; ++task) tasks_[task].ring = 1;

    for (int front = 0; front < slots;) {
        front += tile;
        // The slots below `ready` have been through all the passes so far.
        int ready = front < slots ? front : std::numeric_limits<int>::max(), passes = 0;
        for_each_pass(task_count, substeps, iterations, [&](int task, Pass pass) {
            // A new tile's blocks take the place of old ones in the rings.
            if (tracks > 1) task_graph_.begin_pass(passes == 0);
            const std::vector<Reach>& blocks = strips_[task].blocks;
            Cursor& cursor = grown_to(cursors_, passes++);
            const Cursor before = cursor;
            const int count = int(blocks.size());
            if (front >= slots) cursor.block = count;
            while (cursor.block < count && blocks[cursor.block].high < ready) ++cursor.block;
            if (cursor.block < count) ready = std::min(ready, blocks[cursor.block].low);
            cursor.ready = std::min(ready, slots);

            const Move move{task, before.block, cursor.block, pass};
            if (move.first == move.end) return;
            tasks_[task].ring = std::max(tasks_[task].ring, move.end - finished_[task]);
            if (pass.stage == finish) finished_[task] = move.end;
            if (tracks > 1) return deal(move, {before.ready, cursor.ready}, tracks);
            moves_.push_back(move);
        });
    }
    int blocks = 0, held = 0;
    for (const Task& task : std::span(tasks_).subspan(1)) {
        blocks += task.blocks;
        held += task.ring;
    }
    if (tracks <= 1 && 10 * held > 9 * blocks) untiled_plans_ = plans_after_vain_tiling;
}

// Cuts a move into a part for each track, at slots that even out the work of all passes, so that a
// body stays with one thread.
void Solver::deal(const Move& move, Reach slots, int tracks) {
    const Reach* blocks = strips_[move.task].blocks.data();
    const auto add = [&](int track, int first, int end) {
        if (first == end) return;
        Reach reach = blocks[first];
        for (int i = first; i < end; ++i) reach.high = std::max(reach.high, blocks[i].high);
        task_graph_.add(track, int(moves_.size()), reach);
        moves_.push_back({move.task, first, end, move.pass});
    };
    if (tasks_[move.task].serial) return add(0, move.first, move.end);
    const std::int64_t from = work_before_[slots.low / slots_per_bucket],
                       to = work_before_[slots.high / slots_per_bucket];
    int first = move.first;
    for (int track = 0; track < tracks - 1; ++track) {
        const auto cut = std::lower_bound(work_before_.begin(), work_before_.end(),
                                          from + (to - from) * (track + 1) / tracks);
        const int slot = int(cut - work_before_.begin()) * slots_per_bucket;
        const auto is_before = [slot](Reach block) { return block.low < slot; };
        const int end = int(std::partition_point(blocks + first, blocks + move.end, is_before) - blocks);
        add(track, std::exchange(first, end), end);
    }
    add(tracks - 1, first, move.end);
}

// Each lap of a ring is a batch of its own.
void Solver::make(const Move& move, const void* step) const {
    const Task& task = tasks_[move.task];
    const int lanes = task.kernels->lanes;
    for (int lap = move.first - move.first % task.ring; lap < move.end; lap += task.ring) {
        Batch batch{task.batch.ids + lap * lanes, task.batch.count - lap * lanes, task.batch.blocks};
        batch.fetch_end = batch.count;
        if (task.ring < task.blocks) move.pass.fetch_ahead(batch, lanes, task.ring * lanes);
        task.kernels->stages[move.pass.stage](step, batch, std::max(move.first - lap, 0),
                                              std::min(move.end - lap, task.ring), move.pass.last_iteration);
    }
}

}  // namespace physplug
