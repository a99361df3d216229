// Continuous collision. After a step, a fast body is taken back to where it first met static geometry or,
// if it is a bullet, any other body. The next step's contact does the rest.
//
// The time is found by conservative advancement (Mirtich, 1996): the pieces cannot meet sooner than their
// separation divided by the fastest that it can shrink.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// A sweep that ends shallower than this share of a piece's thickness is left to the contact solver.
// Stopping for every touch would make a wheel stutter from edge to edge.
inline constexpr float tolerated_depth = 0.25f;
// A bullet is hardly slowed by something lighter, so it should lose as little of its step as it can.
inline constexpr float ploughing_depth = 0.8f;
inline constexpr float landing_gap = 0.001f;
inline constexpr int max_advances = 64;

// One piece's way through the last step.
template <class Space>
struct BasicWorld<Space>::Sweep {
    const Body& body;
    const Convex& convex;
    Vec moved;
    Spin turned;
    int part = none;  // a mesh's triangle

    Sweep(const Step& step, const Body& swept, const Convex& piece)
        : body(swept),
          convex(piece),
          moved(step.shifts[swept.slot].moved),
          turned(World::turned(step, swept.slot)) {}

    Pose pose_at(float t) const {
        const auto rotation =
            turned == Spin{} ? body.rotation : World::rotation_before(body, (1 - t) * turned);
        return {body.centre - (1 - t) * moved - rotation(body.local_centre), rotation};
    }

    Box path() const {
        const float bulge = std::min(1.0f, length(turned) * length(turned) / 8) * body.reach;
        return convex.bounds(pose_at(0)).merged(convex.bounds(pose_of(body))).grown(bulge);
    }

    void move_to(float t, Body& swept) const {
        swept.centre -= (1 - t) * moved;
        World::turn_back(swept, (1 - t) * turned);
    }

    Gap gap_to(const Sweep& other, float t) const {
        return World::gap_between(convex, pose_at(t), other.convex, other.pose_at(t), other.part);
    }

    // The first time at which the separation is within `tolerance` of `target`, else 1.
    float time_of(const Sweep& other, Gap gap, float target, float tolerance) const {
        const auto swing = [](const Sweep& s) {
            return s.turned == Spin{} ? 0 : World::swing(s.convex, s.body, s.turned);
        };
        const float swings = swing(*this) + swing(other);
        float t = 0;
        for (int i = 0; i < max_advances && gap.separation > target + tolerance; ++i) {
            const float closing = dot(moved - other.moved, gap.normal) + swings;
            if (!(closing * (1 - t) > gap.separation - target)) return 1;
            t += (gap.separation - target) / closing;
            gap = gap_to(other, t);
        }
        return t;
    }

    bool ploughs(const Sweep& other) const { return other.body.inverse_mass > body.inverse_mass; }

    float allowed_depth(const Sweep& other) const {
        const float own = convex.inner_radius + convex.skin + other.convex.rounding();
        return (ploughs(other) ? ploughing_depth : tolerated_depth) *
               std::max({own, std::min(other.convex.inner_radius, contact_margin), 1e-4f});
    }

    // Taking a body back also takes back what the solver pushed it out by. This move makes up for that, or a
    // fast spinner, stopped step after step, would work its way through.
    Vec retreat(const Sweep& other, float t) const {
        if (ploughs(other)) return {};
        const Gap gap = gap_to(other, t);
        const float depth = allowed_depth(other);
        return gap.separation < -depth ? std::min(-gap.separation - depth, depth) * gap.normal : Vec{};
    }

    float time_of_impact(const Sweep& other) const {
        const float depth = allowed_depth(other);
        const Gap start = gap_to(other, 0);
        if (!std::isfinite(start.separation)) return 1;
        const float deep = time_of(other, start, std::min(start.separation, 0.0f) - depth, 0.1f * depth);
        if (deep == 1) return 1;
        // What began in contact has been solved already, and is only kept from being pressed through.
        return ploughs(other) || start.separation < 2 * landing_gap ? deep
                                                                    : time_of(other, start, 0, landing_gap);
    }
};

template <class Space>
void BasicWorld<Space>::stop_at_first_impact(int id, float dt, const Hook& hook,
                                             std::span<const int> unswept) {
    Body& body = bodies_[id];
    float first = 1;
    int met = none;  // a piece
    Vec retreat{};
    for_each_piece(body, [&](int, const Piece& piece) {
        const Shape& shape = shapes_[piece.shape];
        if (shape.surface.sensor) return;
        const Sweep sweep(step_, body, piece.convex);
        const Box path = sweep.path();
        const auto test = [&](int other_id) {
            const Piece& other = pieces_[other_id];
            const Shape& other_shape = shapes_[other.shape];
            const Body& other_body = bodies_[other.body];
            if (other_shape.surface.sensor || !may_collide(piece, other)) return;
            // Another fast bullet may yet be taken back, so it is left to find this one.
            if (other_body.flags.bullet && std::binary_search(unswept.begin(), unswept.end(), other.body)) return;
            // Each time is found alone, and ties go by id, so that the order of the tree cannot matter.
            Sweep other_sweep(step_, other_body, other.convex);
            float t = 1;
            World::for_each_part(other.convex, other_body, path, [&, trial = other_sweep](int part) mutable {
                trial.part = part;
                if (const float time = sweep.time_of_impact(trial); time < t) {
                    t = time;
                    other_sweep.part = part;
                }
            });
            if (!(t < first || (t == first && other_id < met))) return;
            if (hook && (shape.hooked || other_shape.hooked)) {
                const Gap gap = sweep.gap_to(other_sweep, t);
                ContactSettings surface{true, 0, 0, 0};
                const Body after = body;
                sweep.move_to(t, body);  // the hook may judge by where the body is
                hook(piece.shape, other.shape, gap.point, gap.normal, surface);
                body = after;
                if (!surface.enabled) return;
            }
            first = t;
            met = other_id;
            retreat = sweep.retreat(other_sweep, t);
        };
        broad_phase_.static_tree().query(path, test);
        if (body.flags.bullet) broad_phase_.moving_tree().query(path, test);
    });
    if (met == none) return;

    // The body waits at the obstacle, and goes along with it, for the rest of the step.
    const float lost = 1 - first;
    Shift& shift = step_.shifts[body.slot];
    Spin& turned = World::turned(step_, body.slot);
    const Vec back = lost * (shift.moved - step_.shifts[bodies_[pieces_[met].body].slot].moved) + retreat;
    World::turn_back(body, lost * turned);
    body.centre -= back;
    shift.moved -= back;
    turned = first * turned;
    // Falling for longer than it moved would make it bounce higher than it should.
    if (!graph_.contacts.constrains(id) && !graph_.joints.constrains(id))
        body.velocity -= (lost * dt * body.gravity_scale) * settings_.gravity;
}

// Each is swept against those before it, whose boxes meanwhile cover their whole way.
template <class Space>
void BasicWorld<Space>::stop_bullets(std::span<const int> bullets, float dt, const Hook& hook) {
    for (std::size_t i = 0; i < bullets.size(); ++i) {
        broad_phase_.refresh();
        stop_at_first_impact(bullets[i], dt, hook, bullets.subspan(i + 1));
        const Body& body = bodies_[bullets[i]];
        for_each_piece(body, [&](int id, const Piece& piece) {
            broad_phase_.move(id, Sweep(step_, body, piece.convex).path());
        });
    }
    for (int bullet : bullets) {
        Body& body = bodies_[bullet];
        body.slack = 0;
        for_each_piece(body, [&](int id, const Piece& piece) {
            broad_phase_.move(id,
                              fat_box(bullet, piece.convex.bounds(pose_of(body)).grown(contact_margin / 2)));
        });
    }
}

}  // namespace physplug
