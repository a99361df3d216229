#pragma once

#include <unordered_map>
#include <unordered_set>

#include "rigid.hpp"
#include "singles.hpp"

namespace shim {

struct Joint;
struct Shape;

struct Body : Rigid {
    int id = 0;
    px::Handle actor = nullptr;  // SAPIEN's component owns it. Null while the body is out of the scene.
    bool is_link = false;
    // A link cannot be moved alone. Once it is set, `now` is the truth until its articulation has followed.
    bool held = false;
    bool refilter = false;
    Vec3 joint_force;      // In this sub-step.
    Vec3 contact_impulse;  // In the last step in which a contact pressed on it.
    bool pressed = false;
    uint64_t teleported_at = 0, pressed_in = 0;
    bool lost = false;  // Its state ran out of range.
    std::unordered_set<Shape*> shapes;
    std::unordered_set<Joint*> joints;
    std::unordered_map<const Body*, int> excluded;  // With the number of joints that keep it from each.

    // Whether PhysX moves it.
    bool is_live() const { return actor && is_dynamic(); }
    bool is_asleep() const {
        if (is_link) return px::link::articulation_is_sleeping(px::link::articulation(actor));
        return px::actor::is_sleeping(actor);
    }

    // The velocity of one of its points, as forces alone would have it after this sub-step.
    Vec3 predicted_at(Vec3 point) const { return now.velocity_at(point) + next.velocity - now.velocity; }

    Motion read() const {
        Pose origin = wide(px::actor::pose(actor));
        return {{origin * center, origin.rotation},
                wide(px::actor::velocity(actor)),
                wide(px::actor::spin(actor))};
    }
    // Brings `now` up to date. A link's kick reaches PhysX only in the next sub-step.
    void refresh() {
        if (!is_live() || held || lost) return;
        now = read();
        if (!is_link) return;
        now.velocity += kick.velocity;
        now.spin += kick.spin;
    }
};

}  // namespace shim
