// Changes to bodies and joints between steps.
#include "world/world.hpp"

namespace shim {

// PhysX may not be read while it calls the hook.
Body& Scene::body(int id) const {
    Body& found = bodies[id];
    if (!is_stepping()) found.refresh();
    return found;
}

void Scene::add_body(int id, const BodySettings& settings, const Motion& at_origin) {
    Body& body = bodies.add(id);
    body.id = id;
    body.now = at_origin;
    update_body(body, settings);
}

void Scene::update_body(Body& body, const BodySettings& settings) {
    Pose origin = body.origin();
    static_cast<BodySettings&>(body) = settings;
    body.now.pose.position = origin * body.center;
    if (body.kind == Kind::fixed) body.now.velocity = body.now.spin = {};
    body.next = body.now;
    body.inverse_inertia = {};
    // In 2D the other two moments are infinite.
    if (body.turns() && planar) body.inverse_inertia[2].z = 1 / body.inertia[2].z;
    if (body.turns() && !planar) body.inverse_inertia = inverse(body.inertia);
    set_flags(body);
}

void Scene::set_flags(const Body& body) const {
    if (!body.actor || body.kind == Kind::fixed) return;
    px::actor::set_flag(body.actor, px::speculative_contacts, settings_.continuous);
    if (body.is_live() && !body.is_link)
        px::actor::set_flag(body.actor, px::gyroscopic_forces, !planar && body.turns());
}

void Scene::place(Body& body, px::Handle actor, bool is_link) {
    moving_.reset();
    body.actor = actor;
    body.is_link = body.held = is_link;
    set_flags(body);
    Motion kick = body.kick;
    set_velocity(body, body.now.velocity, body.now.spin);
    body.kick = kick;
    // In the order of their ids, which PhysX's results depend on.
    std::vector<Shape*> its(body.shapes.begin(), body.shapes.end());
    std::ranges::sort(its, {}, &Shape::id);
    for (Shape* shape : its) attach(*shape);
}

void Scene::lift(Body& body) {
    moving_.reset();
    for (Joint* joint : body.joints) {
        if (joint->coupling) joint->dismantle();
    }
    std::vector<Shape*> its(body.shapes.begin(), body.shapes.end());
    std::ranges::sort(its, std::greater{}, &Shape::id);
    for (Shape* shape : its) detach(*shape);
    body.actor = nullptr;
    body.is_link = body.held = false;
}

// The driver moves the actor, through SAPIEN.
void Scene::set_pose(Body& body, const Pose& origin) {
    body.now.pose = {origin * body.center, origin.rotation};
    body.next = body.now;
    body.held = body.is_link;
    body.teleported_at = clock_;
    for (Joint* joint : body.joints) {
        for (Body* end : {joint->first, joint->second}) {
            if (end != &body) end->refresh();
        }
        joint->follow_angles(false);
    }
}

void Scene::set_velocity(Body& body, Vec3 velocity, Vec3 spin) {
    body.now.velocity = velocity;
    body.now.spin = spin;
    body.next = body.now;
    body.kick = {};
    body.held = body.is_link;
    if (!body.is_live() || body.is_link) return;
    px::actor::set_velocity(body.actor, single(velocity), true);
    px::actor::set_spin(body.actor, single(spin), true);
}

void Scene::apply_impulse(Body& body, Vec3 impulse, Vec3 angular_impulse) {
    body.take_impulse(impulse, angular_impulse);
    if (!body.is_live() || body.is_link) return;
    px::actor::set_velocity(body.actor, single(body.now.velocity), true);
    px::actor::set_spin(body.actor, single(body.now.spin), true);
}

// Its articulation has followed as far as the joints allow. The rest of its velocity becomes an impulse,
// which they share out as any joint would.
void Scene::release(Body& link) {
    Motion found = link.read();
    link.kick.velocity = link.now.velocity - found.velocity;
    link.kick.spin = link.now.spin - found.spin;
    link.held = false;
}

void Scene::refilter(Body& body) {
    if (!std::exchange(body.refilter, true)) to_refilter_.push_back(body.id);
}

void Scene::exclude(const Joint& joint, int change) {
    if (joint.collide) return;
    for (auto [body, other] : {std::pair{joint.first, joint.second}, std::pair{joint.second, joint.first}}) {
        if (!(body->excluded[other] += change)) body->excluded.erase(other);
    }
    refilter(joint.second->is_dynamic() ? *joint.second : *joint.first);
}

void Scene::add_joint(int id, Body& first, Body& second, bool collide, std::array<double, 2> angles,
                      const Frames& frames, std::vector<Rule> rules) {
    Joint& joint = joints.add(id);
    static_cast<Frames&>(joint) = frames;
    joint.rules = std::move(rules);
    joint.first = &first;
    joint.second = &second;
    joint.bodies = {&first, &second};
    joint.collide = collide;
    joint.planar = planar;
    joint.angles = angles;
    joint.follow_angles(false);
    for (Body* body : joint.bodies) body->joints.insert(&joint);
    exclude(joint, 1);
}

void Scene::couple(Joint& joint, const Coupling& coupling) {
    joint.coupling = coupling;
    if (!coupling.geared[0]) return;
    for (const Linkage* geared : coupling.geared) {
        geared->first->refresh();
        if (geared->first->joints.insert(&joint).second) joint.bodies.push_back(geared->first);
    }
    auto sides = joint.read_coupled(bodies[0]);
    joint.coupling->constant = sides[0].value + coupling.ratio * sides[1].value;
}

void Scene::remove_joint(int id) {
    Joint& joint = joints[id];
    exclude(joint, -1);
    for (Body* body : joint.bodies) body->joints.erase(&joint);
    joints.remove(id);
}

}  // namespace shim
