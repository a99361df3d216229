// The order of a step, and snapshots.
#pragma once

#include "world/basic_world.h"

namespace physplug {

inline constexpr float resting_speed = 0.02f, resting_spin = 0.035f;
inline constexpr float time_to_sleep = 0.45f, sleep_check_interval = 0.09f;
inline constexpr float waking_distance = 0.2f;

// A spring of `cycles` oscillations a sub-step (Catto, "Soft constraints", 2011).
inline Softness spring_of(float cycles, float damping_ratio, float h) {
    const float phase = two_pi * cycles, a = phase * (2 * damping_ratio + phase);
    return {phase * phase / (a * h), a / (1 + a)};
}

template <class Space>
void BasicWorld<Space>::configure(const Settings& settings) {
    if (settings.substeps < 1 || settings.iterations < 1)
        throw std::invalid_argument("sub-steps and iterations must be at least 1");
    const bool wakes = !(settings.gravity == settings_.gravity) || (settings_.sleep && !settings.sleep);
    settings_ = settings;
    for (int id = 0; wakes && id < int(bodies_.size()); ++id) {
        if (bodies_[id].flags.exists) graph_.wake(id);
    }
}

template <class Space>
void BasicWorld<Space>::step(float dt, const Hook& hook) {
    if (!(dt > 0) || bodies_.empty()) return;
    dt = std::max(dt, shortest_step);
    Team team(resources.threads);
    begin_step(dt, hook, team);
    run_solver(team);
    end_step(dt, hook, team);
}

template <class Space>
void BasicWorld<Space>::begin_step(float dt, const Hook& hook, Team& team) {
    last_dt_ = dt;
    if (!created_asleep_.empty()) wake_created_asleep();
    if (!new_joints_.empty()) admit_new_joints();
    add_contacts(team);
    update_contacts(dt, hook, team);
    begin_watching();
    step_ = prepare_step(dt, settings_.substeps);
}

template <class Space>
void BasicWorld<Space>::run_solver(Team& team) {
    if (graph_.awake_bodies().empty()) return;
    solver_.plan(graph_, World::kernel_sets(), resources.instruction_set);
    solver_.run(&step_, settings_.substeps, settings_.iterations, team);
}

template <class Space>
void BasicWorld<Space>::end_step(float dt, const Hook& hook, Team& team) {
    if (!graph_.awake_bodies().empty()) {
        last_h_ = step_.h;
        follow_bodies(dt, hook, team);
    }
    finish_watching();
    if (settings_.sleep && (since_sleep_check_ += dt) >= sleep_check_interval) {
        since_sleep_check_ = 0;
        bring_to_rest(graph_.sleep_rested_islands(time_to_sleep,
                                                  [&](int joint) { return self().motor_is_turning(joint); }));
    }
}

// A body made asleep wakes if anything that it could collide with is near.
template <class Space>
void BasicWorld<Space>::wake_created_asleep() {
    broad_phase_.refresh();
    for (int id : created_asleep_) {
        Body& body = bodies_[id];
        if (!std::exchange(body.flags.created_asleep, false) || !body.flags.enabled) continue;
        bool near = false;
        for_each_piece(body, [&](int, const Piece& piece) {
            const Box around = piece.convex.bounds(pose_of(body)).grown(waking_distance);
            const auto test = [&](int other) {
                const Piece& o = pieces_[other];
                near = near ||
                       (may_collide(piece, o) && around.overlaps(o.convex.bounds(pose_of(bodies_[o.body]))));
            };
            broad_phase_.static_tree().query(around, test);
            broad_phase_.moving_tree().query(around, test);
        });
        if (near) graph_.wake(id);
    }
    created_asleep_.clear();
}

template <class Space>
auto BasicWorld<Space>::prepare_step(float dt, int substeps) -> Step {
    const float h = dt / float(substeps);
    Step step{
        .bodies = bodies_.data(),
        .contacts = contacts_.data(),
        .joints = joints_.data(),
        .gravity = settings_.gravity,
        .inverse_dt = 1 / dt,
        .h = h,
        .inverse_h = 1 / h,
        // What stopped a body in a very short step is no guide to the force in a longer one.
        .warm_start_scale = std::min(h, 2 * last_h_),
        .restitution_threshold = settings_.restitution_threshold,
        // A quarter cycle is as stiff as one iteration a sub-step keeps stable under heavy loads.
        .contact = spring_of(0.25f, 10, h),
        .joint = spring_of(0.25f, 2, h),
        .max_push_speed = 3,
        .max_joint_push_speed = infinity,
        .assembling = false,
    };
    slots_.provide(step, graph_.awake_bodies().size());
    return step;
}

// What follows from each body's move: continuous collision, its time at rest, and its broad-phase boxes.
template <class Space>
void BasicWorld<Space>::follow_bodies(float dt, const Hook& hook, Team& team) {
    const std::vector<int>& awake = graph_.awake_bodies();
    const bool sweeps_static = settings_.continuous && broad_phase_.static_tree().root() != none;
    findings_.reset(team);
    refits_.reset(team);
    team.share(int(awake.size()), 128, [&](int first, int end, int member) {
        for (int slot = first; slot < end; ++slot) {
            const int id = awake[slot];
            Body& body = bodies_[id];
            body.force = {};
            body.torque = {};
            const bool dynamic = body.kind == BodyKind::dynamic;
            const float travel =
                length(step_.shifts[slot].moved) + length(World::turned(step_, slot)) * body.reach;
            const float speed = dynamic ? resting_speed : 0, spin = dynamic ? resting_spin : 0;
            const bool resting = body.flags.can_sleep & (dot(body.velocity, body.velocity) <= speed * speed) &
                                 (length(body.spin) <= spin) & (travel <= 2 * speed * dt);
            graph_.rest_time(id) = resting ? graph_.rest_time(id) + dt : 0;

            if (dynamic && travel > 0.5f * body.thickness && travel < Box::horizon) {
                if (body.flags.bullet ? settings_.continuous : sweeps_static && hook) {
                    findings_.add(member, id);  // it needs the other bodies' places, or the calling thread
                    continue;
                }
                if (sweeps_static) stop_at_first_impact(id, dt, hook);
            }
            if (!((body.slack -= travel) >= 0)) find_refits(body, member);
        }
    });
    apply_refits();
    fast_bullets_.clear();
    for (int id : findings_.sorted()) {
        if (bodies_[id].flags.bullet) {
            fast_bullets_.push_back(id);
        } else {
            stop_at_first_impact(id, dt, hook);
            find_refits(bodies_[id], 0);
        }
    }
    apply_refits();
    stop_bullets(fast_bullets_, dt, hook);
}

template <class Space>
void BasicWorld<Space>::transfer(Archive& archive) {
    archive(settings_, bodies_, shapes_, joints_, pieces_, contacts_, broad_phase_, graph_);
    archive(created_asleep_, new_joints_, watch_counts_, last_dt_, last_h_, since_sleep_check_,
            watched_touches_);
}

template <class Space>
std::string BasicWorld<Space>::save() {
    Archive archive(dimensions);
    transfer(archive);
    return archive.finish();
}

template <class Space>
void BasicWorld<Space>::load(std::string_view bytes) {
    Archive archive(dimensions, bytes);
    BasicWorld loaded;
    loaded.transfer(archive);
    loaded.resources = resources;
    *this = std::move(loaded);
}

}  // namespace physplug
