// Which islands the direct solver takes.
//
// The soft solver's constraints are springs, as stiff as their own two bodies are heavy. A constraint's
// strain is how far such a spring would give under its load, as a share of the bodies' size. An island is
// solved directly if it has a joint, a strained contact, a blow that must pass along a row, a flailing
// stick or an imminent contact, and if it is small enough. In one that is not, the assemblies alone are,
// coupled to the soft solver.
//
// Only counts and the world's state decide, never time, so the choice is the same on every machine.
#pragma once

#include "world/basic_world.h"

namespace physplug {

inline constexpr float mild_strain = 0.01f, severe_strain = 0.04f;
// A column of n bodies buckles when the strain at its foot times n^2 passes about 2, and sways well before.
inline constexpr float mild_buckling = 0.4f, severe_buckling = 1.5f, tallest_column = 100;
inline constexpr float severe_joint_strain = 0.08f, bearable_strain = 0.1f;
// A joint that a pile strains is closed after each step, which is cheaper, so that counts for less than
// weight.
inline constexpr float lasting_load_share = 0.4f;
// Bodies this unlike in mass get the direct solver before any load shows.
inline constexpr float wide_mass_ratio = 50;
// A load counts only if it lasts: the bodies pass each other by less than this share of their size in a step.
inline constexpr float lasting_travel = 0.02f;
// Older contacts are examined only every so many steps.
inline constexpr int contacts_per_scan = 64, max_scan_interval = 16;

// How far a soft constraint gives under a unit of acceleration.
template <class Space>
float BasicWorld<Space>::soft_compliance() const {
    const float period = usual_dt_ / float(settings_.substeps) / (two_pi * soft_cycles);
    return period * period;
}

template <class Space>
auto BasicWorld<Space>::need_of_contact(int id) const -> Need {
    const Contact& contact = contacts_[id];
    const Body &a = bodies_[contact.body_a], &b = bodies_[contact.body_b];
    const float lighter = std::max(a.inverse_mass, b.inverse_mass),
                other = std::min(a.inverse_mass, b.inverse_mass);
    const float heavier = other > 0 ? other : lighter, ease = a.inverse_mass + b.inverse_mass;
    float force = 0;
    for (float part : contact.normal_force) force += part;
    const Vec passing = b.velocity - a.velocity;
    const float lasting = lasting_travel * pair_size(a, b) / usual_dt_;
    const float weight = length(settings_.gravity) / heavier;
    const float load = std::max(dot(passing, passing) < lasting * lasting ? force : 0, weight);
    const float width = 2 * std::min(a.inverse_mass > 0 ? a.thickness : infinity,
                                     b.inverse_mass > 0 ? b.thickness : infinity);
    // What is direct already stays so down to half the strain.
    const float strain = load * ease * soft_compliance() * (graph_.contacts[id].is_direct ? 2 : 1) /
                         std::max(width, 0.02f * pair_size(a, b));
    const float column = contact.count > 1 && weight > 0 ? std::min(load / weight, tallest_column) : 0,
                buckling = strain * column * column;
    if (strain > severe_strain || buckling > severe_buckling) return Need::severe;
    // The soft solver's normals stand still through a step, and a turning wall's do not.
    const auto turns = [](const Body& body) { return body.kind == BodyKind::movable && body.spin != Spin{}; };
    return turns(a) || turns(b) || strain > mild_strain || buckling > mild_buckling ||
                   lighter > wide_mass_ratio * heavier
               ? Need::mild
               : Need::none;
}

// Whether an elastic blow between two dynamic bodies may have to pass on to a third.
template <class Space>
bool BasicWorld<Space>::passes_blow(int id) const {
    const Contact& contact = contacts_[id];
    if (!(contact.restitution > 0)) return false;
    const Body &a = bodies_[contact.body_a], &b = bodies_[contact.body_b];
    if (a.inverse_mass == 0 || b.inverse_mass == 0 ||
        !(length(b.velocity - a.velocity) > settings_.restitution_threshold))
        return false;
    if (graph_.contacts.degree(contact.body_a) + graph_.contacts.degree(contact.body_b) < 3) return false;
    return self().describe(contact, a, b).approach_speed > settings_.restitution_threshold;
}

// Whether such a blow is on a body, outside a crowd.
template <class Space>
bool BasicWorld<Space>::is_struck(int body) {
    if (is_crowded(body) || !(graph_.contacts.constrains(body) || !direct_contacts_.empty())) return false;
    // One body of such a pair has half the threshold's speed.
    const float least = 0.5f * settings_.restitution_threshold;
    if (const Vec v = bodies_[body].velocity; !(dot(v, v) > least * least) || bodies_[body].flags.is_direct)
        return false;
    bool struck = false;
    graph_.contacts.any_on(body, [&](int id, int other) {
        if (!graph_.contacts[id].binds) return false;
        if (is_crowded(other) && bodies_[body].kind == BodyKind::dynamic) {
            crowded_in_[body] = epoch();
            return true;
        }
        return struck = passes_blow(id) && !is_among_many_joints(contacts_[id]);
    });
    return struck;
}

template <class Space>
bool BasicWorld<Space>::is_strained(const Island& assembly) const {
    float mass = 0, strain = 0;
    for (int id : assembly.bodies) mass += reciprocal(bodies_[id].inverse_mass);
    const float weight = mass * length(settings_.gravity);
    for (int id : assembly.joints) {
        const Joint& j = joints_[id];
        const Body &a = bodies_[j.body_a], &b = bodies_[j.body_b];
        const bool lasts = length(b.velocity) * usual_dt_ < lasting_travel * pair_size(a, b);
        strain = std::max(strain, std::max(weight, lasts ? lasting_load_share * length(j.load.force) : 0) *
                                      (a.inverse_mass + b.inverse_mass) / pair_size(a, b));
    }
    return strain * soft_compliance() * (graph_.joints[assembly.joints[0]].is_direct ? 1.5f : 1) >
           severe_joint_strain;
}

// Adds the island of a body, unless it is too large, or has more than `most_others` bodies that have no claim
// to the direct solver. A coupled one goes only through joints and urgent contacts.
template <class Space>
bool BasicWorld<Space>::trace_island(int seed, int most_others, bool is_coupled) {
    if (bodies_[seed].flags.is_direct) return true;

    // Or each contact of a paddle in a crowd would trace all the others.
    const std::uint64_t failed_in_this_step = ~std::uint64_t(step_count_);
    if (is_coupled ? traced_in_[seed] == failed_in_this_step : is_crowded(seed)) return false;
    Island& island = grown_to(islands_, island_count_);
    island.clear();
    island.is_coupled = is_coupled;
    bool fits = true;
    int others = 0;
    const auto reach = [&](int body) {
        if (std::exchange(traced_in_[body], trace_count_) == trace_count_) return;
        const int index = assembly_of(body);
        fits &= !bodies_[body].flags.is_direct && (index == none || assemblies_[index].fits) &&
                (is_coupled || !is_crowded(body));
        if (body != seed)
            others += index == none ? 1
                      : jointed_bodies_ > settings_.direct_joints
                          ? int(assemblies_[index].island.bodies.size())
                          : 0;
        if (!fits || index == none) return island.bodies.push_back(body);
        const Island& assembly = assemblies_[index].island;
        for (int member : assembly.bodies) traced_in_[member] = trace_count_;
        island.bodies.insert(island.bodies.end(), assembly.bodies.begin(), assembly.bodies.end());
        island.joints.insert(island.joints.end(), assembly.joints.begin(), assembly.joints.end());
    };
    ++trace_count_;
    reach(seed);
    int binding = 0;
    for (std::size_t i = 0; fits && i < island.bodies.size(); ++i) {
        const int body = island.bodies[i];
        graph_.contacts.for_each_on(body, [&](int id, int other) {
            const bool binds = graph_.contacts[id].binds;
            if (bodies_[other].kind != BodyKind::dynamic) {
                // Even one that is not near yet costs little, as it couples no two bodies.
                if (binds || is_latent(contacts_[id])) island.contacts.push_back(id);
            } else if (is_coupled ? is_imminent(id, true) : binds || is_imminent(id, false)) {
                reach(other);
                if (body < other) island.contacts.push_back(id);
            }
            binding += binds && !is_coupled && (body < other || bodies_[other].kind != BodyKind::dynamic);
        });
        fits &= others <= most_others && binding <= max_direct_contacts &&
                island.bodies.size() <= max_direct_bodies;
    }
    // A small robot is worth it however it touches itself.
    const bool is_robot = assembly_of(seed) != none && assemblies_[assembly_of(seed)].has_servos &&
                          island.bodies.size() <= max_bystanders;
    if (!fits || !(is_robot || fits_direct_solver(island))) {
        for (int body : island.bodies) {
            crowded_in_[body] = epoch();
            if (is_coupled && body != seed) traced_in_[body] = failed_in_this_step;
        }
        return false;
    }
    for (int body : island.bodies) bodies_[body].flags.is_direct = true;
    ++island_count_;
    return true;
}

// For joints that the soft solver cannot have, however many they are.
template <class Space>
void BasicWorld<Space>::take_joints_alone(const Island& assembly) {
    Island& island = grown_to(islands_, island_count_++) = assembly;
    island.is_coupled = true;
    for (int body : island.bodies) bodies_[body].flags.is_direct = true;
}

template <class Space>
void BasicWorld<Space>::drop_islands_from(int first) {
    for (; island_count_ > first; --island_count_) {
        for (int body : islands_[island_count_ - 1].bodies) bodies_[body].flags.is_direct = false;
    }
}

template <class Space>
void BasicWorld<Space>::choose_solvers() {
    const int interval =
        std::clamp(int(graph_.contacts.awake().size()) / contacts_per_scan, 2, max_scan_interval);
    const bool scans = ++step_count_ % interval == 0;

    traced_in_.resize(bodies_.size());
    const auto dynamic_end = [&](int id) {
        const auto [a, b] = graph_.contacts[id].body;
        return bodies_[b].kind == BodyKind::dynamic ? b : a;
    };

    // First what cannot wait, and joints.
    mild_seeds_.clear();
    const auto examine = [&](int id) {
        if (!graph_.contacts.is_active(id)) return;
        if (const auto [a, b] = graph_.contacts[id].body; is_crowded(a) || is_crowded(b)) return;
        const int seed = dynamic_end(id);
        if (bodies_[seed].flags.is_direct || is_among_many_joints(contacts_[id])) return;
        const Need need = need_of_contact(id);
        if (need == Need::severe) trace_island(seed, max_direct_bodies, false);
        if (need == Need::mild) mild_seeds_.push_back(seed);
    };
    if (scans) {
        for (int id : graph_.contacts.awake()) examine(id);
    } else {
        for (int id : graph_.activated_contacts) examine(id);
        for (int id : direct_contacts_) examine(id);
    }
    graph_.activated_contacts.clear();
    for (const auto& [id, is_urgent] : imminent_) {
        if (!is_urgent) {
            mild_seeds_.push_back(dynamic_end(id));
        } else if (!trace_island(dynamic_end(id), max_bystanders, false)) {
            trace_island(dynamic_end(id), max_bystanders, true);
        }
    }
    for (int body : flailing_) {
        if (assembly_of(body) == none &&
            graph_.contacts.any_on(body, [&](int id, int) { return graph_.contacts[id].binds; }))
            mild_seeds_.push_back(body);
    }
    const bool has_room = jointed_bodies_ <= settings_.direct_joints;
    for (const Assembly& assembly : assemblies_) {
        const int seed = assembly.island.bodies[0];
        if (assembly.has_servos) {
            if (!trace_island(seed, max_bystanders, false) && !trace_island(seed, max_bystanders, true))
                take_joints_alone(assembly.island);
            continue;
        }
        if (!assembly.fits || !(has_room || is_strained(assembly.island))) continue;
        if (trace_island(seed, has_room ? max_bystanders : max_bystanders / 8, false)) continue;
        // The soft solver holds a lone body well enough.
        if (assembly.island.bodies.size() > 1 || is_strained(assembly.island))
            trace_island(seed, max_bystanders, true);
    }

    // The rest have the direct solver only while all of them can.
    is_over_budget_ &= !scans;
    const int first_mild = island_count_;
    std::size_t bodies = 0;
    const auto offer = [&](int seed) {
        const int before = island_count_;
        trace_island(seed, max_bystanders, false);
        if (island_count_ > before) bodies += islands_[before].bodies.size();
        is_over_budget_ = bodies > direct_budget;
    };
    for (std::size_t i = 0; i < mild_seeds_.size() && !is_over_budget_; ++i) offer(mild_seeds_[i]);
    const std::vector<int>& awake = graph_.awake_bodies();
    for (std::size_t i = 0; elastic_shapes_ > 0 && i < awake.size() && !is_over_budget_; ++i) {
        if (is_struck(awake[i])) offer(awake[i]);
    }
    if (is_over_budget_) drop_islands_from(first_mild);
    hand_over(graph_.contacts, &Island::contacts, direct_contacts_);
    hand_over(graph_.joints, &Island::joints, direct_joints_);
    if constexpr (dimensions == 3) {
        for (int id : flailing_) {
            if (!bodies_[id].flags.is_direct &&
                (graph_.contacts.constrains(id) || graph_.joints.constrains(id)))
                World::steady(bodies_[id]);
        }
    }
}

// Where bodies are jammed, the direct solver finds vast forces that cancel. As the soft solver's first guess,
// they would cancel only roughly, and throw the bodies apart.
template <class Space>
void BasicWorld<Space>::forget_great_forces(auto& record) const {
    const Body &a = bodies_[record.body_a], &b = bodies_[record.body_b];
    float most = 0;
    record.for_each_force(record, [&](float force, float) { most = std::max(most, std::abs(force)); });
    if (most * (a.inverse_mass + b.inverse_mass) * soft_compliance() > bearable_strain * pair_size(a, b))
        record.for_each_force(record, [](float& force, float) { force = 0; });
}

// Takes the islands' constraints from the soft solver, and gives it back those of the last step that are not
// among them.
template <class Space>
void BasicWorld<Space>::hand_over(ConstraintSet& set, std::vector<int> Island::* ids,
                                  std::vector<int>& held) {
    if (held.empty() && island_count_ == 0) return;
    std::vector<int>& wanted = mild_seeds_;
    wanted.clear();
    for (const Island& island : std::span(islands_).first(island_count_))
        wanted.insert(wanted.end(), (island.*ids).begin(), (island.*ids).end());
    if (wanted.size() == held.size() &&
        std::ranges::all_of(wanted, [&](int id) { return set[id].is_direct; }))
        return;
    std::ranges::sort(wanted);
    const auto give = [&](int id, bool is_direct) {
        if (set[id].is_direct == is_direct) return;
        graph_.set_direct(set, id, is_direct);
        if (&set == &graph_.joints) Space::JointCoordinates::forget_unlike_forces(joints_[id]);
        if (is_direct) return;
        &set == &graph_.joints ? forget_great_forces(joints_[id]) : forget_great_forces(contacts_[id]);
    };
    for (int id : wanted) give(id, true);
    for (int id : held) {
        if (!std::ranges::binary_search(wanted, id)) give(id, false);
    }
    held.swap(wanted);
}

}  // namespace physplug
