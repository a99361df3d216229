// Shapes, their pieces, and the pieces' boxes in the broad phase.
#pragma once

#include "core/ids.h"
#include "world/basic_world.h"

namespace physplug {

// How much larger than its piece a box is made. A fat box saves moving the box, but costs contacts in a
// crowd.
struct Fattening {
    float share_of_size, steps_ahead, most_ahead;
};
inline constexpr Fattening fattening_alone{0.15f, 4, 1}, fattening_in_crowd{0.06f, 3, 0.25f};
inline constexpr int crowd = 3;
inline constexpr float max_fat_margin = 0.2f;

template <class Space>
auto BasicWorld<Space>::checked_shape(int id) -> Shape& {
    require_id(holds(shapes_, id) && shapes_[id].body != none, "there is no shape", id);
    return shapes_[id];
}

template <class Space>
template <class Visit>
void BasicWorld<Space>::for_each_contact_of_shape(int shape, Visit visit) {
    graph_.contacts.for_each_on(shapes_[shape].body, [&](int id, int) {
        const Contact& contact = contacts_[id];
        if (pieces_[contact.piece_a].shape == shape || pieces_[contact.piece_b].shape == shape) visit(id);
    });
}

template <class Space>
void BasicWorld<Space>::add_shape(int id, int body_id, const std::vector<Outline>& outlines,
                                  const Surface& surface) {
    Body& body = checked_body(body_id);
    require_id(is_usable_id(id) && !(holds(shapes_, id) && shapes_[id].body != none), "cannot add shape", id);
    const std::vector<Piece> pieces = self().cut_into_pieces(outlines);
    grown_to(shapes_, id) = {.body = body_id, .next = body.first_shape, .surface = surface};
    count_surface(surface, 1);
    if (body.first_shape != none) shapes_[body.first_shape].previous = id;
    body.first_shape = id;
    attach_pieces(id, pieces);
}

template <class Space>
void BasicWorld<Space>::update_shape(int id, const std::vector<Outline>& outlines, const Surface& surface) {
    Shape& shape = checked_shape(id);
    const std::vector<Piece> pieces = self().cut_into_pieces(outlines);
    const Surface old = std::exchange(shape.surface, surface);
    count_surface(old, -1);
    count_surface(surface, 1);
    bool same = old.category == surface.category && old.mask == surface.mask && old.group == surface.group &&
                old.sensor == surface.sensor;
    int next = shape.first_piece;
    for (const Piece& piece : pieces) {
        same = same && next != none && pieces_[next].has_geometry_of(piece);
        if (same) next = pieces_[next].next;
    }
    if (same && next == none) {  // only the material changed, so the contacts can stay
        for_each_contact_of_shape(id, [&](int contact) {
            const bool was_hooked = contacts_[contact].hooked;
            mix_surfaces(contacts_[contact]);
            if (was_hooked || contacts_[contact].hooked) contacts_[contact].tolerance = -1;
            if (graph_.contacts[contact].binds || was_hooked) {
                disturb(contacts_[contact].body_a);
                disturb(contacts_[contact].body_b);
            }
        });
        return;
    }
    detach_pieces(id);
    measure(bodies_[shape.body]);
    attach_pieces(id, pieces);
}

template <class Space>
void BasicWorld<Space>::remove_shape(int id) {
    watch_shape(id, false);
    detach_pieces(id);
    const Shape shape = std::exchange(shapes_[id], {});
    count_surface(shape.surface, -1);
    Body& body = bodies_[shape.body];
    (shape.previous == none ? body.first_shape : shapes_[shape.previous].next) = shape.next;
    if (shape.next != none) shapes_[shape.next].previous = shape.previous;
    measure(body);
    disturb(shape.body);
}

template <class Space>
void BasicWorld<Space>::set_friction(int id, float friction) {
    for (int shape = body(id).first_shape; shape != none; shape = shapes_[shape].next)
        shapes_[shape].surface.friction = friction;
    graph_.contacts.for_each_on(id, [&](int contact, int other) {
        mix_surfaces(contacts_[contact]);
        if (graph_.contacts[contact].binds) disturb(other);
    });
    disturb(id);
}

template <class Space>
void BasicWorld<Space>::watch_shape(int id, bool watched) {
    Shape& shape = checked_shape(id);
    if (shape.watched == watched) return;
    shape.watched = watched;
    watch_counts_[shape.body] += watched ? 1 : -1;
    watched_bodies_are_stale_ = true;
}

template <class Space>
void BasicWorld<Space>::hook_shape(int id, bool hooked) {
    if (std::exchange(checked_shape(id).hooked, hooked) == hooked) return;
    for_each_contact_of_shape(id, [&](int contact) {
        mix_surfaces(contacts_[contact]);
        contacts_[contact].tolerance = -1;
    });
}

template <class Space>
void BasicWorld<Space>::attach_pieces(int shape_id, const std::vector<Piece>& pieces) {
    Shape& shape = shapes_[shape_id];
    Body& body = bodies_[shape.body];
    if (body.kind != BodyKind::fixed) {
        for (const Piece& piece : pieces) take_in(body, piece);
        body.slack = 0;
    }
    for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
        Piece added = *piece;
        added.body = shape.body;
        added.shape = shape_id;
        added.next = shape.first_piece;
        shape.first_piece = pieces_.add(added);
        grown_to(forms_, shape.first_piece) = World::form_of(added);
        if (body.flags.enabled) insert_piece(shape.first_piece);
    }
    disturb(shape.body);
}

template <class Space>
void BasicWorld<Space>::detach_pieces(int shape_id) {
    for_each_contact_of_shape(shape_id, [&](int contact) { remove_contact(contact); });
    Shape& shape = shapes_[shape_id];
    for (int& id = shape.first_piece; id != none; id = pieces_[id].next) {
        if (bodies_[shape.body].flags.enabled) broad_phase_.remove(id);
        pieces_[id].convex = {};  // it may hold a share of a mesh
        pieces_.remove(id);
    }
}

template <class Space>
void BasicWorld<Space>::count_surface(const Surface& surface, int change) {
    elastic_shapes_ += surface.restitution > 0 ? change : 0;
    sensor_shapes_ += surface.sensor ? change : 0;
}

template <class Space>
auto BasicWorld<Space>::tight_box(const Body& body, const Piece& piece, float margin) const -> Box {
    return placed_box(piece.convex.bounds({-body.rotation(body.local_centre), body.rotation}), body.centre,
                      margin);
}

template <class Space>
void BasicWorld<Space>::set_least_margin(float margin, Team& team) {
    if (!(margin > 1.1f * std::exchange(least_margin_, margin))) return;
    refits_.reset(team);
    for (int id : graph_.awake_bodies()) {
        if (margin_per_scale * scale_of(bodies_[id]) < margin) find_refits(bodies_[id], 0);
    }
    apply_refits();
}

template <class Space>
void BasicWorld<Space>::reset_boxes(int id) {
    Body& body = bodies_[id];
    body.slack = 0;
    for_each_piece(body, [&](int piece_id, const Piece& piece) {
        broad_phase_.move(piece_id, fat_box(id, tight_box(body, piece)));
    });
}

template <class Space>
auto BasicWorld<Space>::fat_box(int body_id, const Box& tight) const -> Box {
    const Body& body = bodies_[body_id];
    if (body.kind == BodyKind::fixed) return tight;
    const Fattening& fattening =
        graph_.contacts.degree(body_id) < crowd ? fattening_alone : fattening_in_crowd;
    const float size = tight.mean_side();
    Box box = tight.grown(std::min(fattening.share_of_size * size, max_fat_margin));
    const auto travel = coordinates(last_dt_ * body.velocity);
    float distance = 0;
    for (float part : travel) distance += std::abs(part);
    const float most = fattening.most_ahead * size;
    if (!(distance > 0 && distance < most)) return box;  // the next step would outrun it anyway
    const float steps = std::min(fattening.steps_ahead, most / distance);
    for (int i = 0; i < dimensions; ++i) (travel[i] < 0 ? box.low : box.high)[i] += steps * travel[i];
    return box;
}

template <class Space>
void BasicWorld<Space>::insert_piece(int id) {
    const Piece& piece = pieces_[id];
    const Body& body = bodies_[piece.body];
    const Box tight = tight_box(body, piece);
    const bool is_static = body.kind == BodyKind::fixed;
    broad_phase_.insert(id, fat_box(piece.body, tight), body.kind);
    if (is_static && last_dt_ > 0 && !shapes_[piece.shape].surface.sensor) wake_near(tight);
}

template <class Space>
void BasicWorld<Space>::wake_near(const Box& box) {
    broad_phase_.refresh();
    std::vector<int> near;
    broad_phase_.moving_tree().query(box, [&](int piece) { near.push_back(pieces_[piece].body); });
    std::sort(near.begin(), near.end());
    for (int body : near) disturb(body);
}

// Notes a new box for each piece that has left its own.
template <class Space>
void BasicWorld<Space>::find_refits(Body& body, int member) {
    float slack = infinity;
    for_each_piece(body, [&](int id, const Piece& piece) {
        const Box tight = tight_box(body, piece);
        float clearance = broad_phase_.box_of(id).clearance(tight);
        if (!(clearance >= 0) || !std::isfinite(dot(body.centre, body.centre))) {
            const Box fat = fat_box(piece.body, tight);
            clearance = fat.clearance(tight);
            refits_.add(member, {id, fat});
        }
        slack = std::min(slack, clearance);
    });
    body.slack = slack;
}

// Calls `visit(id)` on each body, after passes that each fetch what the next will read.
template <class Space>
void BasicWorld<Space>::with_pieces_fetched(std::span<const int> bodies, auto visit) const {
    for (int id : bodies) {
        if (const int shape = bodies_[id].first_shape; shape != none) prefetch(&shapes_[shape].first_piece);
    }
    for (int id : bodies) {
        const int shape = bodies_[id].first_shape, piece = shape == none ? none : shapes_[shape].first_piece;
        if (piece == none) continue;
        prefetch(&pieces_[piece].next);
        prefetch(reinterpret_cast<const char*>(&pieces_[piece]) + 64);
        prefetch(reinterpret_cast<const char*>(&pieces_[piece]) + 104);
        prefetch(&broad_phase_.box_of(piece));
    }
    for (int id : bodies) visit(id);
}

template <class Space>
void BasicWorld<Space>::apply_refits() {
    std::vector<Refit>& refits = refits_.in_any_order();
    for (const Refit& refit : refits) broad_phase_.move(refit.piece, refit.box);
    refits.clear();
}

}  // namespace physplug
