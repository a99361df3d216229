// The contacts, or the joints, of a world as the edges of a coloured graph over its bodies.
//
// No two constraints of a colour share a body that can move, so a colour can be solved in any order: in
// lanes of any width and on any number of threads, with the same result.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/pool.h"

namespace physplug {

class ConstraintSet {
public:
    // Colour 0 takes what fits in no other, and is solved one constraint at a time.
    static constexpr int overflow = 0;
    static constexpr int colour_count = 24;

    struct Edge {
        int body[2] = {none, none};
        int next[2] = {none, none};  // half-edges: 2 * id + side
        int previous[2] = {none, none};
        int awake_index = none;
        int group_index = none;
        std::uint8_t colour = 0;
        std::uint8_t kind = 0;   // which kernels solve it
        bool binds = false;      // it can push, so it is solved while awake and joins its bodies' islands
        bool is_direct = false;  // the direct solver has it, so it takes no colour
    };

    // The awake, binding constraints of one colour and kind.
    struct Group {
        int colour, kind;
        std::vector<int> ids;
        void transfer(Archive& archive) { archive(colour, kind, ids); }
    };

    // `first_serial_kind` and later kinds always go in the overflow.
    ConstraintSet(bool ground_last, int first_serial_kind)
        : ground_last_(ground_last), first_serial_kind_(first_serial_kind) {}

    void add_body(int body) { grown_to(nodes_, body) = {}; }
    void add(int id, int body_a, int body_b, int kind);
    void remove(int id);
    void set_awake(int id, bool awake);
    void colour(int id, bool a_is_static, bool b_is_static);
    void uncolour(int id);
    // Checks the lists, and that no two constraints of a colour share a body that `moves`.
    void validate(const std::function<bool(int body)>& moves) const;

    Edge& operator[](int id) { return edges_[id]; }
    const Edge& operator[](int id) const { return edges_[id]; }
    int size() const { return size_; }
    int degree(int body) const { return nodes_[body].degree; }
    bool is_active(int id) const { return edges_[id].awake_index != none && edges_[id].binds; }
    bool constrains(int body) const { return nodes_[body].grouped > 0; }
    const std::vector<int>& awake() const { return awake_; }
    // In the order of solving.
    const std::vector<Group>& groups() const { return groups_; }
    std::uint64_t revision() const { return revision_; }
    void transfer(Archive& archive) { archive(edges_, nodes_, awake_, groups_, size_); }

    // Calls `visit(id, other_body)` for each constraint on a body. It may remove that constraint.
    template <class Visit>
    void for_each_on(int body, Visit visit) const {
        for (int half = nodes_[body].first; half != none;) {
            const int id = half / 2, side = half % 2;
            half = edges_[id].next[side];
            visit(id, edges_[id].body[1 - side]);
        }
    }

    // Whether `test(id, other_body)` holds for some constraint on a body.
    template <class Test>
    bool any_on(int body, Test test) const {
        for (int half = nodes_[body].first; half != none; half = edges_[half / 2].next[half % 2]) {
            if (test(half / 2, edges_[half / 2].body[1 - half % 2])) return true;
        }
        return false;
    }

    // Whether `test(id)` holds for some constraint between two bodies.
    template <class Test>
    bool any_between(int a, int b, Test test) const {
        if (degree(b) < degree(a)) std::swap(a, b);
        return any_on(a, [&](int id, int other) { return other == b && test(id); });
    }

private:
    struct Node {
        int first = none;
        int degree = 0;
        std::uint32_t colours = 0;
        int grouped = 0;  // how many of its constraints have a colour, or are in the overflow
    };

    std::vector<int>& group_to_change(const Edge& edge);

    bool ground_last_;
    int first_serial_kind_;
    Table<Edge> edges_;
    std::vector<Node> nodes_;
    std::vector<int> awake_;
    std::vector<Group> groups_;
    int size_ = 0;
    std::uint64_t revision_ = 0;
};

}  // namespace physplug
