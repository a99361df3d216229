#include "dynamics/row.hpp"

namespace shim {
namespace {

// No bound in effect, yet finite in either precision.
constexpr double unbounded = 1e30;

// Only dynamic bodies are attached, so that nothing else joins ODE's islands. The other end of a row is
// the world to ODE, and this is the part of the row's speed that it really supplies.
double carried(const Freedom& freedom) {
    auto of = [&](const Body& body) { return body.solving ? 0 : freedom.speed_of(body, body.now); };
    return of(*freedom.second) - of(*freedom.first);
}

// ODE's axes point into its first body, which must not be the world.
double sign_of(const Freedom& freedom) { return freedom.second->solving ? 1 : -1; }

template <class Real>
void store(Real (&array)[4], Vec3 a) {
    array[0] = static_cast<Real>(a.x);
    array[1] = static_cast<Real>(a.y);
    array[2] = static_cast<Real>(a.z);
}

}  // namespace

void push(const Freedom& freedom, double force) {
    for (auto [body, amount] : {std::pair{freedom.first, -force}, std::pair{freedom.second, force}}) {
        if (!body->solving) continue;
        if (freedom.point) ode::set(ode::dBodyAddForce, body->handle, amount * freedom.axis);
        ode::set(ode::dBodyAddTorque, body->handle, amount * freedom.torque_axis(*body));
    }
}

double Rows::softness_of(const Row& row) const {
    return std::max(row.softness, least_softness(row.freedom.inverse_mass(), !row.freedom.point));
}

// The exact stepper gives up on a tie, such as a row that just holds with no force at all.
double Rows::tie_break() const {
    return -give() * 1e-2 * (1 + std::fmod(static_cast<double>(count_) * std::numbers::phi, 1.0));
}

size_t Rows::attach(ode::Handle joint, const Freedom& freedom) {
    if (count_ == entries_.size()) entries_.emplace_back();
    Entry& entry = entries_[count_] = {freedom, {}};
    auto [pushed, other] = freedom.second->solving ? std::pair{freedom.second, freedom.first}
                                                   : std::pair{freedom.first, freedom.second};
    ode::dJointAttach(joint, pushed->handle, other->solving ? other->handle : nullptr);
    ode::dJointSetFeedback(joint, entry.feedback.bytes);
    return count_++;
}

size_t Rows::add(const Row& row) {
    if (!row.freedom.point) return add_angular(row);
    return row.pushes_only() ? add_contact(row, {}) : add_linear(row);
}

size_t Rows::add_contact(const Row& row, const Friction& friction) {
    const Freedom& freedom = row.freedom;
    auto speed_along = [&](Vec3 tangent) {
        return dot(friction.velocity, tangent) -
               carried({freedom.first, freedom.second, tangent, freedom.point});
    };
    double sign = sign_of(freedom);
    return ode::with_real([&]<class Real>(Real) {
        ode::Contact<Real> contact{};
        auto& surface = contact.surface;
        surface.mode = ode::own_mu2 | ode::own_friction_direction |
                       (friction.normal_force > 0 ? 0 : int{ode::coulomb}) | ode::motion_normal |
                       ode::motion1 | ode::motion2 | ode::soft_cfm | ode::slip1 | ode::slip2;
        surface.motion_normal = static_cast<Real>(row.speed - carried(freedom) + tie_break());
        surface.soft_cfm = surface.slip1 = surface.slip2 = static_cast<Real>(softness_of(row));
        surface.mu = static_cast<Real>(std::min(friction.coefficient, 1e6) *
                                       (friction.normal_force > 0 ? friction.normal_force : 1));
        surface.motion1 = static_cast<Real>(speed_along(friction.tangent));
        if (!friction.planar) {
            surface.mu2 = surface.mu;
            surface.motion2 = static_cast<Real>(sign * speed_along(cross(freedom.axis, friction.tangent)));
        }
        store(contact.geom.position, *freedom.point);
        store(contact.geom.normal, sign * freedom.axis);
        store(contact.friction_direction, sign * friction.tangent);
        return attach(ode::dJointCreateContact(world_, group_, &contact), freedom);
    });
}

// ODE's linear motor acts between centres of mass. The friction of a contact acts at any point, so the
// row is that, beside a normal which never pushes.
size_t Rows::add_linear(const Row& row) {
    const Freedom& freedom = row.freedom;
    return ode::with_real([&]<class Real>(Real) {
        ode::Contact<Real> contact{};
        auto& surface = contact.surface;
        surface.mode =
            ode::own_mu2 | ode::own_friction_direction | ode::motion_normal | ode::motion1 | ode::slip1;
        surface.motion_normal = static_cast<Real>(-1e9);
        surface.mu = static_cast<Real>(std::min(row.max_force, unbounded));
        surface.motion1 = static_cast<Real>(row.speed - carried(freedom));
        surface.slip1 = static_cast<Real>(softness_of(row));
        store(contact.geom.position, *freedom.point);
        store(contact.geom.normal, across(freedom.axis));
        store(contact.friction_direction, sign_of(freedom) * freedom.axis);
        return attach(ode::dJointCreateContact(world_, group_, &contact), freedom);
    });
}

size_t Rows::add_angular(const Row& row) {
    ode::Handle motor = ode::dJointCreateAMotor(world_, group_);
    size_t index = attach(motor, row.freedom);
    Vec3 axis = sign_of(row.freedom) * row.freedom.axis;
    double speed = row.speed - carried(row.freedom);
    ode::dJointSetAMotorNumAxes(motor, 1);
    ode::dJointSetAMotorAxis(motor, 0, 0, axis.x, axis.y, axis.z);
    if (row.pushes_only()) {
        // One radian past its stop, a motor is asked for a speed of stop_erp / step_time.
        ode::dJointSetAMotorAngle(motor, 0, -1);
        ode::dJointSetAMotorParam(motor, ode::low_stop, 0);
        ode::dJointSetAMotorParam(motor, ode::stop_erp, (speed + tie_break()) * step_time);
        ode::dJointSetAMotorParam(motor, ode::stop_cfm, softness_of(row));
    } else {
        ode::dJointSetAMotorParam(motor, ode::velocity, speed);
        ode::dJointSetAMotorParam(motor, ode::max_force, std::min(row.max_force, unbounded));
        ode::dJointSetAMotorParam(motor, ode::cfm, softness_of(row));
    }
    return index;
}

// For an angular row, the torque.
Vec3 Rows::force_on_second(size_t index) const {
    const Entry& entry = entries_[index];
    return sign_of(entry.freedom) * ode::vector_at(entry.feedback.bytes, entry.freedom.point ? 0 : 4);
}

double Rows::force(size_t index) const { return dot(entries_[index].freedom.axis, force_on_second(index)); }

void Rows::clear() {
    ode::dJointGroupEmpty(group_);
    count_ = 0;
}

}  // namespace shim
