// New joints. One that starts far from holding is closed by moving its bodies, before the step and
// without giving them speed. Left to the solver, it would close just as fast, but with a kick.
#pragma once

#include <unordered_set>

#include "world/basic_world.h"

namespace physplug {

// In metres or radians.
inline constexpr float tolerated_misfit = 0.01f, max_move_per_round = 0.25f;
inline constexpr int max_rounds = 64, iterations_per_round = 8;

// Joints bind at the next step, so that making one wakes no body that was made asleep.
template <class Space>
void BasicWorld<Space>::admit_new_joints() {
    std::erase_if(new_joints_, [&](int id) { return !joints_[id].exists; });
    for (int id : new_joints_) bind_joint(id);
    std::erase_if(new_joints_, [&](int id) {
        // Robot files often start a joint beyond its limits, and a robot's solvers ease it back.
        const float misfit = joints_[id].has_servo ? self().opening(joints_[id]) : self().misfit(id);
        return graph_.joints[id].group_index == none || !(misfit > tolerated_misfit);
    });
    if (!new_joints_.empty()) assemble(new_joints_);
    new_joints_.clear();
}

// Newton's method on everything jointed to the misfits: the solver, from rest, with each error as a speed.
template <class Space>
void BasicWorld<Space>::assemble(const std::vector<int>& misfits) {
    std::vector<int> bodies;
    std::unordered_set<int> seen;
    const auto reach = [&](int body) {
        if (graph_.is_awake(body) && seen.insert(body).second) bodies.push_back(body);
    };
    for (int id : misfits) {
        reach(joints_[id].body_a);
        reach(joints_[id].body_b);
    }
    std::vector<ConstraintSet::Group> groups;
    for (int kind = 0; kind < Space::joint_kind_count; ++kind)
        groups.push_back({ConstraintSet::overflow, kind, {}});
    std::vector<std::pair<int, Joint>> before;
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        graph_.joints.for_each_on(bodies[i], [&](int id, int other) {
            if (!graph_.joints[id].binds) return;
            reach(other);
            if (graph_.is_awake(other) && other < bodies[i]) return;  // listed from the other end
            groups[joints_[id].kind].ids.push_back(id);
            before.emplace_back(id, joints_[id]);
        });
    }

    Step step = prepare_step(1, 1, 1);
    step.joint = {1, 1};
    step.max_joint_push_speed = max_move_per_round;
    step.warm_start_scale = 0;
    step.assembling = true;
    solver_.plan(bodies, groups, {}, World::kernel_sets(), resources.instruction_set);
    Team alone(1);
    const auto is_open = [&](const auto& entry) {
        return self().misfit(entry.first) > tolerated_misfit / 10;
    };
    for (int round = 0; round < max_rounds && std::any_of(before.begin(), before.end(), is_open); ++round) {
        solver_.run(&step, 1, iterations_per_round, alone);
    }

    // What the solver stored as forces were moves.
    for (auto& [id, joint] : before) {
        joint.angle = joints_[id].angle;
        joints_[id] = joint;
    }
    refits_.reset(alone);
    for (int id : bodies) find_refits(bodies_[id], 0);
    apply_refits();
}

}  // namespace physplug
