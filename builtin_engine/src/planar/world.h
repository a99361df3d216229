// A 2D world: the geometry that BasicWorld leaves open.
#pragma once

#include "planar/collision/manifold.h"
#include "planar/narrow_phase/pairing.h"
#include "planar/records.h"
#include "world/basic_world.h"

namespace physplug::planar {

// One convex piece or, as a `path`, a chain of edges.
struct Outline {
    std::vector<Vec> vertices;
    float radius;
    bool path, closed;
};

struct Piece {
    int body, shape, next;
    Neighbours neighbours;
    Convex convex;

    bool has_geometry_of(const Piece& other) const {
        return convex == other.convex && neighbours == other.neighbours;
    }
};

using Touch = BasicTouch<Vec>;
using Gap = BasicGap<Vec>;
using ShapeHit = BasicShapeHit<Vec>;
class World;
struct Rigid;
struct JointCoordinates;

struct Space {
    static constexpr int dimensions = 2, joint_kind_count = planar::joint_kind_count;
    static constexpr JointKind slider = planar::slider, pulley = planar::pulley, gear = planar::gear;
    using Spin = float;
    using Attitude = double;
    using Inertia = float;
    using World = planar::World;
    using Vec = planar::Vec;
    using Point = planar::Point;
    using Touch = planar::Touch;
    using Rigid = planar::Rigid;
    using JointCoordinates = planar::JointCoordinates;
    using Pose = planar::Pose;
    using Convex = planar::Convex;
    using Piece = planar::Piece;
    using Form = planar::Form;
    using Pairing = planar::Pairing;
    using Outline = planar::Outline;
    using Body = planar::Body;
    using Contact = planar::Contact;
    using Joint = planar::Joint;
    using Velocity = planar::Velocity;
    using Shift = planar::Shift;
};

}  // namespace physplug::planar

extern template class physplug::BasicWorld<physplug::planar::Space>;

namespace physplug::planar {

class World : public BasicWorld<Space> {
public:
    double attitude(int id) const { return body(id).angle; }
    double joint_angle(int id) const;
    JointReading joint_turning(int id) const;

    // What a Sweep needs.
    static float swing(const Convex& convex, const Body& body, float turn) {
        return std::abs(turn) * convex.farthest_from(body.local_centre);
    }
    static Rot rotation_before(const Body& body, float turn);
    static void turn_back(Body& body, float turn);
    static Gap gap_between(const Convex& own, const Pose& own_pose, const Convex& other,
                           const Pose& other_pose, int part);
    template <class Visit>
    static void for_each_part(const Convex&, const Body&, const Box&, Visit visit) {
        visit(none);
    }

    // What Probing needs.
    static Convex dot_piece() { return Convex(std::array{Vec{}}, 0, 0); }
    static bool is_solid(const Convex&) { return true; }
    static std::optional<Gap> as_half_space(const Convex&) { return {}; }
    static Vec support(const Convex& convex, int, Vec direction) {
        int best = 0;
        for (int i = 1; i < convex.count; ++i) {
            if (dot(convex.vertex(i) - convex.vertex(best), direction) > 0) best = i;
        }
        return convex.vertex(best);
    }
    static void search_parts(const Convex&, auto, const float&, auto visit) { visit(none); }

private:
    friend BasicWorld;
    friend IslandSolver<Space>;
    friend Probing<Space>;
    friend Ensemble<Space>;

    static KernelSets kernel_sets();

    // bodies.cpp
    static void place(Body& body, Point position, double angle);
    static void set_inertia(Body& body, float inertia) { body.inverse_inertia = reciprocal(inertia); }
    static void keep_spin_energy(Body&, Rot) {}
    static float spin_carried(const Body&, float, float spin) { return spin; }
    static float spin_product(const Body& body, float a, float b) {
        return a * b * reciprocal(body.inverse_inertia);
    }
    static void take_rotation(Body& body, const Body& from) {
        body.angle = from.angle;
        body.rotation = from.rotation;
    }
    static void scale_inverse_inertia(Body& body, float factor) { body.inverse_inertia *= factor; }
    static float most_inverse_inertia(const Body& body) { return body.inverse_inertia; }
    static float spin_from(const Body& body, float impulse) { return body.inverse_inertia * impulse; }
    static float& turned(const Step& step, int slot) { return step.velocities[slot].turned; }

    // shapes.cpp
    std::vector<Piece> cut_into_pieces(const std::vector<Outline>& outlines) const;

    // joints.cpp
    void take_reference(Joint& added) const;
    static bool retune_drives(Joint& tuned, const Joint& changed);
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
        return body.kind == BodyKind::fixed ? convex.farthest_from(body.local_centre) : body.reach;
    }
    static Form form_of(const Piece& piece);
    static void take_count(Contact& contact, int count);
    static void fetch(const Contact& contact, const Piece& a, const Piece& b, bool touches);
    static bool leads(const Contact&) { return true; }
    static bool is_convex(const Convex&) { return true; }
    Manifold manifold_of(const Contact& contact, const Body& a, const Body& b, float margin) const;
    bool recollide(int id, float dt);
    bool find_points(int id, const Body& a, const Body& b, float dt, bool starts_step);

    // seams.cpp
    void smooth_seams(const Contact& contact, const Body& a, const Body& b, Manifold& m) const;

    // touches.cpp
    static Vec force_on_b(const Contact& contact, const Body& a, const Body& b, float dt) {
        const Vec normal = (contact.normal_on_b > 0 ? b : a).rotation(contact.normal);
        return (contact.impulse / dt) * normal + contact.friction_force * right_of(normal);
    }
    Touch describe(const Contact& contact, const Body& a, const Body& b) const;
    std::optional<Contact> contact_within(const Contact& contact, float margin) const;
};

}  // namespace physplug::planar
