// Runs the two solvers side by side.
#pragma once

#include "direct/island_impacts.h"
#include "direct/island_moves.h"
#include "direct/island_rows.h"
#include "direct/island_servos.h"
#include "world/basic_world.h"

namespace physplug {

// A soft joint that a step leaves open by more than this share of its bodies' size is closed.
inline constexpr float repaired_gap = 0.125f;

// A thread's own, so that a batch of worlds shares them. The first is for any use that ends before the next.
template <class Space>
IslandSolver<Space>& island_solver(int index) {
    thread_local std::vector<IslandSolver<Space>> solvers;
    return grown_to(solvers, index);
}

template <class Space>
void BasicWorld<Space>::run_solver(float dt, Team& team) {
    const std::vector<int>& awake = graph_.awake_bodies();
    if (awake.empty()) return;
    if (island_count_ == 0) return run_soft_solver(team, {});

    grown_to(outcomes_, island_count_);
    if (dimensions == 3 && !servos_.empty()) link_states_.resize(bodies_.size());
    std::size_t bodies = 0;
    int partners = 0;
    for (const Island& island : std::span(islands_).first(island_count_)) {
        if (island.is_coupled) island_solver<Space>(++partners).load(self(), island);
        bodies += island.is_coupled ? 0 : island.bodies.size();
    }
    team.share(island_count_, bodies < 64 ? island_count_ : 1, [&](int first, int end, int) {
        IslandSolver<Space>& solver = island_solver<Space>(0);
        for (int i = first; i < end; ++i) {
            if (islands_[i].is_coupled) continue;
            if constexpr (dimensions == 3) {
                if (self().step_articulated(i, dt)) continue;
            }
            solver.load(self(), islands_[i]);
            solver.step(dt, outcomes_[i]);
        }
    });
    if (partners > 0) {
        IslandSolver<Space>* solvers = &island_solver<Space>(1);
        run_soft_solver(team, [&] {
            team.share(partners, 4, [&](int first, int end, int) {
                for (int i = first; i < end; ++i) solvers[i].take_part();
            });
        });
        for (int i = 0; i < island_count_; ++i) {
            if (islands_[i].is_coupled) (solvers++)->finish(dt, outcomes_[i]);
        }
    } else if (bodies < awake.size()) {
        // It lets the direct bodies fall freely, which costs less than leaving them out.
        run_soft_solver(team, {});
    }

    for (Outcome<Space>& outcome : std::span(outcomes_).first(island_count_)) {
        for (const auto& [id, end, moved, turned] : outcome.moves) {
            Body& body = bodies_[id];
            body.slot = graph_.slot_of(id);
            body.velocity = end.velocity;
            body.spin = end.spin;
            step_.shifts[body.slot].moved = moved;
            World::turned(step_, body.slot) = turned;
            take_pose(id, end);
        }
        for (const auto& [id, touch] : outcome.late_touches) {
            watched_touches_.push_back(touch);
            watched_contacts_.push_back(id);
        }
        pushes_.insert(pushes_.end(), outcome.pushes.begin(), outcome.pushes.end());
        outcome.pushes.clear();
    }
    std::ranges::sort(pushes_, {}, &BasicPush<Vec>::contact);
}

template <class Space>
void BasicWorld<Space>::run_soft_solver(Team& team, const Solver::Partner& partner) {
    solver_.plan(graph_, World::kernel_sets(), resources.instruction_set, bool(partner), team);
    solver_.run(&step_, settings_.substeps, settings_.iterations, team, partner);
}

// Closes the joints that a sweep, a crowd or the soft solver has left open.
template <class Space>
void BasicWorld<Space>::repair_assemblies(Team& team) {
    refits_.reset(team);
    const bool has_coupled =
        std::ranges::any_of(std::span(islands_).first(island_count_), &Island::is_coupled);
    const auto was_stopped = [&](int id) { return bodies_[id].flags.was_stopped; };
    for (Assembly& assembly : assemblies_) {
        Island& island = assembly.island;
        if (!assembly.fits ||
            (assembly.has_servos && !has_coupled && std::ranges::none_of(island.bodies, was_stopped)))
            continue;
        const bool is_direct = bodies_[island.bodies[0]].flags.is_direct;
        const float tolerated = is_direct ? 5e-4f : repaired_gap;
        const bool is_open = std::ranges::any_of(island.joints, [&](int id) {
            const Joint& j = joints_[id];
            return self().opening(j) > tolerated * pair_size(bodies_[j.body_a], bodies_[j.body_b]);
        });
        if (!is_open) continue;
        island.contacts.clear();
        for (int body : island.bodies) {
            graph_.contacts.for_each_on(body, [&](int id, int other) {
                if (bodies_[other].kind != BodyKind::dynamic &&
                    (graph_.contacts[id].binds || is_latent(contacts_[id])))
                    island.contacts.push_back(id);
            });
        }
        IslandSolver<Space>& solver = island_solver<Space>(0);
        solver.load(self(), island);
        solver.repair();
        island.contacts.clear();
        for (int body : island.bodies) find_refits(bodies_[body], 0);
    }
    apply_refits();
}

}  // namespace physplug
