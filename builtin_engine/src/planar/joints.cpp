// What a joint's bodies say of it.
#include "world/joints.h"

#include "planar/world.h"

namespace physplug::planar {

void World::take_reference(Joint& added) const {
    const double relative_angle = double(body(added.body_b).angle) - body(added.body_a).angle;
    added.reference_angle = float(std::remainder(relative_angle - added.angle, full_turn));
}

bool World::retune_drives(Joint& tuned, const Joint& changed) {
    const bool differs = retune(tuned.linear, changed.linear);
    return retune(tuned.angular, changed.angular) || differs;
}

double World::joint_angle(int id) const {
    const Joint& j = joint(id);
    const double angle = double(bodies_[j.body_b].angle) - bodies_[j.body_a].angle - j.reference_angle;
    const double turns = (j.angle - angle) * (1 / full_turn);
    return std::abs(turns) < 0.5 ? angle : angle + full_turn * std::round(turns);
}

JointReading World::joint_turning(int id) const {
    const Joint& j = joint(id);
    return {joint_angle(id), double(bodies_[j.body_b].spin) - bodies_[j.body_a].spin};
}

// The coordinate that a motor drives, or a gear reads.
JointReading World::joint_coordinate(int id) const {
    return joint(id).kind == slider ? joint_travel(id) : joint_turning(id);
}

float World::opening(const Joint& j) const {
    const Vec gap = joint_gap(j);
    if (j.kind == pin) return length(gap);
    if (j.kind == distance) return outside_limits(j.linear, length(gap));
    const Vec axis = bodies_[j.body_a].rotation(j.axis);
    return j.kind < distance ? std::max(std::abs(cross(axis, gap)), outside_limits(j.linear, dot(axis, gap)))
                             : 0;
}

float World::misfit(int id) const {
    const Joint& j = joints_[id];
    const double angle = joint_angle(id);
    return std::max(opening(j), j.kind == pin      ? outside_limits(j.angular, angle)
                                : j.kind == slider ? float(std::abs(angle))
                                                   : 0);
}

}  // namespace physplug::planar
