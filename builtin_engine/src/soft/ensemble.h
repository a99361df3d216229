// Steps several small worlds as one. Alone, each would leave most lanes empty, so their bodies and
// constraints are copied side by side, solved together, and copied back. No result changes.
#pragma once

#include "world/basic_world.h"

namespace physplug {

template <class Space>
class alignas(64) Ensemble {
public:
    using World = typename Space::World;

    // The worlds have the same settings and resources, and no hook.
    void step(std::span<World* const> worlds, float dt) {
        if (!(dt > 0)) return;
        dt = std::max(dt, shortest_step);
        members_.clear();
        awake_.clear();
        body_count_ = 0;
        contacts_.clear();
        joints_.clear();
        Team alone(1);
        for (std::size_t i = 0; i < worlds.size(); ++i) {
            // Between its steps, the rest of a batch pushes a world out of the cache. This stays inline:
            // GCC drops a call to a function that only prefetches.
            if (const World* next = worlds[std::min(i + 1, worlds.size() - 1)];
                next->bodies_.size() <= most_bodies) {
                for (const auto& body : next->bodies_) prefetch_lines(body);
                for (const auto& joint : next->joints_) prefetch_lines(joint);
                for (int id : next->graph_.contacts.awake()) prefetch_lines(next->contacts_[id]);
            }
            World* world = worlds[i];
            world->begin_step(dt, {}, alone);
            if (can_join(*world)) {
                join(*world);
            } else {
                world->run_solver(dt, alone);
                world->end_step(dt, {}, alone);
            }
        }
        if (members_.empty()) return;
        run_solver(*members_[0], alone);
        Place place;
        for (World* world : members_) {
            leave(*world, place);
            world->end_step(dt, {}, alone);
        }
    }

private:
    using Group = ConstraintSet::Group;
    static constexpr std::size_t most_bodies = 128;

    // A line at a time. GCC would copy a whole record with `rep movs`, which is slow to start.
    template <class Record>
    static Record& copy(const Record& from, Record& to) {
        for (std::size_t at = 0; at < sizeof to; at += alignof(Record))
            std::memcpy(reinterpret_cast<char*>(&to) + at, reinterpret_cast<const char*>(&from) + at,
                        alignof(Record));
        return to;
    }

    // The records of one set of constraints, and their groups.
    template <class Record, int kinds>
    struct Constraints {
        Table<Record> records;
        int count = 0;
        std::vector<Group> groups;

        Constraints() {
            for (int i = 0; i < ConstraintSet::colour_count * kinds; ++i)
                groups.push_back({i / kinds, i % kinds, {}});
        }

        void copy_in(const ConstraintSet& set, const Record* originals, int first_body) {
            for (const Group& group : set.groups()) {
                for (int id : group.ids) {
                    groups[group.colour * kinds + group.kind].ids.push_back(count);
                    Record& record = copy(originals[id], grown_to(records, count++));
                    record.body_a += first_body;
                    record.body_b += first_body;
                }
            }
        }

        void copy_out(const ConstraintSet& set, Record* originals, int first_body, int& next) const {
            for (const Group& group : set.groups()) {
                for (int id : group.ids) {
                    Record& record = copy(records[next++], originals[id]);
                    record.body_a -= first_body;
                    record.body_b -= first_body;
                }
            }
        }

        void clear() {
            count = 0;
            for (Group& group : groups) group.ids.clear();
        }
    };
    // Where a world's part of each array begins.
    struct Place {
        int body = 0, slot = 0, contact = 0, joint = 0;
    };

    static bool can_join(const World& world) {
        return !world.graph_.awake_bodies().empty() && world.bodies_.size() <= most_bodies &&
               world.step_.warm_start_scale == world.step_.h && world.island_count_ == 0 &&
               world.last_dt_ == world.usual_dt_ && !world.graph_.may_hold_gears();
    }

    void join(World& world) {
        const int first_body = body_count_;
        members_.push_back(&world);
        for (const auto& body : world.bodies_) copy(body, grown_to(bodies_, body_count_++));
        for (int id : world.graph_.awake_bodies()) awake_.push_back(first_body + id);
        contacts_.copy_in(world.graph_.contacts, world.step_.contacts, first_body);
        joints_.copy_in(world.graph_.joints, world.step_.joints, first_body);
    }

    void run_solver(const World& model, Team& team) {
        step_ = model.step_;
        step_.bodies = bodies_.data();
        step_.contacts = contacts_.records.data();
        step_.joints = joints_.records.data();
        slots_.provide(step_, awake_.size());
        solver_.plan(awake_, joints_.groups, contacts_.groups, World::kernel_sets(),
                     model.resources.instruction_set);
        solver_.run(&step_, model.settings_.substeps, model.settings_.iterations, team);
    }

    void leave(World& world, Place& place) const {
        contacts_.copy_out(world.graph_.contacts, world.step_.contacts, place.body, place.contact);
        joints_.copy_out(world.graph_.joints, world.step_.joints, place.body, place.joint);
        int slot = 0;
        for (int id : world.graph_.awake_bodies()) {
            copy(bodies_[place.body + id], world.bodies_[id]).slot = slot++;
        }
        std::copy_n(step_.velocities + place.slot, slot, world.step_.velocities);
        std::copy_n(step_.shifts + place.slot, slot, world.step_.shifts);
        place.body += int(world.bodies_.size());
        place.slot += slot;
    }

    std::vector<World*> members_;
    std::vector<int> awake_;
    Table<typename Space::Body> bodies_;
    int body_count_ = 0;
    Constraints<typename Space::Contact, contact_kind_count> contacts_;
    Constraints<typename Space::Joint, Space::joint_kind_count> joints_;
    typename World::Slots slots_;
    typename World::Step step_{};
    Solver solver_;
};

}  // namespace physplug
