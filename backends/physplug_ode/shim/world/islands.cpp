// Sleep. ODE disables bodies one by one, and a neighbour wakes each again; here an island sleeps as one.
#include "world/world.hpp"

namespace shim {
namespace {

constexpr double time_to_sleep = 0.5;
constexpr double resting_speed = 0.01;
constexpr double resting_spin = 2 * pi / 180;

template <class Visit>
void each_neighbour(const Body& body, Visit visit) {
    for (const Pair* pair : body.pairs) {
        if (pair->links()) visit(&pair->first_body() == &body ? pair->second_body() : pair->first_body());
    }
    for (const Joint* joint : body.joints) {
        if (!joint->is_enabled()) continue;
        for (Body* other : joint->bodies) {
            if (other != &body) visit(*other);
        }
    }
}

bool is_driven(const Body& body) {
    bool driven = std::ranges::any_of(
        body.joints, [](const Joint* joint) { return joint->is_driving() && joint->is_enabled(); });
    each_neighbour(body, [&](const Body& other) { driven |= !other.is_dynamic() && other.is_active(); });
    return driven;
}

}  // namespace

// The dynamic bodies that are linked to this one, less those of earlier calls with the same `visit`.
std::vector<Body*> World::island_of(Body& body, uint64_t visit) {
    std::vector<Body*> island;
    auto join = [&](Body& member) {
        if (!member.is_dynamic() || !member.enabled || member.asleep != body.asleep) return;
        if (std::exchange(member.visited_at, visit) != visit) island.push_back(&member);
    };
    join(body);
    for (size_t i = 0; i < island.size(); ++i) each_neighbour(*island[i], join);
    return island;
}

void World::wake(Body& body) {
    body.rest_time = 0;
    if (!body.asleep) return;
    for (Body* member : body.enabled ? island_of(body, ++clock_) : std::vector{&body}) {
        member->asleep = member->dozing = false;
        member->rest_time = 0;
        if (!pre_contact_) continue;
        active_.push_back(member);
        predict(*member);
    }
}

void World::wake_neighbours(Body& body) {
    each_neighbour(body, [&](Body& other) { wake(other); });
}

void World::put_to_sleep(Body& body) {
    if (!body.is_dynamic()) return;
    body.asleep = true;
    body.slept_at = ++clock_;
    body.now.velocity = body.now.spin = body.force = body.torque = {};
    body.next = body.now;
    body.kick = {};
    if (in_range(body.now)) body.write(body.now);
}

void World::let_islands_sleep(double dt) {
    if (!settings_.sleep) return;
    for (Body* body : active_) {
        bool rests = body->can_sleep && length(body->now.velocity) < resting_speed &&
                     length(body->now.spin) < resting_spin && !is_driven(*body);
        body->rest_time = rests ? body->rest_time + dt : 0;
    }
    auto is_tired = [](const Body* body) { return body->rest_time >= time_to_sleep; };
    uint64_t visit = ++clock_;
    for (Body* body : active_) {
        if (body->asleep || !is_tired(body)) continue;
        std::vector<Body*> island = island_of(*body, visit);
        if (!std::ranges::all_of(island, is_tired)) continue;
        for (Body* member : island) put_to_sleep(*member);
    }
}

}  // namespace shim
