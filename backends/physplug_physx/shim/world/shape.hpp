// Shapes, the colliders that they are made of, and pairs of colliders that are near each other.
#pragma once

#include <memory>
#include <vector>

#include "dynamics/body.hpp"
#include "surface.hpp"

namespace shim {

// How far beyond its surface a slow collider looks for contacts.
constexpr double margin = 0.01;
// A resting pair may stand this far apart.
constexpr double slop = 1e-3;

struct Face {
    Vec3 normal;
    double offset = 0;
};

// A hull or a mesh as SAPIEN has cooked it. One serves all the colliders that use it, each at its own scale.
struct Form {
    px::Geometry geometry;
    std::vector<Face> faces;  // Of a hull that is scaled alike every way.
};

struct Part {
    px::Kind kind = px::Kind::sphere;
    Pose pose;
    Vec3 size;
    Vec3 half;  // Of a box about its origin that holds it.
    double skin = 0;
    bool is_cylinder = false;  // A prism along y that stands for one.
    std::shared_ptr<const Form> form;
};

struct Collider : Part, std::enable_shared_from_this<Collider> {
    Shape* shape = nullptr;
    px::Handle handle = nullptr;
    uint32_t serial = 0;  // New each time that it enters the scene, and 0 outside.

    double outer_radius() const { return kind == px::Kind::sphere ? size.x : length(half); }
    double inner_radius() const { return std::min({half.x, half.y, half.z}); }

    static Collider& of(px::Handle shape) {
        return **reinterpret_cast<Collider**>(static_cast<std::byte*>(shape) + px::shape_user_data);
    }
};

struct Shape : ShapeSettings {
    int id = 0;
    Body* body = nullptr;
    std::vector<std::shared_ptr<Collider>> colliders;
    std::shared_ptr<void> material;
    bool bare = false;  // An edge without a radius, which passes through its like.
    bool watched = false, hooked = false;
};

struct Contact {
    Vec3 position;
    Vec3 normal;  // From the first to the second.
    double separation = 0, impulse = 0;
};

struct Pair {
    std::shared_ptr<const Collider> first, second;
    uint64_t key = 0;

    std::vector<Contact> contacts;  // Of the last sub-step in which it was awake.
    Contact touch;                  // Their mean, when it last touched, with the impulse of the whole step.
    Vec3 push;                      // The step's impulses along the normals, on the second body.
    double approach = 0;
    bool near = false;  // PhysX has contacts for it, be they across a gap.
    bool touching = false;
    bool touched = false;  // At any time in this step.
    uint64_t seen_at = 0;

    static uint64_t key_of(const Collider& a, const Collider& b) {
        return uint64_t{std::min(a.serial, b.serial)} << 32 | std::max(a.serial, b.serial);
    }
    bool is_stale() const { return key != key_of(*first, *second); }
    // In the last step, and neither body has been moved since.
    bool has_pushed() const {
        return touched && touch.impulse > 0 &&
               seen_at > std::max(first->shape->body->teleported_at, second->shape->body->teleported_at);
    }
    bool is_sensor() const { return first->shape->sensor || second->shape->sensor; }
};

// Whether a ball about the one collider's origin comes to the other's box in this time.
bool may_reach(const Collider& mover, double radius, const Collider& other, double time);

px::Flags<uint16_t> filter(uint32_t, px::FilterWords first, uint32_t, px::FilterWords second,
                           px::Flags<uint16_t>& treatment, const void*, uint32_t);
px::FilterWords filter_words(const Shape& shape);

}  // namespace shim
