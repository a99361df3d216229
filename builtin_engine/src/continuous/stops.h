// Continuous collision after a step. A fast body is taken back to where it first met static geometry or, if
// it is a bullet, any other body. The next step's contact does the rest.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// A sweep that ends shallower than this share of a piece's thickness is left to the contact solver.
// Stopping for every touch would make a wheel stutter from edge to edge.
inline constexpr float tolerated_depth = 0.25f;
// A bullet is hardly slowed by something lighter, so it should lose as little of its step as it can.
inline constexpr float ploughing_depth = 0.8f;
inline constexpr float landing_gap = 0.001f;

template <class Space>
bool ploughs(const Sweep<Space>& own, const Sweep<Space>& other) {
    return other.body.inverse_mass > own.body.inverse_mass;
}

template <class Space>
float allowed_depth(const Sweep<Space>& own, const Sweep<Space>& other) {
    const float thickness = own.convex.inner_radius + own.convex.skin + other.convex.rounding(),
                scale = scale_of(own.body);
    return (ploughs(own, other) ? ploughing_depth : tolerated_depth) *
           std::max({thickness, std::min(other.convex.inner_radius, scale * contact_margin), scale * 1e-4f});
}

// Taking a body back also takes back what the solver pushed it out by. This move makes up for that, or a
// fast spinner, stopped step after step, would work its way through.
template <class Space>
typename Space::Vec retreat(const Sweep<Space>& own, const Sweep<Space>& other, float t) {
    if (ploughs(own, other)) return {};
    const auto gap = own.gap_to(other, t);
    const float depth = allowed_depth(own, other);
    if (!(gap.separation < -depth)) return {};
    return std::min(-gap.separation - depth, depth) * gap.normal;
}

template <class Space>
float time_of_impact(const Sweep<Space>& own, const Sweep<Space>& other) {
    const float depth = allowed_depth(own, other), landing = landing_gap * scale_of(own.body);
    const auto start = own.gap_to(other, 0);
    if (!std::isfinite(start.separation)) return 1;
    const float deep = own.time_of(other, start, std::min(start.separation, 0.0f) - depth, 0.1f * depth);
    if (deep == 1) return 1;
    // What began in contact has been solved already, and is only kept from being pressed through.
    return ploughs(own, other) || start.separation < 2 * landing ? deep
                                                                 : own.time_of(other, start, 0, landing);
}

// A piece's way through the last step.
template <class Space>
Sweep<Space> BasicWorld<Space>::sweep_of(const Piece& piece, const Body& reference) const {
    const Body& body = bodies_[piece.body];
    return {body, piece.convex, step_.shifts[body.slot].moved, World::turned(step_, body.slot), reference};
}

// A quick test from the piece's box, which holds it as it began the step.
template <class Space>
bool BasicWorld<Space>::may_meet_ground(int piece, const Body& body) const {
    Box way = broad_phase_.box_of(piece).grown(length(World::turned(step_, body.slot)) * body.reach);
    const auto moved = coordinates(step_.shifts[body.slot].moved);
    for (int i = 0; i < dimensions; ++i) {
        way.low[i] += std::min(moved[i], 0.0f);
        way.high[i] += std::max(moved[i], 0.0f);
    }
    return broad_phase_.static_tree().any(way, [](int) { return true; });
}

template <class Space>
void BasicWorld<Space>::stop_at_first_impact(int id, float dt, const Hook& hook,
                                             std::span<const int> unswept) {
    Body& body = bodies_[id];
    float first = 1;
    int met = none;  // a piece
    Vec way_out{};
    for_each_piece(body, [&](int piece_id, const Piece& piece) {
        const Shape& shape = shapes_[piece.shape];
        if (shape.surface.sensor) return;
        if (!body.flags.bullet && !may_meet_ground(piece_id, body)) return;
        const Sweep<Space> sweep = sweep_of(piece, body);
        const Box path = sweep.path();
        const auto test = [&](int other_id) {
            const Piece& other = pieces_[other_id];
            const Shape& other_shape = shapes_[other.shape];
            const Body& other_body = bodies_[other.body];
            if (other_shape.surface.sensor || !may_collide(piece, other)) return;
            // Another fast bullet may yet be taken back, so it is left to find this one.
            if (other_body.flags.bullet && std::binary_search(unswept.begin(), unswept.end(), other.body))
                return;
            // The direct solver has followed its own pairs along their true way, which may not be straight,
            // unless a pile has pushed the body since, or the pair has met along more normals than it had
            // room for.
            if (body.flags.is_direct && World::is_convex(other.convex) && !graph_.contacts.constrains(id) &&
                graph_.contacts.any_between(id, other.body, [&](int contact) {
                    return graph_.contacts[contact].is_direct &&
                           is_between(contacts_[contact], piece_id, other_id);
                })) {
                return;
            }
            // Each time is found alone, and ties go by id, so that the order of the tree cannot matter.
            Sweep<Space> other_sweep = sweep_of(other, body);
            float t = 1;
            World::for_each_part(other.convex, other_body, path, [&, trial = other_sweep](int part) mutable {
                trial.part = part;
                if (const float time = time_of_impact(sweep, trial); time < t) {
                    t = time;
                    other_sweep.part = part;
                }
            });
            if (!(t < first || (t == first && other_id < met))) return;
            if (sweeps_through(piece, sweep, other, other_sweep, t)) return;
            if (hook && (shape.hooked || other_shape.hooked)) {
                const Gap gap = sweep.gap_to(other_sweep, t);
                ContactSettings surface{true, 0, 0, 0};
                const Body after = body;
                // The hook may judge by where the body is.
                move_centre(body, -(1 - t) * sweep.moved);
                World::turn_back(body, (1 - t) * sweep.turned);
                hook(piece.shape, other.shape, centre_of(after) + gap.point.template as<double>(), gap.normal,
                     surface);
                body = after;
                if (!surface.enabled) return;
            }
            first = t;
            met = other_id;
            way_out = retreat(sweep, other_sweep, t);
        };
        broad_phase_.static_tree().query(path, test);
        if (body.flags.bullet) broad_phase_.moving_tree().query(path, test);
    });
    if (met == none) return;

    // The body waits at the obstacle, and goes along with it, for the rest of the step.
    const float lost = 1 - first;
    Shift& shift = step_.shifts[body.slot];
    Spin& turned = World::turned(step_, body.slot);
    const Vec back = lost * (shift.moved - step_.shifts[bodies_[pieces_[met].body].slot].moved) + way_out;
    const auto rotation = body.rotation;
    World::turn_back(body, lost * turned);
    World::keep_spin_energy(body, rotation);
    move_centre(body, -back);
    shift.moved -= back;
    turns_[id] = turned = first * turned;
    body.flags.was_stopped = true;
    // Falling for longer than it moved would make it bounce higher than it should.
    if (!body.flags.is_direct && !graph_.contacts.constrains(id) && !graph_.joints.constrains(id))
        body.velocity -= (lost * dt * body.gravity_scale) * settings_.gravity;
}

// Each is swept against those before it, whose boxes meanwhile cover their whole way.
template <class Space>
void BasicWorld<Space>::stop_bullets(std::span<const int> bullets, float dt, const Hook& hook) {
    for (std::size_t i = 0; i < bullets.size(); ++i) {
        broad_phase_.refresh();
        stop_at_first_impact(bullets[i], dt, hook, bullets.subspan(i + 1));
        cover_path(bullets[i]);
    }
    for (int bullet : bullets) reset_boxes(bullet);
}

template <class Space>
void BasicWorld<Space>::cover_path(int id) {
    for_each_piece(bodies_[id], [&](int piece_id, const Piece& piece) {
        broad_phase_.move(piece_id, sweep_of(piece, bodies_[id]).path());
    });
}

}  // namespace physplug
