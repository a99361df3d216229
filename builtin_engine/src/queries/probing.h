// What a probe overlaps, is nearest to, or would run into. Skins do not count.
//
// A pair is measured in the frame of the shape's body, which stays precise far from the world's origin.
#pragma once

#include <bit>

#include "queries/simplex.h"
#include "world/basic_world.h"

namespace physplug {

template <class Space>
class Probing {
    using World = typename Space::World;
    using Vec = typename World::Vec;
    using Point = typename World::Point;
    using Attitude = typename World::Attitude;
    using Pose = typename World::Pose;
    using Body = typename World::Body;
    using Convex = typename World::Convex;
    using Piece = typename World::Piece;
    using Box = typename World::Box;
    using Finding = typename World::Finding;
    static constexpr int dimensions = World::dimensions;

public:
    struct Probe {
        std::vector<Piece> pieces;
    };

    Probing(World& world, const QueryFilter& filter) : world_(world), filter_(filter) {
        world.broad_phase_.refresh();
    }

    // Nothing, if there is a mesh or a plane among them.
    static std::optional<Probe> probe_of(const World& world,
                                         const std::vector<typename World::Outline>& outlines) {
        Probe probe{world.cut_into_pieces(outlines)};
        if (!std::ranges::all_of(probe.pieces, World::is_solid, &Piece::convex)) return {};
        return probe;
    }

    // This and the next add to `shapes`, with repeats.
    void find_in_box(Point low, Point high, std::vector<int>& shapes) const {
        const Point middle = 0.5 * (low + high), half = 0.5 * (high - low);
        const Box box =
            placed_box(Box{coordinates(-single(half)), coordinates(single(half))}, single(middle), 0);
        const Box inside = Box{coordinates(single(low)), coordinates(single(high))};
        const auto test = [&](int id) {
            const Piece& piece = world_.pieces_[id];
            if (!world_.is_seen(piece, filter_)) return;
            const Body& body = world_.bodies_[piece.body];
            // Only what the piece can reach counts, or the corners of a vast box would drown it in rounding.
            const Box& around = world_.broad_phase_.box_of(id);
            const Point origin = World::origin_of(body);
            const auto corner = [&](Vec direction) {
                const auto way = coordinates(body.rotation(direction));
                auto at = parts_of(low), top = parts_of(high);
                for (int i = 0; i < dimensions; ++i) {
                    at[i] = way[i] > 0 ? std::min<double>(top[i], around.high[i] + 1)
                                       : std::max<double>(at[i], around.low[i] - 1);
                }
                return body.rotation.undo(single(std::bit_cast<Point>(at) - origin));
            };
            if (inside.clearance(around) > 0 || meets(piece.convex, corner, 0)) shapes.push_back(piece.shape);
        };
        world_.broad_phase_.static_tree().query(box.grown(2.4e-7f * length(single(half))), test);
        world_.broad_phase_.moving_tree().query(box.grown(2.4e-7f * length(single(half))), test);
    }

    void find_overlapping(const Probe& probe, Point position, Attitude attitude,
                          std::vector<int>& shapes) const {
        const Body holder = placed(position, attitude);
        for (const Piece& own : probe.pieces) {
            const auto test = [&](int id) {
                const Piece& piece = world_.pieces_[id];
                if (!world_.is_seen(piece, filter_)) return;
                const Pose pose = World::relative_pose(world_.bodies_[piece.body], holder);
                if (meets(piece.convex, support_of(own.convex, pose), own.convex.radius))
                    shapes.push_back(piece.shape);
            };
            const Box box = world_.tight_box(holder, own, 0);
            world_.broad_phase_.static_tree().query(box, test);
            world_.broad_phase_.moving_tree().query(box, test);
        }
    }

    std::optional<Finding> nearest(Point point, float within) const {
        Best best(within);
        const Piece dot{.convex = World::dot_piece()};
        const Body holder = placed(point, upright());
        const Box box = world_.tight_box(holder, dot, 0);
        search([&](const Box& other) { return distance_between(box, other); }, best.limit,
               [&](const Piece& piece) { measure(dot.convex, holder, piece, best); });
        return best.found;
    }

    // On the second, as seen from the first. Nothing, if the first has a mesh or a plane.
    std::optional<Finding> nearest_between(int first, int second) const {
        const auto &from = world_.checked_shape(first), &to = world_.checked_shape(second);
        const Body &holder = world_.bodies_[from.body], &body = world_.bodies_[to.body];
        Best best(infinity);
        const auto& pieces = world_.pieces_;
        for (int own = from.first_piece; own != none; own = pieces[own].next) {
            if (!World::is_solid(pieces[own].convex)) return {};
            const Box box = world_.tight_box(holder, pieces[own], 0);
            for (int id = to.first_piece; id != none; id = pieces[id].next) {
                if (distance_between(box, world_.tight_box(body, pieces[id], 0)) <= best.limit)
                    measure(pieces[own].convex, holder, pieces[id], best);
            }
        }
        return best.found;
    }

    std::optional<Finding> cast(const Probe& probe, Point start, Point end, Attitude attitude) const {
        Best best(1);
        const Body holder = placed(start, attitude);
        const Vec travel = single(end - start);
        for (const Piece& own : probe.pieces) {
            search(
                time_to_reach(world_.tight_box(holder, own, 0), travel), best.limit, [&](const Piece& piece) {
                    const Body& body = world_.bodies_[piece.body];
                    const Pose pose = World::relative_pose(body, holder);
                    const Vec way = body.rotation.undo(travel);
                    const auto bound_in = [&](const Pose& frame) {
                        return time_to_reach(box_in(frame, support_of(own.convex, pose), own.convex.radius),
                                             frame.rotation.undo(way));
                    };
                    World::search_parts(piece.convex, bound_in, best.limit, [&](int part) {
                        if (const auto hit =
                                first_meeting(own.convex, pose, way, piece.convex, part, best.limit))
                            best.offer(piece.shape, body, *hit);
                    });
                });
        }
        return best.found;
    }

private:
    // A Finding in the frame of the shape's body.
    struct Reading {
        double measure;
        Point point, normal;
    };

    struct Best {
        float limit;  // for the trees
        double most;
        std::optional<Finding> found;

        explicit Best(float bound) : limit(bound), most(bound) {}
        // Ties go by id, so that the order of the tree cannot matter.
        void offer(int shape, const Body& body, const Reading& r) {
            if (!(r.measure < most || (r.measure == most && (!found || shape < found->shape)))) return;
            most = r.measure;
            limit = std::max(float(most), 0.0f);
            found = {shape, most,
                     World::origin_of(body) + body.rotation(single(r.point)).template as<double>(),
                     body.rotation(single(r.normal))};
        }
    };

    static Vec single(Point point) { return point.template as<float>(); }
    static auto parts_of(Point point) { return std::bit_cast<std::array<double, dimensions>>(point); }

    static Attitude upright() {
        if constexpr (dimensions == 2) {
            return 0;
        } else {
            return Body{}.rotation;
        }
    }

    static Body placed(Point position, Attitude attitude) {
        Body body;
        World::place(body, position, attitude);
        return body;
    }

    static auto support_of(const Convex& convex, const Pose& pose) {
        return
            [&](Vec direction) { return pose(World::support(convex, none, pose.rotation.undo(direction))); };
    }

    static Box box_in(const Pose& frame, auto support, float radius) {
        Box box;
        for (int i = 0; i < dimensions; ++i) {
            typename Box::Point parts{};
            parts[i] = 1;
            const Vec axis = frame.rotation(vector_of<Vec>(parts));
            box.low[i] = coordinates(frame.undo(support(-axis)))[i];
            box.high[i] = coordinates(frame.undo(support(axis)))[i];
        }
        return box.grown(radius + 1e-6f * (length(vector_of<Vec>(box.low)) + length(frame.origin) + 1e-3f));
    }

    static float distance_between(const Box& a, const Box& b) {
        float square = 0;
        for (int i = 0; i < dimensions; ++i) {
            const float gap = std::max({a.low[i] - b.high[i], b.low[i] - a.high[i], 0.0f});
            square += gap * gap;
        }
        return std::sqrt(square);
    }

    // A box's lower corner is a ray against the others, grown downwards by its size.
    static auto time_to_reach(const Box& box, Vec travel) {
        auto inverse = coordinates(travel);
        for (float& part : inverse) part = std::abs(part) > 1e-20f ? 1 / part : 1e20f;
        return [box, inverse](Box other) {
            for (int i = 0; i < dimensions; ++i) other.low[i] -= box.high[i] - box.low[i];
            return other.grown(1e-6f * box.mean_side()).entry(box.low, inverse, 1);
        };
    }

    void search(auto bound, const float& limit, auto visit) const {
        for (const auto* tree : {&world_.broad_phase_.static_tree(), &world_.broad_phase_.moving_tree()}) {
            tree->search(bound, limit, [&](int id) {
                if (world_.is_seen(world_.pieces_[id], filter_)) visit(world_.pieces_[id]);
            });
        }
    }

    // What floats cannot tell from touching.
    static double rounding_of(auto support) {
        Vec diagonal{};
        diagonal.x = 0.6f;
        diagonal.y = 0.8f;
        return 1.2e-7 * (length(support(diagonal)) + length(support(-diagonal))) + 1e-12;
    }

    // Between the cores, with the probe's moved by `shift`. The normal is zero if they meet.
    static Reading between_cores(const Convex& convex, int part, auto support, Point shift, double rounding) {
        const auto own = [&](Point way) { return support(single(way)).template as<double>() + shift; };
        if (const auto plane = World::as_half_space(convex)) {
            const Point normal = plane->normal.template as<double>(), lowest = own(-normal);
            const double height = dot(lowest - plane->point.template as<double>(), normal);
            return {height, lowest - height * normal, normal};
        }
        const auto theirs = [&](Point way) {
            return World::support(convex, part, single(way)).template as<double>();
        };
        const auto [point, _, between] = nearest_points_of<Point>(theirs, own, rounding);
        const double distance = std::sqrt(dot(between, between));
        return {distance, point, distance > 0 ? (1 / distance) * between : Point{}};
    }

    static bool meets(const Convex& convex, auto support, float radius) {
        const double rounding = rounding_of(support), reach = double(radius) + convex.radius;
        bool met = false;
        const auto bound_in = [&](const Pose& frame) {
            return [box = box_in(frame, support, radius)](const Box& other) {
                return distance_between(box, other);
            };
        };
        World::search_parts(convex, bound_in, 0.0f, [&](int part) {
            met = met ||
                  between_cores(convex, part, support, {}, rounding).measure <= reach * (1 + 1e-7) + rounding;
        });
        return met;
    }

    static Reading separation(const Convex& own, const Pose& pose, Point shift, const Convex& convex,
                              int part) {
        const auto support = support_of(own, pose);
        const double rounding = rounding_of(support);
        Reading r = between_cores(convex, part, support, shift, rounding);
        if (r.normal == Point{}) {
            // The contact code knows the way out. Just beyond it, the nearest point is the deepest.
            Pose shifted = pose, still = World::relative_pose(Body{}, Body{});
            shifted.origin += single(shift);
            const auto gap = World::gap_between(own, shifted, convex, still, part);
            const double depth = std::max(-gap.separation - own.rounding() - convex.rounding(), 0.0f);
            const double out = 1.001 * depth + 16 * rounding;
            const Point normal = -gap.normal.template as<double>();
            r = {-depth, between_cores(convex, part, support, shift + out * normal, rounding).point, normal};
        }
        return {r.measure - own.radius - convex.radius, r.point + double(convex.radius) * r.normal, r.normal};
    }

    void measure(const Convex& own, const Body& holder, const Piece& piece, Best& best) const {
        const Body& body = world_.bodies_[piece.body];
        const Pose pose = World::relative_pose(body, holder);
        const auto bound_in = [&](const Pose& frame) {
            return [box = box_in(frame, support_of(own, pose), own.radius)](const Box& other) {
                return distance_between(box, other);
            };
        };
        World::search_parts(piece.convex, bound_in, best.limit, [&](int part) {
            best.offer(piece.shape, body, separation(own, pose, {}, piece.convex, part));
        });
    }

    // The distance is convex in time, so Newton's method never oversteps. It aims a hair short, to keep a
    // normal.
    static std::optional<Reading> first_meeting(const Convex& own, const Pose& pose, Vec travel,
                                                const Convex& convex, int part, float limit) {
        const Point way = travel.template as<double>();
        const double hair = 4 * rounding_of(support_of(own, pose)) + 2e-7 * (own.radius + convex.radius);
        double t = 0;
        for (int i = 0; i < max_advances; ++i) {
            const Reading r = separation(own, pose, t * way, convex, part);
            const double closing = -dot(way, r.normal);
            const bool touches = r.measure <= 3 * hair;
            if (!(closing > (touches ? least_closing * length(travel) : 0))) return {};
            if (touches) {
                t += std::max(r.measure, 0.0) / closing;
                return t <= limit ? std::optional(Reading{t, r.point, r.normal}) : std::nullopt;
            }
            t += (r.measure - 2 * hair) / closing;
            if (t > limit) return {};
        }
        return {};
    }

    // The sine of the flattest angle at which a probe runs into what it touches, and does not slide along it.
    static constexpr double least_closing = 1e-3;

    World& world_;
    QueryFilter filter_;
};

}  // namespace physplug
