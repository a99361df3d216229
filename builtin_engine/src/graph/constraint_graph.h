// Which bodies and constraints are awake.
//
// An island is a set of bodies joined by binding constraints, not counting paths through static bodies.
// It sleeps and wakes as a whole. Islands are traced when one may change state and are not stored, so
// contacts that come and go in a busy pile cost no merging or splitting.
#pragma once

#include <functional>

#include "graph/constraint_set.h"
#include "world/records.h"

namespace physplug {

class ConstraintGraph {
public:
    explicit ConstraintGraph(int first_serial_joint_kind)
        : contacts(true, contact_kind_count), joints(false, first_serial_joint_kind) {}

    using JointTest = std::function<bool(int joint)>;

    ConstraintSet contacts, joints;
    // The contacts that have become both awake and binding, until the world clears this. Some may be gone
    // again.
    std::vector<int> activated_contacts;

    // A body starts static, and is made so again before its id is reused.
    void add_body(int body);
    // The body is left asleep. Nothing may bind it meanwhile.
    void set_static(int body, bool is_static);

    void connect(ConstraintSet& set, int id, int body_a, int body_b, int kind);
    // A constraint that begins to bind an awake body wakes the other.
    void set_binding(ConstraintSet& set, int id, bool binds);
    void set_direct(ConstraintSet& set, int id, bool is_direct);
    void remove_joint(int id);

    void wake(int body) {
        nodes_[body].rest_time = 0;
        if (!is_awake(body) && !nodes_[body].is_static) wake_island(body);
    }
    // Both return the bodies that they put to sleep. A busy joint keeps its island awake.
    const std::vector<int>& sleep_island(int body);
    const std::vector<int>& sleep_rested_islands(float rest_time, const JointTest& is_busy);

    // How long a body has been nearly still. The world keeps it up to date.
    float& rest_time(int body) { return nodes_[body].rest_time; }
    bool is_awake(int body) const { return nodes_[body].awake_index != none; }
    const std::vector<int>& awake_bodies() const { return awake_; }
    // The same bodies in the solver's order, on which no result depends.
    const std::vector<int>& bodies_by_slot() const { return by_slot_; }
    // `none` unless it is awake.
    int slot_of(int body) const { return nodes_[body].slot; }
    // How many slots apart the bodies of a sample of the awake constraints are, on average.
    int usual_span() const;
    void set_slots(std::vector<int> bodies_by_slot);
    // A gear, which is always in the overflow, moves more bodies than the two that the graph knows of.
    bool may_hold_gears() const {
        for (const ConstraintSet::Group& group : joints.groups()) {
            if (group.colour != ConstraintSet::overflow) break;
            if (!group.ids.empty()) return true;
        }
        return false;
    }
    // Grows whenever the awake bodies or the groups of constraints change.
    std::uint64_t revision() const { return revision_ + contacts.revision() + joints.revision(); }
    // Grows whenever the joints that are both awake and binding change.
    std::uint64_t joint_revision() const { return joint_revision_; }
    void validate() const;
    void transfer(Archive& archive) {
        archive(contacts, joints, activated_contacts, nodes_, awake_, by_slot_);
        ++revision_;
        ++joint_revision_;
    }

private:
    enum class Mark : std::int16_t { unseen, traced, restless };
    struct Node {
        int awake_index = none, slot = none;
        float rest_time = 0;
        std::int16_t is_static = true;
        Mark mark = Mark::unseen;
    };

    void update(ConstraintSet& set, int id, bool binds);
    void update_constraints_on(int body);
    void set_awake(int body, bool awake);
    void wake_island(int body);
    bool trace_island(int body, float rest_time, const JointTest& is_busy);
    const std::vector<int>& sleep_traced();

    std::vector<Node> nodes_;
    std::vector<int> awake_, by_slot_;
    std::vector<int> traced_;
    std::uint64_t revision_ = 0, joint_revision_ = 0;
};

}  // namespace physplug
