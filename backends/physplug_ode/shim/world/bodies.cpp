// Changes to bodies and joints between steps.
#include "world/world.hpp"

namespace shim {
namespace {

// An error that is still there after this many sub-steps is one that the joint cannot close.
constexpr int max_settling_substeps = 32;

}  // namespace

void World::create_handle(Body& body) {
    body.handle = ode::dBodyCreate(handle);
    ode::dBodyDisable(body.handle);
    ode::dBodySetFiniteRotationMode(body.handle, 1);
    ode::dBodySetGyroscopicMode(body.handle, 0);
}

ode::Handle World::expose(Body& body) {
    body.exposed = true;
    if (!body.handle) {
        create_handle(body);
        set_mass(body);
        if (in_range(body.now)) body.write(body.now);
    }
    return body.handle;
}

void World::set_mass(Body& body) {
    body.inverse_inertia = body.turns() ? inverse(body.inertia) : Matrix{};
    if (!body.handle) return;
    if (!body.is_dynamic()) return ode::dBodySetKinematic(body.handle);
    // ODE has no infinite inertia.
    constexpr double huge = 1e20;
    Matrix i = body.turns() ? body.inertia : Matrix{{{huge, 0, 0}, {0, huge, 0}, {0, 0, huge}}};
    ode::Reals<17> mass{body.mass, 0,      0,      0, 0,      i[0].x, i[0].y, i[0].z, 0,
                        i[1].x,    i[1].y, i[1].z, 0, i[2].x, i[2].y, i[2].z, 0};
    ode::dBodySetMass(body.handle, mass.bytes);
}

// After a change of pose, kind or centre of mass.
void World::disturb(Body& body) {
    body.moved_at = ++clock_;
    body.next = body.now;
    if (!in_range(body.now)) return;
    body.write(body.now);
    if (!body.unmeasured) measure_pieces(body);
}

void World::measure_pieces(Body& body) {
    body.unmeasured = false;
    for (Piece* piece : body.pieces) {
        measure(*piece);
        cover(*piece);
    }
}

// All that a step must look at, by id. A level's static bodies are not among them.
const std::vector<Body*>& World::restless_bodies() {
    if (!restless_) {
        restless_.emplace();
        bodies.each([&](Body& body) {
            if (body.kind != Kind::fixed || !in_range(body.now)) restless_->push_back(&body);
        });
    }
    return *restless_;
}

void World::add_body(int id, const BodySettings& settings, const Motion& at_origin, bool asleep) {
    restless_.reset();
    Body& body = bodies.add(id);
    static_cast<BodySettings&>(body) = settings;
    body.now = at_origin;
    body.now.pose.position = at_origin.pose * settings.center;
    if (body.kind == Kind::fixed) body.now.velocity = body.now.spin = {};
    if (body.kind != Kind::fixed) create_handle(body);
    set_mass(body);
    disturb(body);
    if (asleep && body.can_sleep && settings_.sleep) put_to_sleep(body);
    body.dozing = body.asleep;
}

void World::update_body(Body& body, const BodySettings& settings) {
    wake(body);
    wake_neighbours(body);
    bool moves_joints = settings.kind != body.kind || settings.center != body.center;
    bool returns = settings.enabled && !body.enabled;
    pairs_stale_ |= settings.kind != body.kind || settings.enabled != body.enabled;
    // Each new shape brings a new mass, which moves no piece, so they are measured once, at the step.
    body.unmeasured = settings.kind == body.kind && body.is_dynamic();
    if (settings.kind != body.kind) restless_.reset();
    if (settings.center != body.center) body.now.pose.position = body.origin() * settings.center;
    static_cast<BodySettings&>(body) = settings;
    if (body.kind == Kind::fixed) body.now.velocity = body.now.spin = body.force = body.torque = {};
    if (body.kind != Kind::fixed && !body.handle) create_handle(body);
    set_mass(body);
    disturb(body);
    for (Joint* joint : body.joints) {
        if (moves_joints) joint->build_core(handle);
        if (moves_joints || returns) unsettle(*joint);
        if (!joint->is_enabled() || !std::ranges::any_of(joint->bodies, &Body::is_dynamic))
            joint->load = joint->mean_load = {};
    }
    wake_neighbours(body);
}

void World::remove_body(int id) {
    restless_.reset();
    if (bodies[id].handle) ode::dBodyDestroy(bodies[id].handle);
    bodies.remove(id);
}

void World::set_pose(Body& body, const Pose& origin) {
    wake(body);
    wake_neighbours(body);
    body.now.pose = {origin * body.center, origin.rotation};
    body.unmeasured = false;
    disturb(body);
    for (Pair* pair : body.pairs) pair->was_solved = pair->touched = false;
    for (Joint* joint : body.joints) {
        joint->follow_angles(false);
        unsettle(*joint);
    }
}

void World::assign_velocity(Body& body, Vec3 velocity, Vec3 spin) {
    body.now.velocity = velocity;
    body.now.spin = spin;
    body.next = body.now;
    if (in_range(body.now)) body.write(body.now);
}

void World::set_velocity(Body& body, Vec3 velocity, Vec3 spin) {
    wake(body);
    body.kick = {};
    assign_velocity(body, velocity, spin);
}

// Takes over what the user has done to the ODE body itself.
void World::adopt_changes(Body& body) {
    Motion found = body.read();
    body.write(body.now);
    Motion expected = body.read();
    if (found.pose.position != expected.pose.position ||
        length((inverse(found.pose.rotation) * expected.pose.rotation).v) > 1e-6) {
        set_pose(body, body.origin_of(found.pose));
    }
    if (found.velocity != expected.velocity || found.spin != expected.spin)
        set_velocity(body, found.velocity, found.spin);
    Vec3 force = ode::vector_at(ode::dBodyGetForce(body.handle)),
         torque = ode::vector_at(ode::dBodyGetTorque(body.handle));
    if (force != Vec3{} || torque != Vec3{}) apply_force(body, force, torque, true);
    ode::set(ode::dBodySetForce, body.handle, {});
    ode::set(ode::dBodySetTorque, body.handle, {});
}

void World::apply_force(Body& body, Vec3 force, Vec3 torque, bool waking) {
    if (waking) wake(body);
    if (body.asleep) return;
    body.force += force;
    body.torque += torque;
}

void World::apply_impulse(Body& body, Vec3 impulse, Vec3 angular_impulse, bool waking) {
    if (waking) wake(body);
    if (body.asleep) return;
    body.take_impulse(impulse, angular_impulse);
    assign_velocity(body, body.now.velocity, body.now.spin);
}

void World::unsettle(Joint& joint) { joint.settling = max_settling_substeps; }

void World::add_joint(int id, Body& first, Body& second, bool collide, std::array<double, 2> angles,
                      const Frames& frames, std::vector<Rule> rules) {
    Joint& joint = joints.add(id);
    joint.first = &first;
    joint.second = &second;
    joint.bodies = {&first, &second};
    joint.collide = collide;
    joint.planar = planar;
    joint.angles = angles;
    for (Body* body : joint.bodies) body->joints.push_back(&joint);
    pairs_stale_ |= !collide;
    update_joint(joint, frames, std::move(rules));
    joint.follow_angles(false);
    unsettle(joint);
}

void World::update_joint(Joint& joint, const Frames& frames, std::vector<Rule> rules) {
    bool rebuild = frames.core != joint.core || frames.length != joint.length;
    double error = joint.error();
    static_cast<Frames&>(joint) = frames;

    joint.rules = std::move(rules);
    if (rebuild) joint.build_core(handle);
    if (joint.error() > error) unsettle(joint);
    for (Body* body : joint.bodies) {
        if (!body->dozing || body->stepped) wake(*body);
    }
}

void World::couple(Joint& joint, const Coupling& coupling) {
    joint.coupling = coupling;
    if (!coupling.geared[0]) return;
    auto sides = joint.read_coupled(bodies[0]);
    joint.coupling->constant = sides[0].value + coupling.ratio * sides[1].value;
    for (const Linkage* geared : coupling.geared) {
        if (std::ranges::count(joint.bodies, geared->first)) continue;
        joint.bodies.push_back(geared->first);
        geared->first->joints.push_back(&joint);
    }
}

void World::remove_joint(int id) {
    Joint& joint = joints[id];
    for (Body* body : joint.bodies) {
        wake(*body);
        std::erase(body->joints, &joint);
    }
    pairs_stale_ |= !joint.collide;
    joint.destroy_core();
    joints.remove(id);
}

}  // namespace shim
