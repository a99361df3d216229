// Shapes, their pieces, and the pieces' boxes in the broad phase.
#include "core/ids.h"
#include "planar/world.h"

namespace physplug::planar {
namespace {

// How much larger than its piece a box is made. Room saves moving the box, but costs contacts in a crowd.
struct Room {
    float share_of_size, steps_ahead, most_ahead;
};
constexpr Room room_alone{0.15f, 4, 1}, room_in_crowd{0.06f, 3, 0.25f};
constexpr int crowd = 3;
constexpr float max_room = 0.2f;

Vec direction(Vec from, Vec to) {
    const float distance = length(to - from);
    return distance > 0 ? (1 / distance) * (to - from) : Vec{0, 0};
}

}  // namespace

World::Shape& World::checked_shape(int id) {
    require_id(holds(shapes_, id) && shapes_[id].body != none, "there is no shape", id);
    return shapes_[id];
}

template <class Visit>
void World::for_each_contact_of_shape(int shape, Visit visit) {
    graph_.contacts.for_each_on(shapes_[shape].body, [&](int id, int) {
        const Contact& contact = contacts_[id];
        if (pieces_[contact.piece_a].shape == shape || pieces_[contact.piece_b].shape == shape) visit(id);
    });
}

void World::add_shape(int id, int body_id, const std::vector<Outline>& outlines, const Surface& surface) {
    Body& body = checked_body(body_id);
    require_id(is_usable_id(id) && !(holds(shapes_, id) && shapes_[id].body != none), "cannot add shape", id);
    const std::vector<Piece> pieces = cut_into_pieces(outlines);
    grown_to(shapes_, id) = {.body = body_id, .next = body.first_shape, .surface = surface};
    if (body.first_shape != none) shapes_[body.first_shape].previous = id;
    body.first_shape = id;
    attach_pieces(id, pieces);
}

void World::update_shape(int id, const std::vector<Outline>& outlines, const Surface& surface) {
    Shape& shape = checked_shape(id);
    const std::vector<Piece> pieces = cut_into_pieces(outlines);
    const Surface old = std::exchange(shape.surface, surface);
    bool same = old.category == surface.category && old.mask == surface.mask && old.group == surface.group &&
                old.sensor == surface.sensor;
    int next = shape.first_piece;
    for (const Piece& piece : pieces) {
        same = same && next != none && pieces_[next].convex == piece.convex &&
               pieces_[next].neighbours == piece.neighbours;
        if (same) next = pieces_[next].next;
    }
    if (same && next == none) {  // only the material changed, so the contacts can stay
        for_each_contact_of_shape(id, [&](int contact) {
            mix_surfaces(contacts_[contact]);
            if (graph_.contacts[contact].binds)
                disturb(contacts_[contact].body_a), disturb(contacts_[contact].body_b);
        });
        return;
    }
    detach_pieces(id);
    attach_pieces(id, pieces);
}

void World::remove_shape(int id) {
    watch_shape(id, false);
    detach_pieces(id);
    const Shape shape = std::exchange(shapes_[id], {});
    Body& body = bodies_[shape.body];
    (shape.previous == none ? body.first_shape : shapes_[shape.previous].next) = shape.next;
    if (shape.next != none) shapes_[shape.next].previous = shape.previous;
    measure(body);
    disturb(shape.body);
}

void World::watch_shape(int id, bool watched) {
    Shape& shape = checked_shape(id);
    if (shape.watched == watched) return;
    shape.watched = watched;
    watch_counts_[shape.body] += watched ? 1 : -1;
    watched_bodies_are_stale_ = true;
}

void World::hook_shape(int id, bool hooked) {
    if (std::exchange(checked_shape(id).hooked, hooked) == hooked) return;
    for_each_contact_of_shape(id, [&](int contact) {
        mix_surfaces(contacts_[contact]);
        contacts_[contact].tolerance = -1;
    });
}

std::vector<World::Piece> World::cut_into_pieces(const std::vector<Outline>& outlines) const {
    std::vector<Piece> pieces;
    for (const Outline& outline : outlines) {
        const std::vector<Vec>& v = outline.vertices;
        if (!outline.path) {
            pieces.push_back({none, none, none, {}, Convex(v, outline.radius, settings_.skin)});
            continue;
        }
        const int n = int(v.size());
        const auto at = [&](int i) { return v[outline.closed ? (i + n) % n : std::clamp(i, 0, n - 1)]; };
        for (int i = 0; i < (outline.closed ? n : n - 1); ++i) {
            const Vec ends[] = {at(i), at(i + 1)};
            const Convex edge(ends, outline.radius, settings_.skin);
            if (edge.count == 2)
                pieces.push_back({none,
                                  none,
                                  none,
                                  {{direction(at(i), at(i - 1)), direction(at(i + 1), at(i + 2))}},
                                  edge});
        }
    }
    return pieces;
}

void World::attach_pieces(int shape_id, const std::vector<Piece>& pieces) {
    Shape& shape = shapes_[shape_id];
    Body& body = bodies_[shape.body];
    for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
        shape.first_piece =
            pieces_.add({shape.body, shape_id, shape.first_piece, piece->neighbours, piece->convex});
        if (body.enabled) insert_piece(shape.first_piece);
    }
    measure(body);
    disturb(shape.body);
}

void World::detach_pieces(int shape_id) {
    for_each_contact_of_shape(shape_id, [&](int contact) { remove_contact(contact); });
    Shape& shape = shapes_[shape_id];
    for (int& id = shape.first_piece; id != none; id = pieces_[id].next) {
        if (bodies_[shape.body].enabled) broad_phase_.remove(id);
        pieces_.remove(id);
    }
}

Box World::roomy_box(int body_id, const Box& tight) const {
    const Body& body = bodies_[body_id];
    if (body.kind == BodyKind::fixed) return tight;
    const Room& room = graph_.contacts.degree(body_id) < crowd ? room_alone : room_in_crowd;
    const float size = tight.cost() / 2;
    Box box = tight.grown(std::min(room.share_of_size * size, max_room));
    const Vec travel = last_dt_ * body.velocity;
    const float distance = std::abs(travel.x) + std::abs(travel.y), most = room.most_ahead * size;
    if (!(distance > 0 && distance < most)) return box;  // the next step would outrun it anyway
    const Vec ahead = std::min(room.steps_ahead, most / distance) * travel;
    (ahead.x < 0 ? box.low : box.high)[0] += ahead.x;
    (ahead.y < 0 ? box.low : box.high)[1] += ahead.y;
    return box;
}

void World::insert_piece(int id) {
    const Piece& piece = pieces_[id];
    const Body& body = bodies_[piece.body];
    const Box tight = piece.convex.bounds(pose_of(body)).grown(contact_margin / 2);
    const bool is_static = body.kind == BodyKind::fixed;
    broad_phase_.insert(id, roomy_box(piece.body, tight), is_static);
    if (is_static && last_dt_ > 0 && !shapes_[piece.shape].surface.sensor) wake_near(tight);
}

void World::wake_near(const Box& box) {
    broad_phase_.refresh();
    std::vector<int> near;
    broad_phase_.moving_tree().query(box, [&](int piece) { near.push_back(pieces_[piece].body); });
    std::sort(near.begin(), near.end());
    for (int body : near) disturb(body);
}

// Notes a new box for each piece that has left its own.
void World::find_refits(Body& body, int member) {
    const Pose pose = pose_of(body);
    float slack = infinity;
    for_each_piece(body, [&](int id, const Piece& piece) {
        const Box tight = piece.convex.bounds(pose).grown(contact_margin / 2);
        float clearance = broad_phase_.box_of(id).clearance(tight);
        if (!(clearance >= 0) || !std::isfinite(pose.origin.x + pose.origin.y)) {
            const Box roomy = roomy_box(piece.body, tight);
            clearance = roomy.clearance(tight);
            refits_.add(member, {id, roomy});
        }
        slack = std::min(slack, clearance);
    });
    body.slack = slack;
}

void World::apply_refits() {
    std::vector<Refit>& refits = refits_.in_any_order();
    for (const Refit& refit : refits) broad_phase_.move(refit.piece, refit.box);
    refits.clear();
}

}  // namespace physplug::planar
