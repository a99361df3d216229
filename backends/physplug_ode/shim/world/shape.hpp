// Shapes, the convex pieces they are made of, and pairs of pieces that are near each other.
#pragma once

#include <memory>
#include <optional>

#include "collision/outline.hpp"
#include "collision/solid.hpp"
#include "dynamics/body.hpp"
#include "surface.hpp"

namespace shim {

// Pieces this close have contact points.
constexpr double contact_margin = 2e-3;
// A gap or an overlap this small counts as none.
constexpr double slop = 1e-4;

struct Shape;

struct Piece {
    Outline outline;             // In 2D.
    std::optional<Solid> solid;  // In 3D.
    // In the body's frame, the piece lies within `rounding` of `core`.
    Box core;
    double rounding = 0;
    double thickness = 0;  // Half its least width.

    Shape* shape = nullptr;
    Body* body = nullptr;
    size_t slot = 0;  // In its body's `pieces`.
    uint64_t serial = 0;
    double reach = 0;             // From the centre of mass to the farthest point that turning can matter to.
    Box path;                     // Around where it goes in this sub-step.
    Box room;                     // Around `path`, with some to spare.
    ode::Handle proxy = nullptr;  // `room` as a geom in ODE's space, unless its body is static.

    Box box() const { return core.placed(body->origin()).grown(rounding); }
};

using Pieces = std::vector<std::unique_ptr<Piece>>;

struct Shape : ShapeSettings {
    int id = 0;
    Body* body = nullptr;
    Pieces pieces;
    bool watched = false, hooked = false;
};

// A point that the solver gets. Speeds are along the normal, and positive when closing.
struct Contact : Point {
    double share = 0;  // How far through the sub-step it was found.
    // Depth is of two kinds. Sag is what the bodies' velocities led to, and speed takes it back. The rest,
    // as of bodies made inside each other, is undone by moving them.
    double overlap = 0, sag = 0;
    double approach = 0;  // At the start of the sub-step.
    double gain = 0;      // What forces add to that in the sub-step.
    Vec3 lever_point{};   // The point as ODE gets it.
    Vec3 tangent{};
    std::optional<double> rebound{};  // The speed to part with, once the gap has closed.
    bool closed = false;
    double impulse = 0;
    Vec3 drag{};  // The impulse of friction on the second body.
};

inline double mixed(Mixing rule, double a, double b) {
    switch (rule) {
        case Mixing::geometric_mean:
            return std::sqrt(a * b);
        case Mixing::average:
            return (a + b) / 2;
        case Mixing::minimum:
            return std::min(a, b);
        case Mixing::maximum:
            return std::max(a, b);
        case Mixing::product:
            break;
    }
    return a * b;
}

struct Touch {
    Point point;
    double approach = 0;
    Vec3 push, drag;  // The step's impulses on the second body: along the normals, and of friction.

    double impulse() const { return length(push); }
};

struct Pair {
    Piece* first = nullptr;  // Null once either piece is gone.
    Piece* second = nullptr;
    std::pair<uint64_t, uint64_t> serials;

    std::vector<Point> points;  // As the bodies stand.
    std::vector<Contact> contacts;
    Surface surface;

    bool was_solved = false;
    // How far the second body has slid on the first while friction should have held it.
    Vec3 creep;

    Touch touch;
    bool touching = false;
    bool touched = false;  // At any time in this step.
    // Ticks of the world's clock.
    uint64_t collided_at = 0, prepared_at = 0, asked_at = 0;

    Body& first_body() const { return *first->body; }
    Body& second_body() const { return *second->body; }
    bool is_sensor() const { return first->shape->sensor || second->shape->sensor; }
    bool is_listed() const { return first && (touching || (touched && touch.impulse() > 0)); }
    // Whether each body's motion depends on the other's.
    bool links() const {
        return first && !is_sensor() && surface.enabled && !(points.empty() && contacts.empty());
    }
    double friction(Mixing rule) const {
        return surface.friction.value_or(mixed(rule, first->shape->friction, second->shape->friction));
    }
    double restitution(Mixing rule) const {
        return surface.restitution.value_or(
            mixed(rule, first->shape->restitution, second->shape->restitution));
    }
};

// The pair's contact points with the bodies' centres of mass at these poses.
void collide(const Pair& pair, const Pose& first, const Pose& second, std::vector<Point>& points);

// How far any point of the pair can move against the other piece in this sub-step.
double motion_of(const Pair& pair);

// The shares of the sub-step between which the pair first gets deeper than `depth`. Unless `thorough`,
// only the end is tried, which a fast piece can get to by passing through the other.
std::optional<std::pair<double, double>> sweep(const Pair& pair, double depth, bool thorough);

}  // namespace shim
