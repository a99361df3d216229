#include "world/world.hpp"

namespace shim {
namespace {

constexpr double default_substep_rate = 240;
constexpr double max_default_substeps = 240;
// ODE divides by the step's length.
constexpr double shortest_step = 1e-10;
// A joint is settled once its error is below this, in metres or radians.
constexpr double settled = 2e-4;

// Euler's equations turn the angular momentum within the body's frame. ODE solves them backwards in time,
// which drains a tumbling body. Turning it by the mean spin of the sub-step keeps its size and the energy.
Vec3 gyroscopic_torque(const Body& body, double h) {
    Quaternion rotation = body.now.pose.rotation;
    Vec3 before = body.inertia * (inverse(rotation) * body.now.spin), after = before;
    // The iteration converges only for small turns.
    double parts = std::clamp(std::ceil(4 * h * length(body.now.spin)), 1.0, 64.0);
    for (int part = 0; part < parts; ++part) {
        Vec3 start = after;
        for (int i = 0; i < 5; ++i) {
            // The rotation whose Cayley vector this is solves the midpoint rule.
            Vec3 half_turn = (-h / parts / 4) * (body.inverse_inertia * (start + after));
            double w = 1 / std::sqrt(1 + dot(half_turn, half_turn));
            after = Quaternion{w * half_turn, w} * start;
        }
    }
    auto energy = [&](Vec3 momentum) { return dot(momentum, body.inverse_inertia * momentum); };
    if (energy(after) > energy(before)) after = std::sqrt(energy(before) / energy(after)) * after;
    return rotation * ((1 / h) * (after - before));
}

}  // namespace

World::World(bool is_planar)
    : planar(is_planar),
      handle(ode::dWorldCreate()),
      threading_(ode::dThreadingAllocateSelfThreadedImplementation()),
      space_(ode::dSweepAndPruneSpaceCreate(nullptr, ode::sweep_along_xyz)),
      rows_(handle) {
    // By default even an empty world takes some 64 KB blocks.
    ode::Reservation reservation{.least_bytes = 1024};
    ode::dWorldSetStepMemoryReservationPolicy(handle, &reservation);
    // Worlds share one job queue by default, so one that failed in mid-step would spoil the rest.
    if (threading_) {
        ode::dWorldSetStepThreadingImplementation(
            handle, ode::dThreadingImplementationGetFunctions(threading_), threading_);
    }
}

World::~World() {
    // ODE checks in destructors, where throwing would abort, that no step is under way.
    if (stepper_failed_) return;
    rows_.destroy();
    ode::dSpaceDestroy(space_);
    if (threading_) ode::dWorldSetStepThreadingImplementation(handle, nullptr, nullptr);
    ode::dWorldDestroy(handle);
    if (threading_) ode::dThreadingFreeImplementation(threading_);
}

void World::configure(const WorldSettings& settings) {
    bool wakes = settings.gravity != settings_.gravity || !settings.sleep;
    settings_ = settings;
    ode::dWorldSetQuickStepNumIterations(handle, settings.iterations);

    if (wakes) bodies.each([&](Body& body) { wake(body); });
}

// The runtime names the actor whose state is not finite.
void World::check(const Motion& motion, Body& body) {
    if (in_range(motion)) return;
    body.now.pose.position = body.now.velocity = infinity * Vec3{1, 1, 1};
    throw BlowUp{};
}

void World::predict(Body& body) {
    double h = timing_.step_time;
    if (body.is_dynamic()) {
        if (body.linear_damping > 0)
            body.now.velocity = std::exp(-body.linear_damping * h) * body.now.velocity;
        if (body.angular_damping > 0) body.now.spin = std::exp(-body.angular_damping * h) * body.now.spin;
    }
    body.next = body.now;
    body.next.velocity += (h * body.inverse_mass()) * force_on(body);
    body.gyroscopic_torque = !planar && body.turns() ? gyroscopic_torque(body, h) : Vec3{};
    body.next.spin += body.spin_from(h * (body.torque + body.gyroscopic_torque));
    check(body.next, body);
    body.move = h * body.next.velocity;
    body.turn = h * body.next.spin;
    for (Piece* piece : body.pieces) cover(*piece);
}

void World::substep(bool is_last) {
    substep_start_ = ++clock_;
    for (Body* body : active_) predict(*body);
    prepare_pairs();

    std::vector<Body*> unfinished;
    for (Joint* joint : all_joints_) {
        if (!joint->settling) continue;
        if (!joint->is_enabled() || !std::ranges::any_of(joint->bodies, &Body::is_active)) continue;
        joint->settling = joint->error() < settled ? 0 : joint->settling - 1;
        if (joint->settling) unfinished.insert(unfinished.end(), joint->bodies.begin(), joint->bodies.end());
    }

    solve(active_, Goal::motion);

    for (Pair* pair : live_) {
        if (!needs_velocity_solve(*pair, is_last)) continue;
        unfinished.insert(unfinished.end(), {&pair->first_body(), &pair->second_body()});
    }
    solve(unfinished, Goal::velocity);
    for (Pair* pair : live_) track_residue(*pair);

    for (Body* body : active_) {
        for (Piece* piece : body->pieces) cover(*piece);
    }
    refresh_pairs();
    if (settings_.continuous) stop_at_walls();
    for (Body* body : active_) {
        body->now = body->next;
        body->kick = {};
        body->moved_at = ++clock_;
    }
    for (Joint* joint : all_joints_) {
        joint->follow_angles(true);
        joint->average_load(timing_.share);
    }
    for (Body* body : active_) body->move = body->turn = body->lead = {};
    record_touches();
}

void World::step(double dt, const PreContact& pre_contact) {
    if (lost_) return;
    ode::enter_thread();
    double count = settings_.substeps
                       ? settings_.substeps
                       : std::clamp(std::ceil(dt * default_substep_rate - 1e-6), 1.0, max_default_substeps);
    double h = std::max(dt / count, shortest_step);
    // Past a rate, a short step would turn a small error into a great speed.
    timing_ = {h, 1 / count, std::min(0.2, 100 * h)};
    rows_.step_time = h;
    step_start_ = ++clock_;
    for (Pair& pair : pairs) pair.touched = false;
    all_joints_.clear();
    joints.each([&](Joint& joint) {
        all_joints_.push_back(&joint);
        joint.mean_load = {};
    });

    auto finish = [&] {
        pre_contact_ = nullptr;
        active_.clear();
    };
    try {
        for (Body* body : restless_bodies()) {
            if (!in_range(body->now)) continue;
            if (body->unmeasured) measure_pieces(*body);
            if (body->exposed) adopt_changes(*body);
        }
        for (Body* body : restless_bodies()) {
            if (body->enabled) check(body->now, *body);
            if (body->is_active()) active_.push_back(body);
        }
        pre_contact_ = &pre_contact;
        for (int i = 1; i <= count; ++i) substep(i == count);
    } catch (const BlowUp&) {
        lost_ = true;
        return finish();
    } catch (...) {
        lost_ = stepper_failed_ = true;
        finish();
        throw;
    }
    let_islands_sleep(dt);
    for (Body* body : active_) body->write(body->now);
    finish();
    for (Body* body : restless_bodies()) {
        body->force = body->torque = {};
        body->stepped = true;
    }
}

}  // namespace shim
