#include "row.hpp"

namespace shim {
namespace {

// No bound in effect, yet finite in either precision.
constexpr double unbounded = 1e30;

Vec3 torque_axis(const Freedom& freedom, const Body& body) {
    return freedom.point ? cross(*freedom.point - body.now.pose.position - body.lead, freedom.axis)
                         : freedom.axis;
}

template <class Real>
void store(Real (&array)[4], Vec3 a) {
    array[0] = static_cast<Real>(a.x);
    array[1] = static_cast<Real>(a.y);
    array[2] = static_cast<Real>(a.z);
}

}  // namespace

double Freedom::speed(Motion Body::* when) const {
    auto of = [&](const Body& body) {
        return (point ? dot(axis, (body.*when).velocity) : 0) +
               dot(torque_axis(*this, body), (body.*when).spin);
    };
    return of(*second) - of(*first);
}

double Freedom::inverse_mass() const {
    auto of = [&](const Body& body) {
        Vec3 about = torque_axis(*this, body);
        return (point ? body.inverse_mass() : 0) + (body.turns() ? dot(about, body.spin_from(about)) : 0);
    };
    return of(*first) + of(*second);
}

void Freedom::push(double force) const {
    for (auto [body, amount] : {std::pair{first, -force}, std::pair{second, force}}) {
        if (!body->solving || !body->is_dynamic()) continue;
        if (point) ode::set(ode::dBodyAddForce, body->handle, amount * axis);
        ode::set(ode::dBodyAddTorque, body->handle, amount * torque_axis(*this, *body));
    }
}

// The same freedom, with a second body that ODE is solving for.
Freedom Rows::oriented(const Freedom& freedom) const {
    return freedom.second->is_dynamic()
               ? freedom
               : Freedom{freedom.second, freedom.first, -freedom.axis, freedom.point};
}

double Rows::softness_of(const Row& row) const {
    return give > 0 ? row.softness + give * step_time * row.freedom.inverse_mass() : row.softness;
}

size_t Rows::attach(ode::Handle joint, const Freedom& freedom) {
    if (count_ == entries_.size()) entries_.emplace_back();
    Entry& entry = entries_[count_] = {freedom, {}};
    // ODE's axes point into its first body. A body that stays put is the world to it.
    ode::dJointAttach(joint, freedom.second->handle,
                      freedom.first->solving ? freedom.first->handle : nullptr);
    ode::dJointSetFeedback(joint, entry.feedback.bytes);
    return count_++;
}

size_t Rows::add(const Row& row) {
    if (!row.freedom.point) return add_angular(row);
    return row.pushes_only ? add_contact(row, {}) : add_linear(row);
}

size_t Rows::add_contact(const Row& row, const Friction& friction) {
    Freedom freedom = oriented(row.freedom);
    return ode::with_real([&]<class Real>(Real) {
        ode::Contact<Real> contact{};
        auto& surface = contact.surface;
        surface.mode = ode::own_mu2 | ode::own_friction_direction | ode::coulomb | ode::motion_normal |
                       ode::motion1 | ode::soft_cfm | ode::slip1 | ode::slip2;
        surface.motion_normal = static_cast<Real>(row.speed);
        surface.soft_cfm = surface.slip1 = surface.slip2 = static_cast<Real>(softness_of(row));
        surface.mu = static_cast<Real>(std::min(friction.coefficient, 1e6));
        surface.mu2 = friction.planar ? 0 : surface.mu;
        surface.motion1 = static_cast<Real>(friction.speed);
        store(contact.geom.position, *freedom.point);
        store(contact.geom.normal, freedom.axis);
        store(contact.friction_direction,
              freedom.second == row.freedom.second ? friction.tangent : -friction.tangent);
        return attach(ode::dJointCreateContact(world_, group_, &contact), freedom);
    });
}

// ODE's linear motor acts between centres of mass. The friction of a contact acts at any point, so the
// row is that, beside a normal which never pushes.
size_t Rows::add_linear(const Row& row) {
    Freedom freedom = oriented(row.freedom);
    return ode::with_real([&]<class Real>(Real) {
        ode::Contact<Real> contact{};
        auto& surface = contact.surface;
        surface.mode =
            ode::own_mu2 | ode::own_friction_direction | ode::motion_normal | ode::motion1 | ode::slip1;
        surface.motion_normal = static_cast<Real>(-1e9);
        surface.mu = static_cast<Real>(std::min(row.max_force, unbounded));
        surface.motion1 = static_cast<Real>(row.speed);
        surface.slip1 = static_cast<Real>(softness_of(row));
        store(contact.geom.position, *freedom.point);
        store(contact.geom.normal, across(freedom.axis));
        store(contact.friction_direction, freedom.axis);
        return attach(ode::dJointCreateContact(world_, group_, &contact), freedom);
    });
}

size_t Rows::add_angular(const Row& row) {
    Freedom freedom = oriented(row.freedom);
    ode::Handle motor = ode::dJointCreateAMotor(world_, group_);
    size_t index = attach(motor, freedom);
    ode::dJointSetAMotorNumAxes(motor, 1);
    ode::dJointSetAMotorAxis(motor, 0, 0, freedom.axis.x, freedom.axis.y, freedom.axis.z);
    if (row.pushes_only) {
        // One radian past its stop, a motor is asked for a speed of stop_erp / step_time.
        ode::dJointSetAMotorAngle(motor, 0, -1);
        ode::dJointSetAMotorParam(motor, ode::low_stop, 0);
        ode::dJointSetAMotorParam(motor, ode::stop_erp, row.speed * step_time);
        ode::dJointSetAMotorParam(motor, ode::stop_cfm, softness_of(row));
    } else {
        ode::dJointSetAMotorParam(motor, ode::velocity, row.speed);
        ode::dJointSetAMotorParam(motor, ode::max_force, std::min(row.max_force, unbounded));
        ode::dJointSetAMotorParam(motor, ode::cfm, softness_of(row));
    }
    return index;
}

double Rows::force(size_t index) const {
    const Entry& entry = entries_[index];
    return dot(entry.freedom.axis, ode::vector_at(entry.feedback.bytes, entry.freedom.point ? 0 : 4));
}

void Rows::clear() {
    ode::dJointGroupEmpty(group_);
    count_ = 0;
}

}  // namespace shim
