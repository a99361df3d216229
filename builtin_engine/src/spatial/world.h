// A 3D world: the geometry that BasicWorld leaves open.
#pragma once

#include "spatial/collision/core.h"
#include "spatial/collision/manifold.h"
#include "spatial/narrow_phase/pairing.h"
#include "spatial/records.h"
#include "world/basic_world.h"

namespace physplug::spatial {

struct Piece {
    int body, shape, next;
    Convex convex;

    bool has_geometry_of(const Piece& other) const { return convex == other.convex; }
    void transfer(Archive& archive) { archive(body, shape, next, convex); }
};

using Inertia = std::array<std::array<double, 3>, 3>;
using Touch = BasicTouch<Vec>;
using Gap = BasicGap<Vec>;
class World;
struct Rigid;
struct JointCoordinates;
class Articulation;

struct Space {
    static constexpr int dimensions = 3, joint_kind_count = spatial::joint_kind_count;
    static constexpr JointKind slider = spatial::slider, pulley = spatial::pulley, gear = spatial::gear;
    using Spin = spatial::Vec;
    using Attitude = Quat;
    using Inertia = spatial::Inertia;
    using Outline = spatial::Convex;  // the world adds the skin and the inner radius
    using World = spatial::World;
    using Vec = spatial::Vec;
    using Point = spatial::Point;
    using Touch = spatial::Touch;
    using Rigid = spatial::Rigid;
    using JointCoordinates = spatial::JointCoordinates;
    using Pose = spatial::Pose;
    using Convex = spatial::Convex;
    using Piece = spatial::Piece;
    using Form = spatial::Form;
    using Pairing = spatial::Pairing;
    using Body = spatial::Body;
    using Contact = spatial::Contact;
    using Joint = spatial::Joint;
    using Velocity = spatial::Velocity;
    using Shift = spatial::Shift;
};

}  // namespace physplug::spatial

extern template class physplug::BasicWorld<physplug::spatial::Space>;

namespace physplug::spatial {

class World : public BasicWorld<Space> {
public:
    Quat attitude(int id) const { return body(id).rotation; }
    double joint_angle(int id) const;
    JointReading joint_turning(int id) const { return joint_coordinate(id); }

    // What a Sweep needs.
    static float swing(const Convex& convex, const Body& body, Vec turn);
    static Quat rotation_before(const Body& body, Vec turn);
    static void turn_back(Body& body, Vec turn);
    static Gap gap_between(const Convex& own, const Pose& own_pose, const Convex& other,
                           const Pose& other_pose, int part);
    template <class Visit>
    static void for_each_part(const Convex& convex, const Body& body, const Box& near, Visit visit) {
        if (convex.type != ShapeType::mesh) return visit(none);
        convex.mesh->tree.query(
            pose_of(body)(convex.local).undo(Pose{})(near).grown(convex.skin + 5e-7f * length(body.centre)),
            visit);
    }

    // What Probing needs.
    static Convex dot_piece() { return {}; }
    static bool is_solid(const Convex& convex) { return convex.type >= ShapeType::hull; }
    static std::optional<Gap> as_half_space(const Convex& convex) {
        if (convex.type != ShapeType::plane) return {};
        return Gap{0, convex.local.origin, convex.local.rotation.y};
    }
    static Vec support(const Convex& convex, int part, Vec direction) {
        if (convex.type != ShapeType::mesh) return Core(convex, convex.local).support(direction);
        return convex.local(Core(convex, part).support(convex.local.rotation.undo(direction)));
    }
    // `bound_in(frame)` gives what `Tree::search` takes, for boxes in a frame on the body.
    static void search_parts(const Convex& convex, auto bound_in, const float& limit, auto visit) {
        if (convex.type != ShapeType::mesh) return visit(none);
        convex.mesh->tree.search(bound_in(convex.local), limit, visit);
    }

private:
    friend BasicWorld;
    friend IslandSolver<Space>;
    friend Probing<Space>;
    friend Ensemble<Space>;
    friend Articulation;

    static KernelSets kernel_sets();

    // bodies.cpp
    static void place(Body& body, Point position, Quat rotation);
    static void set_inertia(Body& body, const Inertia& inertia);
    static bool is_flailing(const Body& body, float dt);
    static void steady(Body& body);
    static void keep_spin_energy(Body& body, Quat before);
    // A spin that has turned with the body.
    static Vec spin_carried(const Body& body, Vec turn, Vec spin);
    // a . I b
    static float spin_product(const Body& body, Vec a, Vec b);
    static void take_rotation(Body& body, const Body& from);
    static void scale_inverse_inertia(Body& body, float factor) {
        for (Vec* part : {&body.inverse_moments, &body.inertia_diagonal, &body.inertia_off})
            *part = factor * *part;
    }
    static float most_inverse_inertia(const Body& body) {
        return std::ranges::max(coordinates(body.inverse_moments));
    }
    static Vec spin_from(const Body& body, Vec impulse) {
        return Symmetric<float>{body.inertia_diagonal, body.inertia_off}(impulse);
    }
    static Vec& turned(const Step& step, int slot) { return step.shifts[slot].turned; }

    // articulated/forest.cpp. Tells if it took the island.
    bool step_articulated(int island, float dt);

    // shapes.cpp
    std::vector<Piece> cut_into_pieces(const std::vector<Convex>& outlines) const;

    // joints.cpp
    void take_reference(Joint&) const {}
    static bool retune_drives(Joint& tuned, const Joint& changed);
    Quat joint_turn(const Joint& joint) const;
    JointReading joint_coordinate(int id) const;
    // How far its anchors are from what it holds, and that or the same of its angles.
    float opening(const Joint& joint) const;
    float misfit(int id) const;

    // contacts.cpp
    static float drift(const Contact& contact, const Body& a, const Body& b);
    static void clear_forces(Contact& contact);
    static bool can_touch(const Piece& a, const Piece& b);
    static bool comes_first(const Piece& a, const Piece& b);
    static float reach_of(const Body& body, const Convex& convex) {
        return convex.rounding() +
               (body.kind == BodyKind::fixed ? convex.farthest_from(body.local_centre) : body.reach);
    }
    static Form form_of(const Piece& piece);
    static void take_count(Contact& contact, int count);
    static void fetch(const Contact& contact, const Piece& a, const Piece& b, bool touches);
    // Whether it finds its own points, and those of the further patches of its pair.
    static bool leads(const Contact& contact) { return !contact.follows; }
    static bool is_convex(const Convex& convex) { return convex.type != ShapeType::mesh; }
    void find_patches(const Contact& contact, const Body& a, const Body& b, Margins margins,
                      Vec speculative_offset, Patches& patches, const Hint& hint = {}) const;
    void look_ahead(const Contact& contact, Margins margins, Vec travel, Patches& patches) const;
    bool recollide(int id, float dt);
    bool find_points(int id, const Body& a, const Body& b, float dt, bool starts_step);
    bool share_patches(int id, const Body& a, const Body& b, const Patches& patches);
    void settle_contact(int id, const Hook& hook);

    // seams.cpp
    void smooth_seams(const Contact& contact, const Body& a, const Body& b, Patches& patches) const;

    // touches.cpp
    static Vec force_on_b(const Contact& contact, const Body& a, const Body&, float dt) {
        return (contact.impulse / dt) * a.rotation(contact.normal) + contact.friction_force;
    }
    Touch describe(const Contact& contact, const Body& a, const Body& b) const;
    std::optional<Contact> contact_within(const Contact& contact, float margin) const;
    static void store_points(const Manifold& m, const Body& a, const Body& b, Contact& contact);
};

}  // namespace physplug::spatial
