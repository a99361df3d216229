// Shapes, and the broad phase. ODE's space holds a fat box for each piece that can move, and is asked for
// pairs again only when a piece leaves its box. It would pair static pieces too, so those are in a tree.
#include "world/world.hpp"

namespace shim {
namespace {

constexpr double spare_room = 0.03;
constexpr double substeps_of_room = 6;
// A body that was added asleep wakes when another's shape is this near.
constexpr double dozing_distance = 0.2;

bool joint_forbids(const Body* a, const Body* b) {
    return std::ranges::any_of(
        (a->joints.size() < b->joints.size() ? a : b)->joints, [&](const Joint* joint) {
            return !joint->collide &&
                   std::minmax<const Body*>(joint->first, joint->second) == std::minmax(a, b);
        });
}

}  // namespace

void World::add_shape(int id, Body& body, const ShapeSettings& settings, Pieces pieces) {
    Shape& shape = shapes.add(id);
    static_cast<ShapeSettings&>(shape) = settings;
    shape.id = id;
    shape.body = &body;
    if (!body.dozing || body.stepped) wake(body);
    add_pieces(shape, std::move(pieces));
}

void World::update_shape(Shape& shape, const ShapeSettings& settings) {
    wake(*shape.body);
    wake_neighbours(*shape.body);
    static_cast<ShapeSettings&>(shape) = settings;
    shape.body->moved_at = ++clock_;
    pairs_stale_ = true;
}

void World::add_pieces(Shape& shape, Pieces pieces) {
    shape.pieces = std::move(pieces);
    for (const auto& added : shape.pieces) {
        Piece& piece = *added;
        piece.shape = &shape;
        piece.body = shape.body;
        piece.serial = ++clock_;
        piece.room = {{infinity, 0, 0}, {}};
        piece.slot = piece.body->pieces.size();
        piece.body->pieces.push_back(&piece);
        if (!piece.body->asleep) piece.body->moved_at = ++clock_;
        measure(piece);
        if (in_range(piece.body->now)) cover(piece);
    }
}

void World::replace_pieces(Shape& shape, Pieces pieces) {
    Body& body = *shape.body;
    wake(body);
    for (Pair* pair : body.pairs) {
        if (!pair->first || (pair->first->shape != &shape && pair->second->shape != &shape)) continue;
        if (pair->links()) {
            wake(pair->first_body());
            wake(pair->second_body());
        }
        pair->first = pair->second = nullptr;
    }
    for (const auto& piece : shape.pieces) {
        body.pieces[piece->slot] = body.pieces.back();
        body.pieces[piece->slot]->slot = piece->slot;
        body.pieces.pop_back();
        if (piece->proxy) ode::dGeomDestroy(piece->proxy);
        if (!piece->proxy) statics_.reset();
    }
    pairs_stale_ = true;
    add_pieces(shape, std::move(pieces));
}

void World::remove_shape(int id) {
    replace_pieces(shapes[id], {});
    shapes.remove(id);
}

void World::measure(Piece& piece) {
    Vec3 center = piece.body->center;
    piece.reach = length(most(absolute(piece.core.lower - center), absolute(piece.core.upper - center)));
    // Only the part of a plane that is near other pieces matters.
    if (piece.solid && piece.solid->sort == Sort::plane) piece.reach = 100;
}

void World::cover(Piece& piece) {
    const Body& body = *piece.body;
    double swing = std::min(length(body.turn), 2.0) * piece.reach;
    Box box = piece.box().grown(swing + contact_margin);
    piece.path = box.swept(body.move);
    bool is_static = body.kind == Kind::fixed;
    if (is_static != !piece.proxy) {
        if (is_static) ode::dGeomDestroy(piece.proxy);
        piece.proxy = is_static ? nullptr : ode::dCreateBox(space_, 1, 1, 1);
        if (piece.proxy) ode::dGeomSetData(piece.proxy, &piece);
        // Unless it is new, it changes sides.
        if (piece.room.lower.x != infinity) statics_.reset();
    } else if (piece.room.holds(piece.path)) {
        return;
    }
    pairs_stale_ = true;
    double spare = body.dozing ? dozing_distance : spare_room + swing;
    piece.room = box.grown(spare).swept(substeps_of_room * body.move);
    if (is_static) return statics_.reset();
    // ODE's numbers may be floats, which must not round it smaller.
    Vec3 rounding = 1e-6 * (absolute(piece.room.lower) + absolute(piece.room.upper));
    ode::set(ode::dGeomBoxSetLengths, piece.proxy, piece.room.upper - piece.room.lower + rounding);
    ode::set(ode::dGeomSetPosition, piece.proxy, piece.room.middle());
}

bool World::may_collide(const Piece& a, const Piece& b) const {
    return a.body != b.body && (a.body->is_dynamic() || b.body->is_dynamic()) && a.body->enabled &&
           b.body->enabled && !(a.shape->sensor && b.shape->sensor) && filters_match(*a.shape, *b.shape) &&
           !(a.outline.is_bare_edge() && b.outline.is_bare_edge()) && !joint_forbids(a.body, b.body);
}

void World::refresh_pairs() {
    if (!std::exchange(pairs_stale_, false)) return;
    struct Search {
        const World& world;
        std::vector<std::pair<Piece*, Piece*>> found;
    } search{*this, {}};
    ode::dSpaceCollide(space_, &search, [](void* data, ode::Handle first, ode::Handle second) {
        auto& [world, found] = *static_cast<Search*>(data);
        auto *a = static_cast<Piece*>(ode::dGeomGetData(first)),
             *b = static_cast<Piece*>(ode::dGeomGetData(second));
        if (a->serial > b->serial) std::swap(a, b);
        if (world.may_collide(*a, *b)) found.emplace_back(a, b);
    });
    if (!statics_) {
        std::vector<BoxTree<Piece*>::Leaf> leaves;
        bodies.each([&](const Body& body) {
            for (Piece* piece : body.pieces) {
                if (!piece->proxy && piece->room.lower.x != infinity) leaves.push_back({piece->room, piece});
            }
        });
        statics_.emplace(std::move(leaves));
    }
    for (const Body* body : restless_bodies()) {
        for (Piece* piece : body->is_dynamic() ? std::span{body->pieces} : std::span<Piece* const>{}) {
            statics_->each_near(piece->room, [&](Piece* other) {
                if (!may_collide(*piece, *other)) return;
                search.found.push_back(piece->serial < other->serial ? std::pair{piece, other}
                                                                     : std::pair{other, piece});
            });
        }
    }
    for (const Pair& pair : pairs) {
        if (pair.touched || (pair.first && pair.prepared_at > step_start_)) {
            search.found.emplace_back(pair.first, pair.second);
        }
    }
    auto serials_of = [](const auto& pieces) {
        return std::pair{pieces.first->serial, pieces.second->serial};
    };
    std::ranges::sort(search.found, {}, serials_of);
    search.found.erase(std::unique(search.found.begin(), search.found.end()), search.found.end());

    std::vector<Pair> before = std::exchange(pairs, {});
    pairs.reserve(search.found.size());
    bodies.each([](Body& body) { body.pairs.clear(); });
    auto known = before.begin();
    for (const auto& pieces : search.found) {
        auto serials = serials_of(pieces);
        while (known != before.end() && known->serials < serials) ++known;
        bool is_known = known != before.end() && known->serials == serials;
        Pair& pair = is_known ? pairs.emplace_back(std::move(*known)) : pairs.emplace_back();
        std::tie(pair.first, pair.second) = pieces;
        pair.serials = serials;
        pair.first_body().pairs.push_back(&pair);
        pair.second_body().pairs.push_back(&pair);
    }
}

void World::rouse_dozers() {
    for (Pair& pair : pairs) {
        if (!pair.first_body().dozing && !pair.second_body().dozing) continue;
        if (pair.is_sensor() || !pair.first->path.grown(dozing_distance).meets(pair.second->path)) continue;
        for (Body* body : {&pair.first_body(), &pair.second_body()}) {
            if (body->dozing) wake(*body);
        }
    }
}

}  // namespace shim
