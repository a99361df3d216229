// An assembly is a set of awake dynamic bodies that joints hold together.
#pragma once

#include <numeric>

#include "world/basic_world.h"

namespace physplug {

template <class Space>
template <class Visit>
void BasicWorld<Space>::for_each_body_of(const Joint& joint, Visit visit) const {
    const auto offer = [&](int body) {
        if (bodies_[body].kind == BodyKind::dynamic && graph_.is_awake(body)) visit(body);
    };
    offer(joint.body_a);
    offer(joint.body_b);
    for (int k = 0; k < 2 && joint.kind == Space::gear; ++k) {
        offer(joints_[joint.geared[k]].body_a);
        offer(joints_[joint.geared[k]].body_b);
    }
}

// They depend on the joints alone, and not on the order in which those woke, so snapshots need not hold them.
template <class Space>
void BasicWorld<Space>::find_assemblies() {
    if (std::exchange(assemblies_revision_, graph_.joint_revision()) == graph_.joint_revision()) return;
    for (int body : jointed_) assembly_by_body_[body] = none;
    assembly_by_body_.resize(bodies_.size(), none);
    jointed_.clear();
    assemblies_.clear();
    jointed_bodies_ = 0;
    std::vector<int> joints = graph_.joints.awake(), parents;
    std::erase_if(joints, [&](int id) { return !graph_.joints[id].binds; });
    std::ranges::sort(joints);

    // A union-find over the bodies' places in `jointed_`.
    const auto root_of = [&](int body) {
        if (assembly_by_body_[body] == none) {
            parents.push_back(assembly_by_body_[body] = int(jointed_.size()));
            jointed_.push_back(body);
        }
        int i = assembly_by_body_[body];
        while (parents[i] != i) i = parents[i] = parents[parents[i]];
        return i;
    };
    for (int id : joints) {
        int first = none;
        for_each_body_of(joints_[id], [&](int body) {
            const int root = root_of(body);
            if (first == none) first = root;
            parents[std::max(first, root)] = std::min(first, root);
            first = std::min(first, root);
        });
    }
    for (std::size_t i = 0; i < jointed_.size(); ++i) {
        int& index = assembly_by_body_[jointed_[i]];
        if (parents[i] == int(i)) {
            index = int(assemblies_.size());
            assemblies_.emplace_back();
        } else {
            index = assembly_by_body_[jointed_[parents[i]]];
        }
        assemblies_[index].island.bodies.push_back(jointed_[i]);
    }
    for (int id : joints) {
        int index = none;
        for_each_body_of(joints_[id], [&](int body) { index = assembly_by_body_[body]; });
        if (index == none) continue;
        assemblies_[index].island.joints.push_back(id);
        assemblies_[index].has_servos |= joints_[id].has_servo;
    }
    for (Assembly& assembly : assemblies_) {
        assembly.fits = fits_direct_solver(assembly.island);
        // One long rope is no crowd.
        if (assembly.fits)
            jointed_bodies_ += std::min(int(assembly.island.bodies.size()), max_direct_bodies / 4);
        if (!assembly.fits && !assembly.has_servos) assembly.island.joints.clear();
    }
}

// Lists an island's bodies by id, each with its place in the island, and the pairs of places that are
// coupled.
template <class Space>
void BasicWorld<Space>::list_links(const Island& island, std::vector<std::pair<int, int>>& places,
                                   std::vector<Elimination::Link>& links) const {
    places.clear();
    links.clear();
    for (int body : island.bodies) places.emplace_back(body, int(places.size()));
    std::ranges::sort(places);
    int ends[6], count = 0;
    const auto add = [&](int body) {
        const auto found = std::ranges::lower_bound(places, std::pair(body, 0));
        if (found == places.end() || found->first != body) return;
        for (int other : std::span(ends, count)) links.emplace_back(other, found->second);
        ends[count++] = found->second;
    };
    for (int id : island.joints) {
        count = 0;
        for_each_body_of(joints_[id], add);
    }
    for (int id : island.contacts) {
        count = 0;
        add(contacts_[id].body_a);
        add(contacts_[id].body_b);
    }
}

template <class Space>
bool BasicWorld<Space>::fits_direct_solver(const Island& island) const {
    const int count = int(island.bodies.size()),
              most_updates = std::max(max_updates_per_body * count, least_max_updates);
    if (count > max_direct_bodies) return false;
    if (count * count * count < 6 * most_updates - 3 * count * count)
        return true;  // even if all were coupled
    thread_local std::vector<std::pair<int, int>> places;
    thread_local std::vector<Elimination::Link> links;
    thread_local Elimination elimination;
    list_links(island, places, links);
    return elimination.analyse(count, links, most_updates);
}

}  // namespace physplug
