// Contacts at the seams between flush pieces of ground, in any dimension.
//
// A pair's manifold knows only its own two pieces, so a rider meets the edge of the next tile as it would a
// kerb. That contact is false if a neighbour reaches the same edge under the rider, and goes on from it along
// the normal: the neighbour is then nearer to the rider, and carries it. The neighbours' order has no
// bearing.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace physplug {

// One manifold between a rider and a piece of ground, in the frame of the ground's body.
template <class Vec>
struct Seam {
    // Shares of the rider's size.
    static constexpr float flush = 0.002f;      // the most that flush pieces are apart
    static constexpr float inset = 0.05f;       // how far under the rider a neighbour must reach
    static constexpr float sink = 0.5f;         // how deep it may be pressed in, and still ride
    static constexpr float buried_sink = 0.1f;  // the same, in a hollow
    // Sines.
    static constexpr float level = 1e-4f;    // more than rounding gives
    static constexpr float slight = 0.005f;  // a curved contact that leans less is as good as a face's
    static constexpr float steep = 0.1f;     // and so is a flat one

    Vec normal;       // towards the rider
    Vec point;        // the deepest, on the ground's core
    Vec rider;        // its middle
    float size;       // the rider's
    bool curved;      // the points would move if the normal did
    float ahead = 0;  // how far the rider was moved to find them

    bool hidden = false;
    bool levelled = false;  // the contact is true, with `face_normal` for its normal
    Vec face_normal{};
    Vec buried_face{};
    Vec top{};  // of the faces that hide it, the one that the rider is least below
    float top_depth = INFINITY;

    float tolerance() const { return flush * size + 5e-7f * length(point); }

    // Whether `way`, from a contact point to a point of a neighbour, leads upwards.
    static bool rises(Vec way, Vec up, float tolerance) {
        return dot(way, up) > tolerance + level * length(way);
    }

    // Whether the rider could be on a face of the ground, and the contact at that face's edge.
    bool borders(Vec up, float offset) const {
        if (!(dot(up, rider) > offset)) return false;
        const Vec lean = up - dot(up, normal) * normal;
        // Only a steep side can be met below its edge.
        const float depth = dot(lean, lean) > steep * steep ? sink * size + ahead : tolerance();
        return dot(lean, lean) > level * level && std::abs(offset - dot(up, point)) <= depth;
    }

    // Judges by a face that `borders`, which the rider reaches `depth` below. If it `slips`, it needs no
    // neighbour to carry it over the edge.
    // `covers(point, up)` tells if a neighbour holds a point and, unless `up` is zero, rises from it that
    // way. `is_solid(point)` tells if any ground holds one.
    template <class Covers, class IsSolid>
    void judge(Vec up, float offset, float depth, bool slips, Covers covers, IsSolid is_solid) {
        const Vec lean = up - dot(up, normal) * normal;
        const float square = dot(lean, lean);
        Vec edge = point;
        // Up the side, as the foot of a real step is covered too.
        if (square > steep * steep) edge += ((offset - dot(up, point)) / square) * lean;
        // Along the edge, as the end of a real kerb may be covered by another that runs beside the rider.
        Vec inward = rider - edge;
        inward -= dot(inward, normal) * normal;
        inward -= (dot(inward, lean) / square) * lean;
        edge += (inset * size / std::max(length(inward), inset * size)) * inward;
        // One that only lies on the face, as the parts of a hill do on each other, leads away from the rider.
        const Vec onward = (1 / std::sqrt(square)) * (normal - dot(up, normal) * up);
        if (!slips && !(covers(edge, normal) && (square > 1 - level || covers(edge, onward)))) return;

        const float most = curved ? slight : steep;
        if (is_solid(edge + 4 * tolerance() * up)) {
            // In a hollow, even a buried side stops a spike from wedging under the wall. Only what slides
            // along the hollow, and so grazes two faces, is let by.
            if (depth > buried_sink * size) return;
            if (buried_face == Vec{}) buried_face = up;
            hidden |= dot(up, buried_face) < 0.5f;
        } else if (square < most * most) {
            // Were it hidden, each tile at a hair's gap would leave the rider to the other.
            if (dot(up, normal) > dot(face_normal, normal)) face_normal = up;
            levelled = face_normal != Vec{};
        } else {
            hidden = true;
            if (depth < top_depth) top = up;
            top_depth = std::min(depth, top_depth);
        }
    }

    // A corner that has sunk into a seam has a false contact with both sides, and must still be carried. So
    // the rider's lowest point stands on the top, if that is where it is. Gives the top's point and that one.
    // `lowest(up)` is on the rider's surface, and `holds(point)` asks the ground's core.
    std::optional<std::pair<Vec, Vec>> footing(auto lowest, auto holds, float ground_rounding) const {
        if (levelled || top == Vec{}) return {};
        const Vec on_rider = lowest(top), on_core = on_rider + top_depth * top;
        if (!holds(on_core)) return {};
        return std::pair(on_core + ground_rounding * top, on_rider);
    }

    // Empties or levels the manifold. `face` is `face_normal` as the manifold would have it.
    template <class Manifold>
    void apply(Manifold& m, Vec face, float rounding_a, float rounding_b) const {
        if (!levelled) {
            if (hidden) m.count = 0;
            return;
        }
        const Vec change = face - m.normal;
        for (int i = 0; i < m.count; ++i) {
            m.points[i].on_a += rounding_a * change;
            m.points[i].on_b -= rounding_b * change;
        }
        m.normal = face;
        m.curved = false;
    }
};

}  // namespace physplug
