// Copies of a world. Arrays have a row for each world, and a column for each body, joint or ray.
#include "planar/world.h"
#include "python/world_binding.h"
#include "soft/ensemble.h"
#include "spatial/world.h"

namespace physplug::python {
namespace {

using Ids = Input<std::int32_t, -1>;
using Marks = Input<bool, -1>;
using FlagsOut = Output<bool, -1, -1>;
template <class Value>
using Cells = std::conditional_t<columns_of<Value> == 1, Input<double, -1, -1>,
                                 Input<double, -1, -1, columns_of<Value>>>;
template <class Value>
using CellsOut = std::conditional_t<columns_of<Value> == 1, Output<double, -1, -1>,
                                    Output<double, -1, -1, columns_of<Value>>>;
using Scalars = Cells<float>;
using ScalarsOut = CellsOut<float>;

template <class Space>
class Batch {
    using World = typename Space::World;
    using Body = typename Space::Body;
    using Vec = typename Space::Vec;
    using Point = typename Space::Point;
    using Spin = typename Space::Spin;
    using Attitude = typename Space::Attitude;
    using Vectors = Cells<Vec>;
    using VectorsOut = CellsOut<Vec>;

    static void fetch_body(const World& world, int id) { world.fetch_body(id); }
    static void fetch_joint(const World& world, int id) { world.fetch_joint(id); }

public:
    Batch(Guarded<World>& original, int count, int threads)
        : start_(original.to_change()), threads_(Team(threads).size()), ensembles_(threads_) {
        start_.resources.threads = 1;
        members_.assign(std::size_t(std::max(count, 0)), {start_, {}});
    }

    void step(double dt, int count) {
        in_ranges([&](int first, int end, int thread) {
            for (; first < end; first += ensemble_size) {
                const std::span members(members_.data() + first, std::min(ensemble_size, end - first));
                World* worlds[ensemble_size];
                for (std::size_t i = 0; i < members.size(); ++i) worlds[i] = &members[i].world;
                for (int i = 0; i < count; ++i) {
                    for (Member& member : members) member.apply_pushes();
                    ensembles_[thread].step({worlds, members.size()}, float(dt));
                }
                for (Member& member : members) member.pushes.clear();
            }
        });
    }

    void reset(const Marks& worlds) {
        require_rows(members_.size(), worlds);
        in_parallel([&](Member& member, std::size_t row) {
            if (worlds.data()[row]) {
                member.world = start_;
                member.pushes.clear();
            }
        });
    }

    void read_bodies(const Ids& bodies, VectorsOut positions, CellsOut<Attitude> rotations,
                     VectorsOut velocities, CellsOut<Spin> spins, FlagsOut sleeping) {
        require_cells(bodies.size(), positions, rotations, velocities, spins, sleeping);
        for_each_cell<fetch_body>(bodies, [&](World& world, int id, std::size_t cell) {
            const Body& body = world.body(id);
            put_row(positions.data(), cell, world.position(id));
            put_row(rotations.data(), cell, world.attitude(id));
            put_row(velocities.data(), cell, body.velocity);
            put_row(spins.data(), cell, body.spin);
            sleeping.data()[cell] = world.is_sleeping(id);
        });
    }

    void write_bodies(const Marks& worlds, const Ids& bodies, const Vectors& positions,
                      const Cells<Attitude>& rotations, const Vectors& velocities, const Cells<Spin>& spins) {
        require_cells(bodies.size(), positions, rotations, velocities, spins);
        for_each_marked(worlds, bodies, [&](World& world, int id, std::size_t cell) {
            const auto given = [&](const auto& array, auto present) {
                return array.is_valid() ? row_of<decltype(present)>(array.data(), cell) : present;
            };
            const Body& body = world.body(id);
            if (positions.is_valid() || rotations.is_valid())
                world.set_pose(id, given(positions, world.position(id)),
                               given(rotations, world.attitude(id)));
            if (velocities.is_valid() || spins.is_valid())
                world.set_velocity(id, given(velocities, body.velocity), given(spins, body.spin));
        });
    }

    void set_masses(const Marks& worlds, const Ids& bodies, const Scalars& masses) {
        set_each(worlds, bodies, masses,
                 [](World& world, int id, double mass) { world.set_mass(id, float(mass)); });
    }

    void set_friction(const Marks& worlds, const Ids& bodies, const Scalars& friction) {
        set_each(worlds, bodies, friction,
                 [](World& world, int id, double its) { world.set_friction(id, float(its)); });
    }

    void apply_forces(const Ids& bodies, const Vectors& forces, const Cells<Spin>& torques) {
        require_cells(bodies.size(), forces, torques);
        for_each_cell<fetch_body>(bodies, [&](World& world, int id, std::size_t cell) {
            world.body(id);
            const Push push{id, row_of<Vec>(forces.data(), cell), row_of<Spin>(torques.data(), cell)};
            if (push.force != Vec{} || push.torque != Spin{})
                members_[cell / bodies.size()].pushes.push_back(push);
        });
    }

    void contact_forces(const Ids& bodies, VectorsOut forces) {
        require_cells(bodies.size(), forces);
        for_each_cell<fetch_body>(bodies, [&](World& world, int id, std::size_t cell) {
            put_row(forces.data(), cell, world.contact_force(id));
        });
    }

    void touching(const Ids& bodies, FlagsOut result) {
        require_cells(bodies.size(), result);
        for_each_cell<fetch_body>(bodies, [&](World& world, int id, std::size_t cell) {
            result.data()[cell] = world.is_touching(id);
        });
    }

    void read_joints(const Ids& joints, const Marks& turning, ScalarsOut positions, ScalarsOut speeds,
                     ScalarsOut efforts) {
        require_rows(joints.size(), turning);
        require_cells(joints.size(), positions, speeds, efforts);
        for_each_cell<fetch_joint>(joints, [&](World& world, int id, std::size_t cell) {
            const JointReading reading =
                turning.data()[cell % joints.size()] ? world.joint_turning(id) : world.joint_travel(id);
            positions.data()[cell] = reading.position;
            speeds.data()[cell] = reading.speed;
            efforts.data()[cell] = world.joint(id).load.motor_effort + 0.0f;
        });
    }

    void drive_joints(const Ids& joints, const Scalars& speeds, const Scalars& max_efforts,
                      const Scalars& targets) {
        require_cells(joints.size(), speeds, max_efforts, targets);
        for_each_cell<fetch_joint>(joints, [&](World& world, int id, std::size_t cell) {
            Drive drive = world.joint(id).driven();
            if (speeds.is_valid()) drive.speed = float(speeds.data()[cell]);
            if (max_efforts.is_valid()) drive.max_effort = float(max_efforts.data()[cell]);
            if (targets.is_valid()) drive.target = float(targets.data()[cell]);
            world.drive_joint(id, drive);
        });
    }

    void command_drives(const Marks& worlds, const Ids& joints, unsigned field, const Scalars& values) {
        set_each(worlds, joints, values,
                 [&](World& world, int id, double value) { command_drive(world, id, field, value); });
    }

    void count_turns(const Marks& worlds, const Ids& joints, const Scalars& angles) {
        set_each(worlds, joints, angles,
                 [](World& world, int id, double near) { world.count_turns(id, near); });
    }

    void cast_rays(const Vectors& starts, const Vectors& ends, unsigned mask, ScalarsOut fractions) {
        const std::size_t rays = fractions.shape(1);
        require_cells(rays, starts, ends, fractions);
        in_parallel([&](Member& member, std::size_t row) {
            thread_local std::vector<typename World::ShapeHit> hits;
            for (std::size_t cell = row * rays; cell < (row + 1) * rays; ++cell) {
                member.world.cast_ray(row_of<Point>(starts.data(), cell), row_of<Point>(ends.data(), cell),
                                      {mask, false, {}}, true, hits);
                fractions.data()[cell] = hits.empty() ? 1 : hits[0].hit.fraction;
            }
        });
    }

private:
    static constexpr int ensemble_size = 16;

    struct Push {
        int body;
        Vec force;
        Spin torque;
    };
    struct Member {
        World world;
        std::vector<Push> pushes;

        void apply_pushes() {
            for (const Push& push : pushes) world.apply_force(push.body, push.force, push.torque, true);
        }
    };

    // An array that is None passes.
    template <class... Arrays>
    void require_cells(std::size_t columns, const Arrays&... arrays) const {
        if (((arrays.is_valid() && (arrays.shape(0) != members_.size() || arrays.shape(1) != columns)) ||
             ...)) {
            throw std::invalid_argument(
                "an array does not have a row for each world and a column for each id");
        }
    }

    template <auto fetch, class Visit>
    void for_each_cell(const Ids& ids, Visit visit) {
        if (phase_ != Phase::idle) throw WorldInUse();
        constexpr std::size_t ahead = 4;
        const std::span columns(ids.data(), ids.size());
        std::size_t cell = 0;
        for (std::size_t row = 0; row < members_.size(); ++row) {
            const World& coming = members_[std::min(row + ahead, members_.size() - 1)].world;
            for (int id : columns) {
                fetch(coming, id);
                visit(members_[row].world, id, cell++);
            }
        }
    }

    template <class Visit>
    void for_each_marked(const Marks& worlds, const Ids& ids, Visit visit) {
        if (phase_ != Phase::idle) throw WorldInUse();
        require_rows(members_.size(), worlds);
        for (std::size_t row = 0; row < members_.size(); ++row) {
            for (std::size_t i = 0; i < ids.size() && worlds.data()[row]; ++i)
                visit(members_[row].world, ids.data()[i], row * ids.size() + i);
        }
    }

    template <class Set>
    void set_each(const Marks& worlds, const Ids& ids, const Scalars& values, Set set) {
        require_cells(ids.size(), values);
        for_each_marked(worlds, ids,
                        [&](World& world, int id, std::size_t cell) { set(world, id, values.data()[cell]); });
    }

    template <class Visit>
    void in_ranges(Visit visit) {
        if (phase_ != Phase::idle) throw WorldInUse();
        const PhaseScope scope(phase_, Phase::stepping);
        const nb::gil_scoped_release released;
        Team(threads_).share(int(members_.size()), 1, visit);
    }

    template <class Visit>
    void in_parallel(Visit visit) {
        in_ranges([&](int first, int end, int) {
            for (int row = first; row < end; ++row) visit(members_[row], std::size_t(row));
        });
    }

    World start_;
    int threads_;
    std::vector<Ensemble<Space>> ensembles_;  // by thread
    std::vector<Member> members_;
    Phase phase_ = Phase::idle;
};

template <class Space>
void bind_batch(nb::module_& module, const char* name) {
    using B = Batch<Space>;
    nb::class_<B>(module, name)
        .def(nb::init<Guarded<typename Space::World>&, int, int>())
        .def("step", &B::step)
        .def("reset", &B::reset)
        .def("read_bodies", &B::read_bodies, "bodies"_a, "positions"_a.noconvert(), "rotations"_a.noconvert(),
             "velocities"_a.noconvert(), "spins"_a.noconvert(), "sleeping"_a.noconvert())
        .def("write_bodies", &B::write_bodies, "worlds"_a, "bodies"_a, "positions"_a.none(),
             "rotations"_a.none(), "velocities"_a.none(), "spins"_a.none())
        .def("apply_forces", &B::apply_forces)
        .def("touching", &B::touching, "bodies"_a, "touching"_a.noconvert())
        .def("contact_forces", &B::contact_forces, "bodies"_a, "forces"_a.noconvert())
        .def("read_joints", &B::read_joints, "joints"_a, "turning"_a, "positions"_a.noconvert(),
             "speeds"_a.noconvert(), "efforts"_a.noconvert())
        .def("drive_joints", &B::drive_joints, "joints"_a, "speeds"_a.none(), "max_efforts"_a.none(),
             "targets"_a.none())
        .def("command_drives", &B::command_drives)
        .def("count_turns", &B::count_turns)
        .def("set_masses", &B::set_masses)
        .def("set_friction", &B::set_friction)
        .def("cast_rays", &B::cast_rays, "starts"_a, "ends"_a, "mask"_a, "fractions"_a.noconvert());
}

}  // namespace

void bind_batches(nb::module_& module) {
    bind_batch<planar::Space>(module, "Batch2");
    bind_batch<spatial::Space>(module, "Batch3");
}

}  // namespace physplug::python
