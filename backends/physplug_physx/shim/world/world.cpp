#include "world/world.hpp"

namespace shim {
namespace {

// The share of a rule's error that is taken back in a sub-step. It is PhysX's own for contacts.
constexpr double erp = 0.8;

bool in_range(const Motion& motion) {
    return length(motion.pose.position) < largest && length(motion.velocity) < largest &&
           length(motion.spin) < largest && std::isfinite(motion.pose.rotation.w);
}

}  // namespace

px::Handle scene_like(px::Handle theirs, px::FilterShader shader, bool temporal) {
    px::Handle physics = px::scene::physics(theirs);
    px::SceneSettings settings;
    settings.scale = px::physics::scale(physics);
    settings.dispatcher = px::scene::dispatcher(theirs);
    settings.filter = shader;
    if (temporal) settings.solver = px::SceneSettings::temporal_solver;
    settings.flags |= px::SceneSettings::friction_in_every_pass;
    // A fast pair is solved across its gap. There it must have friction too, and close the gap before it
    // bounces.
    settings.friction_distance = single(largest);
    settings.bounce_distance = 0;
    px::Handle scene = px::physics::create_scene(physics, settings);
    if (!scene) throw std::bad_alloc();
    return scene;
}

void Scene::enter(px::Handle scene) {
    leave();
    scene_ = scene;
    solver.physics = px::scene::physics(scene);
    px::scene::set_listener(scene, this);
    px::scene::set_modifier(scene, this);
    configure(settings_);
}

void Scene::clear() {
    if (!scene_) return;
    joints.each([](Joint& joint) { joint.dismantle(); });
    std::vector<int> ids;
    shapes.each([&](const Shape& shape) { ids.push_back(shape.id); });
    for (int id : ids) remove_shape(id);
    leave();
}

// A user may hold on to SAPIEN's scene, and step it.
void Scene::leave() {
    if (!scene_) return;
    px::scene::set_listener(scene_, nullptr);
    px::scene::set_modifier(scene_, nullptr);
    scene_ = nullptr;
}

void Scene::configure(const WorldSettings& settings) {
    settings_ = settings;
    px::scene::set_gravity(scene_, single(settings.gravity));
    px::scene::set_bounce_threshold(scene_, single(std::max(settings.restitution_threshold, 1e-6), largest));
    bodies.each([&](const Body& body) { set_flags(body); });
}

void Scene::begin_step() {
    step_start_ = ++clock_;
    if (!moving_) {
        moving_.emplace();
        bodies.each([&](Body& body) {
            if (body.actor && body.kind != Kind::fixed) moving_->push_back(&body);
        });
    }
    for (int id : std::exchange(to_refilter_, {})) {
        if (!bodies.has(id)) continue;
        Body& body = bodies[id];
        if (std::exchange(body.refilter, false) && body.actor) px::scene::filter_again(scene_, body.actor);
    }
    for (Body* body : *moving_) body->refresh();
    all_joints_.clear();
    joints.each([&](Joint& joint) {
        all_joints_.push_back(&joint);
        joint.mean_load = {};
    });
    answers_.clear();
    std::erase_if(pairs, [](const auto& entry) { return !entry.second.near || entry.second.is_stale(); });
    for (auto& [key, pair] : pairs) pair.touched = false;
    sorted_pairs_.clear();
}

void Scene::push(Body& body, double h) const {
    if (!body.is_dynamic()) {
        if (body.now.velocity == Vec3{} && body.now.spin == Vec3{}) return;
        body.next.pose = {body.now.pose.position + h * body.now.velocity,
                          rotation_by(h * body.now.spin) * body.now.pose.rotation};
        if (in_range(body.next)) px::actor::set_target(body.actor, single(body.origin_of(body.next.pose)));
        return;
    }
    Vec3 force = body.force, torque = body.torque;
    if (body.gravity_scale != 0) force += ((body.gravity_scale - 1) * body.mass) * settings_.gravity;
    body.next.velocity += h * (body.gravity_scale * settings_.gravity + body.inverse_mass() * body.force);
    if (body.is_link) {
        Quaternion q = body.now.pose.rotation;
        force += (body.mass / h) * body.kick.velocity;
        torque += (1 / h) * (q * (body.inertia * (inverse(q) * body.kick.spin)));
    }
    // Any force would wake it.
    if ((force == Vec3{} && torque == Vec3{}) || body.is_asleep()) return;
    px::actor::add_force(body.actor, single(force), px::as_force, false);
    px::actor::add_torque(body.actor, single(torque), px::as_force, false);
}

void Scene::simulate(double step_time) const {
    px::scene::simulate(scene_, single(step_time), nullptr, nullptr, 0, true);
    px::scene::finish(scene_, true, nullptr);
}

bool Scene::substep(double h, double share, const PreContact& hook, const std::function<void()>& simulate) {
    if (lost_) return false;
    ++clock_;
    step_time_ = h;
    for (Body* body : *moving_) {
        body->next = body->now;
        body->joint_force = {};
        push(*body, h);
    }
    for (Joint* joint : all_joints_) joint->aim(solver, bodies[0], {h, share, erp});

    seen_.clear();
    hook_ = &hook;
    try {
        simulate();
    } catch (...) {
        hook_ = nullptr;
        throw;
    }
    hook_ = nullptr;

    for (Body* body : *moving_) {
        if (body->is_dynamic()) body->next = body->read();
        body->lost = !in_range(body->next);
        if (body->lost) body->next = {{infinity * Vec3{1, 1, 1}, {}}, infinity * Vec3{1, 1, 1}, {}};
        lost_ |= body->lost;
    }
    for (Pair* pair : seen_) judge(*pair);
    for (Joint* joint : all_joints_) joint->read_load(solver, h);
    for (Body* body : *moving_) {
        balance(*body);
        body->now = body->next;
        body->turn = h * body->now.spin;
        body->kick = {};
    }
    sorted_pairs_.clear();
    if (lost_) return false;
    for (Joint* joint : all_joints_) {
        if (joint->first->actor && joint->second->actor) joint->follow_angles(true);
        joint->average_load(share);
    }
    return true;
}

void Scene::end_step() {
    for (Body* body : *moving_) body->force = body->torque = body->turn = {};
}

}  // namespace shim
