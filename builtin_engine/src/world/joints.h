// Adding, changing and removing joints.
#pragma once

#include "core/ids.h"
#include "world/basic_world.h"

namespace physplug {

// In rad/s or m/s.
inline constexpr double creeping_speed = 1e-4;

// Takes the settings of `changed`, keeping the forces that start the next step. Tells if any differed.
inline bool retune(Drive& drive, const Drive& changed) {
    constexpr std::size_t settings_size = offsetof(Drive, spring_force);
    if (std::memcmp(&drive, &changed, settings_size) == 0) return false;
    const Drive old = std::exchange(drive, changed);
    if (old.stiffness + old.damping > 0) drive.spring_force = old.spring_force;
    if (old.max_effort > 0) drive.motor_force = old.motor_force;
    if (old.lower > -infinity) drive.lower_force = old.lower_force;
    if (old.upper < infinity) drive.upper_force = old.upper_force;
    return true;
}

inline float outside_limits(const Drive& drive, double position) {
    return std::max({0.0f, drive.lower - float(position), float(position) - drive.upper});
}

template <class Space>
void BasicWorld<Space>::remove_joint(int id) {
    const Joint removed = joint(id);
    graph_.joints.for_each_on(removed.body_b, [&](int other, int) {
        require_id(joints_[other].geared[0] != id && joints_[other].geared[1] != id,
                   "a gear is still on joint", id);
    });
    disturb(removed.body_a);
    disturb(removed.body_b);
    graph_.remove_joint(id);
    joints_[id] = {};
    if (removed.collide) return;
    // The two may now collide. Searching around either finds their pairs, so spare the static one.
    const Body& body =
        bodies_[bodies_[removed.body_b].kind == BodyKind::fixed ? removed.body_a : removed.body_b];
    if (body.flags.enabled)
        for_each_piece(body, [&](int piece, const Piece&) { broad_phase_.revisit(piece); });
}

// From anchor A to anchor B.
template <class Space>
auto BasicWorld<Space>::joint_gap(const Joint& j) const -> Vec {
    const Body &a = bodies_[j.body_a], &b = bodies_[j.body_b];
    return ((b.centre + j.gap_offset - a.centre) + (b.centre_low - a.centre_low)) +
           (b.rotation(j.anchor_b - b.local_centre) - a.rotation(j.anchor_a - a.local_centre));
}

template <class Space>
void BasicWorld<Space>::bind_joint(int id) {
    const Joint& j = joints_[id];
    const Body &a = bodies_[j.body_a], &b = bodies_[j.body_b];
    const bool can_move = a.kind == BodyKind::dynamic || b.kind == BodyKind::dynamic;
    forget_coordinate(j);
    graph_.set_binding(graph_.joints, id, a.flags.enabled && b.flags.enabled && can_move && j.holds);
}

// A stalled motor does not count, or a lander with sprung legs could never rest.
template <class Space>
bool BasicWorld<Space>::motor_is_turning(int id) const {
    // A drive closes on its aim ever more slowly, and would be left short of it.
    if (joints_[id].has_servo && servos_[id].is_active() &&
        std::abs(self().joint_coordinate(id).speed) > creeping_speed)
        return true;
    const Drive& drive = joints_[id].driven();
    // The share is small, as a weak motor on a heavy body takes long to gather speed.
    return drive.speed != 0 && drive.max_effort > 0 && self().joint_coordinate(id).speed / drive.speed > 0.01;
}

// `given.angle` is the joint's present angle.
template <class Space>
void BasicWorld<Space>::add_joint(int id, const Joint& given) {
    Joint added = given;
    const int a = added.body_a, b = added.body_b;
    body(a);
    body(b);
    require_id(is_usable_id(id) && a != b && !(holds(joints_, id) && joints_[id].exists), "cannot add joint",
               id);
    self().take_reference(added);
    if (added.kind == Space::gear)
        added.total = float(self().joint_coordinate(added.geared[0]).position +
                            added.ratio * self().joint_coordinate(added.geared[1]).position);
    added.exists = true;
    grown_to(joints_, id) = added;
    graph_.connect(graph_.joints, id, a, b, added.kind);
    new_joints_.push_back(id);
    if (!added.collide) {
        const bool from_a = graph_.contacts.degree(a) < graph_.contacts.degree(b);
        graph_.contacts.for_each_on(from_a ? a : b, [&](int contact, int other) {
            if (other == (from_a ? b : a)) remove_contact(contact);
        });
    }
    disturb(a);
    disturb(b);
}

template <class Space>
void BasicWorld<Space>::update_joint(int id, const Joint& changed) {
    Joint& tuned = const_cast<Joint&>(joint(id));
    const bool serial = tuned.kind >= Space::pulley || changed.kind >= Space::pulley;
    require_id(!serial || tuned.kind == changed.kind, "cannot change the kind of joint", id);
    bool differs = World::retune_drives(tuned, changed);
    differs |= !(std::exchange(tuned.anchor_a, changed.anchor_a) == changed.anchor_a);
    differs |= !(std::exchange(tuned.gap_offset, changed.gap_offset) == changed.gap_offset);
    if (tuned.kind == Space::pulley) differs |= std::exchange(tuned.total, changed.total) != changed.total;
    ConstraintSet::Edge& edge = graph_.joints[id];
    if (tuned.kind != changed.kind) {
        const bool binds = edge.binds;
        graph_.set_binding(graph_.joints, id, false);
        edge.kind = std::uint8_t(tuned.kind = changed.kind);
        for (float& force : tuned.lock_force) force = 0;
        graph_.set_binding(graph_.joints, id, binds);
    }
    if (differs) {
        forget_coordinate(tuned);
        disturb(tuned.body_a);
        disturb(tuned.body_b);
    }
}

template <class Space>
void BasicWorld<Space>::drive_joint(int id, const Drive& changed) {
    const Joint& j = joint(id);
    if (retune(const_cast<Drive&>(j.driven()), changed)) {
        disturb(j.body_a);
        disturb(j.body_b);
    }
}

template <class Space>
void BasicWorld<Space>::set_servo(int id, const Servo* changed) {
    constexpr std::size_t settings_size = offsetof(Servo, friction_force);
    Joint& j = const_cast<Joint&>(joint(id));
    if (j.has_servo != bool(changed)) {
        j.has_servo = changed;
        grown_to(servos_, id) = {};
        assemblies_revision_ = graph_.joint_revision() - 1;
    } else if (!changed || std::memcmp(&servos_[id], changed, settings_size) == 0) {
        return;
    }
    if (changed) std::memcpy(static_cast<void*>(&servos_[id]), changed, settings_size);
    disturb(j.body_a);
    disturb(j.body_b);
}

template <class Space>
void BasicWorld<Space>::count_turns(int id, double near) {
    Joint& j = const_cast<Joint&>(joint(id));
    j.angle = float(near);
    j.angle = float(self().joint_angle(id));
}

template <class Space>
void BasicWorld<Space>::note_kick(int body, const Rest& change) {
    if (graph_.joints.degree(body) == 0) return;
    Rest& kick = grown_to(kicks_, body);
    kick.velocity += change.velocity;
    kick.spin += change.spin;
}

template <class Space>
auto BasicWorld<Space>::joint_travel(int id) const -> JointReading {
    const Joint& j = joint(id);
    const Body &a = bodies_[j.body_a], &b = bodies_[j.body_b];
    const Vec gap = joint_gap(j), arm_b = b.rotation(j.anchor_b - b.local_centre);
    const Vec arm_a = a.rotation(j.anchor_a - a.local_centre) + gap;
    const float span = length(gap);
    const Vec direction = j.kind == Space::slider ? a.rotation(j.axis) : (span > 0 ? 1 / span : 0) * gap;
    return {dot(gap, direction), dot(velocity_at(b, arm_b) - velocity_at(a, arm_a), direction)};
}

}  // namespace physplug
