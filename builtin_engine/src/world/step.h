// The order of a step, and snapshots.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// These are for bodies of `resting_size` or more. A smaller one moves as a larger does at a speed that is
// less by the root of their ratio, and turns faster by the same.
inline constexpr float resting_speed = 0.02f, resting_spin = 0.035f, resting_size = 0.25f;
// What turns back on a slope or a swing is slow too, so a resting velocity may change only by what gravity
// would add in this time, or by a tenth of the resting speed.
inline constexpr float resting_fall_time = 0.001f;
// A step shorter than the usual one finds the same springs, until this long has passed without a longer one.
inline constexpr float step_memory = 0.25f;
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
    run_solver(dt, team);
    end_step(dt, hook, team);
}

template <class Space>
void BasicWorld<Space>::begin_step(float dt, const Hook& hook, Team& team) {
    if constexpr (checking) validate();
    last_dt_ = dt;
    usual_dt_ = std::max(dt, usual_dt_ * (1 - dt / step_memory));
    set_least_margin(std::min(0.5f * length(settings_.gravity) * usual_dt_ * usual_dt_, contact_margin),
                     team);
    if (!created_asleep_.empty()) wake_created_asleep();
    order_slots(team);
    if (!new_joints_.empty()) admit_new_joints();
    find_assemblies();
    find_fast_bodies(dt);
    add_contacts(team);
    update_contacts(dt, hook, team);
    find_imminent_contacts(dt, team);
    find_assemblies();
    choose_solvers();
    if constexpr (checking) validate_islands();
    begin_watching(team);
    pushes_.clear();
    if (dt < 0.5f * usual_dt_) keep_forces();
    step_ = prepare_step(dt, settings_.substeps, usual_dt_);
}

template <class Space>
void BasicWorld<Space>::end_step(float dt, const Hook& hook, Team& team) {
    limit_rebounds(dt);
    finish_watching();
    if (!graph_.awake_bodies().empty()) {
        if (dt < 0.5f * usual_dt_) blend_forces(dt / usual_dt_);
        warm_start_time_ = usual_dt_ / float(settings_.substeps);
        follow_bodies(dt, hook, team);
    }
    drop_islands_from(0);
    kicks_.clear();
    if (settings_.sleep && (since_sleep_check_ += dt) >= sleep_check_interval) {
        since_sleep_check_ = 0;
        bring_to_rest(graph_.sleep_rested_islands(time_to_sleep,
                                                  [&](int joint) { return self().motor_is_turning(joint); }));
    }
    if constexpr (checking) validate();
}

// What stopped a body in a short step is no guide to the force in a usual one, so it counts only for its
// share of the time.
template <class Space>
void BasicWorld<Space>::keep_forces() {
    kept_contacts_.clear();
    kept_joints_.clear();
    for (int id : graph_.contacts.awake()) {
        if (graph_.contacts[id].binds && !graph_.contacts[id].is_direct)
            kept_contacts_.emplace_back(id, contacts_[id]);
    }
    for (int id : graph_.joints.awake()) kept_joints_.emplace_back(id, joints_[id]);
}

template <class Space>
void BasicWorld<Space>::blend_forces(float share) {
    const auto blend = [&](float& force, float before) { force = before + share * (force - before); };
    for (const auto& [id, before] : kept_contacts_) contacts_[id].for_each_force(before, blend);
    for (const auto& [id, before] : kept_joints_) joints_[id].for_each_force(before, blend);
}

// A body made asleep wakes if anything that it could collide with is near.
template <class Space>
void BasicWorld<Space>::wake_created_asleep() {
    broad_phase_.refresh();
    for (int id : created_asleep_) {
        Body& body = bodies_[id];
        const bool was_waiting = body.flags.created_asleep;
        body.flags.created_asleep = false;
        if (!was_waiting || !body.flags.enabled) continue;
        bool near = false;
        for_each_piece(body, [&](int, const Piece& piece) {
            const Box around = tight_box(body, piece, waking_distance);
            const auto test = [&](int other) {
                const Piece& o = pieces_[other];
                near = near || (may_collide(piece, o) && around.overlaps(tight_box(bodies_[o.body], o, 0)));
            };
            broad_phase_.static_tree().query(around, test);
            broad_phase_.moving_tree().query(around, test);
        });
        if (near) graph_.wake(id);
    }
    created_asleep_.clear();
}

template <class Space>
auto BasicWorld<Space>::prepare_step(float dt, int substeps, float usual_dt) -> Step {
    const float h = dt / float(substeps), cycles = soft_cycles * (dt / usual_dt);
    Step step{
        .bodies = bodies_.data(),
        .contacts = contacts_.data(),
        .joints = joints_.data(),
        .gravity = settings_.gravity,
        .inverse_dt = 1 / dt,
        .h = h,
        .inverse_h = 1 / h,
        .warm_start_scale = std::min(h, 2 * warm_start_time_),
        .restitution_threshold = settings_.restitution_threshold,
        .contact = spring_of(cycles, 10, h),
        .joint = spring_of(cycles, 2, h),
        .max_push_speed = 3,
        .max_joint_push_speed = infinity,
        .assembling = false,
    };
    slots_.provide(step, graph_.awake_bodies().size());
    return step;
}

template <class Space>
bool BasicWorld<Space>::is_resting(int id, float travel, float dt) {
    const Body& body = bodies_[id];
    if (body.kind != BodyKind::dynamic) return body.flags.can_sleep && travel == 0;
    if (!body.flags.can_sleep || !(dot(body.velocity, body.velocity) <= resting_speed * resting_speed))
        return false;
    const float size = std::min(size_of(body), resting_size), scale = std::sqrt(size / resting_size),
                speed = scale * resting_speed;
    if (!(length(body.velocity) <= speed && length(body.spin) * scale <= resting_spin &&
          travel <= 2 * speed * dt))
        return false;
    Rest& rest = rests_[id];
    if (graph_.rest_time(id) == 0) rest = {body.velocity, body.spin};
    const float gravity = length(settings_.gravity),
                change = length(body.velocity - rest.velocity) + length(body.spin - rest.spin) * 0.25f * size;
    return change <= (gravity > 0 ? std::clamp(scale * resting_fall_time * gravity, 0.1f * speed, speed)
                                  : 0.5f * speed);
}

// What follows from each body's move: continuous collision, its time at rest, and its broad-phase boxes.
template <class Space>
void BasicWorld<Space>::follow_bodies(float dt, const Hook& hook, Team& team) {
    const std::vector<int>& awake = graph_.bodies_by_slot();
    const bool sweeps_static = settings_.continuous && broad_phase_.static_tree().root() != none;
    const bool lists_all = !is_rushed_ || step_count_ % crowded_steps == 1,
               is_sensed = sensor_shapes_ > 0 && !watched_bodies_.empty();
    findings_.reset(team);
    moved_far_.reset(team);
    refits_.reset(team);
    team.share(int(awake.size()), 128, [&](int first, int end, int member) {
        // Those whose pieces must be read, to sweep or to refit them.
        int strayed[32], count = 0;
        bool needs_sweep[std::size(strayed)];
        const auto catch_up = [&] {
            with_pieces_fetched(std::span(strayed, std::exchange(count, 0)), [&, i = 0](int id) mutable {
                if (needs_sweep[i++]) stop_at_first_impact(id, dt, hook);
                if (!(bodies_[id].slack >= 0)) find_refits(bodies_[id], member);
            });
        };
        for (int slot = first; slot < end; ++slot) {
            const int id = awake[slot];
            if (slot + 8 < end) prefetch_lines(bodies_[awake[slot + 8]]);
            Body& body = bodies_[id];
            body.force = {};
            body.torque = {};
            body.flags.was_stopped = false;
            const Spin turned = turns_[id] = World::turned(step_, slot);
            const float travel = length(step_.shifts[slot].moved) + length(turned) * body.reach;
            if (settings_.sleep)
                graph_.rest_time(id) = is_resting(id, travel, dt) ? graph_.rest_time(id) + dt : 0;

            const bool is_far = travel > 0.5f * body.thickness && travel < Box::horizon;
            // It may have been struck only at the end of the step.
            const float swing = usual_dt_ * length(body.spin) * body.reach;
            const bool is_listed = lists_all ? usual_dt_ * length(body.velocity) + swing > safe_travel(body)
                                             : outruns_contacts(body, travel, swing) || has_direct_joints(id);
            if (is_listed || (is_far && is_sensed)) moved_far_.add(member, id);
            const bool is_swept = is_far && body.kind == BodyKind::dynamic;
            if (is_swept && (body.flags.bullet ? settings_.continuous : sweeps_static && hook)) {
                findings_.add(member, id);  // it needs the other bodies' places, or the calling thread
                continue;
            }
            strayed[count] = id;
            needs_sweep[count] = is_swept && sweeps_static;
            count += !((body.slack -= travel) >= 0) | needs_sweep[count];
            if (count == int(std::size(strayed))) catch_up();
        }
        catch_up();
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
    for (int id : moved_far_.in_any_order()) note_may_be_fast(id);
    if (is_sensed) find_crossings(moved_far_.sorted());
    repair_assemblies(team);
}

template <class Space>
void BasicWorld<Space>::transfer(Archive& archive) {
    std::ranges::sort(may_be_fast_);  // threads list them in any order
    archive(settings_, bodies_, shapes_, joints_, pieces_, forms_, contacts_, known_pairs_, broad_phase_,
            graph_);
    archive(servos_, kicks_, link_states_);
    archive(created_asleep_, new_joints_, watch_counts_, rests_, starts_, turns_, elastic_shapes_,
            sensor_shapes_);
    archive(last_dt_, since_sleep_check_, usual_dt_, least_margin_, warm_start_time_);
    archive(may_be_fast_, direct_contacts_, direct_joints_, crowded_in_, step_count_, is_over_budget_,
            is_rushed_, pushes_, watched_touches_);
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
