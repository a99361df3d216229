// Copies of a 2D world. Arrays have a row for each world, and a column for each body, joint or ray.
#include "python/planar_types.h"
#include "soft/ensemble.h"

namespace physplug::python {
namespace {

using namespace planar;
using namespace nb::literals;
using Ids = Input<std::int32_t, -1>;
using Marks = Input<bool, -1>;
using Scalars = Input<double, -1, -1>;
using Vectors = Input<double, -1, -1, 2>;
using ScalarsOut = Output<double, -1, -1>;
using VectorsOut = Output<double, -1, -1, 2>;
using FlagsOut = Output<bool, -1, -1>;

Point point_at(const Vectors& array, std::size_t cell) {
    return {array.data()[2 * cell], array.data()[2 * cell + 1]};
}
Vec vector_at(const Vectors& array, std::size_t cell) { return point_at(array, cell).as<float>(); }
void put(const VectorsOut& array, std::size_t cell, auto v) {
    array.data()[2 * cell] = v.x;
    array.data()[2 * cell + 1] = v.y;
}

void fetch_body(const World& world, int id) { world.fetch_body(id); }
void fetch_joint(const World& world, int id) { world.fetch_joint(id); }

class Batch {
public:
    Batch(PlanarWorld& original, int count, int threads)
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

    void read_bodies(const Ids& bodies, VectorsOut positions, ScalarsOut angles, VectorsOut velocities,
                     ScalarsOut spins, FlagsOut sleeping) {
        require_cells(bodies.size(), positions, angles, velocities, spins, sleeping);
        for_each_cell<fetch_body>(bodies, [&](World& world, int id, std::size_t cell) {
            const Body& body = world.body(id);
            put(positions, cell, world.position(id));
            put(velocities, cell, body.velocity);
            angles.data()[cell] = body.angle;
            spins.data()[cell] = body.spin;
            sleeping.data()[cell] = world.is_sleeping(id);
        });
    }

    void write_bodies(const Marks& worlds, const Ids& bodies, const Vectors& positions, const Scalars& angles,
                      const Vectors& velocities, const Scalars& spins) {
        require_rows(members_.size(), worlds);
        require_cells(bodies.size(), positions, angles, velocities, spins);
        const bool moves = positions.is_valid() || angles.is_valid(),
                   speeds = velocities.is_valid() || spins.is_valid();
        for_each_cell<fetch_body>(bodies, [&](World& world, int id, std::size_t cell) {
            if (!worlds.data()[cell / bodies.size()]) return;
            const Body& body = world.body(id);
            if (moves)
                world.set_pose(id, positions.is_valid() ? point_at(positions, cell) : world.position(id),
                               angles.is_valid() ? angles.data()[cell] : body.angle);
            if (speeds)
                world.set_velocity(id, velocities.is_valid() ? vector_at(velocities, cell) : body.velocity,
                                   spins.is_valid() ? float(spins.data()[cell]) : body.spin);
        });
    }

    void apply_forces(const Ids& bodies, const Vectors& forces, const Scalars& torques) {
        require_cells(bodies.size(), forces, torques);
        for_each_cell<fetch_body>(bodies, [&](World& world, int id, std::size_t cell) {
            world.body(id);
            const Push push{id, vector_at(forces, cell), float(torques.data()[cell])};
            if (push.force != Vec{0, 0} || push.torque != 0)
                members_[cell / bodies.size()].pushes.push_back(push);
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

    void cast_rays(const Vectors& starts, const Vectors& ends, unsigned mask, ScalarsOut fractions) {
        const std::size_t rays = fractions.shape(1);
        require_cells(rays, starts, ends, fractions);
        in_parallel([&](Member& member, std::size_t row) {
            thread_local std::vector<ShapeHit> hits;
            for (std::size_t cell = row * rays; cell < (row + 1) * rays; ++cell) {
                member.world.cast_ray(point_at(starts, cell), point_at(ends, cell), {mask, false, {}}, true,
                                      hits);
                fractions.data()[cell] = hits.empty() ? 1 : hits[0].hit.fraction;
            }
        });
    }

private:
    static constexpr int ensemble_size = 16;

    struct Push {
        int body;
        Vec force;
        float torque;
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

}  // namespace

void bind_planar_batch(nb::module_& module) {
    nb::class_<Batch>(module, "Batch2")
        .def(nb::init<PlanarWorld&, int, int>())
        .def("step", &Batch::step)
        .def("reset", &Batch::reset)
        .def("read_bodies", &Batch::read_bodies, "bodies"_a, "positions"_a.noconvert(),
             "angles"_a.noconvert(), "velocities"_a.noconvert(), "spins"_a.noconvert(),
             "sleeping"_a.noconvert())
        .def("write_bodies", &Batch::write_bodies, "worlds"_a, "bodies"_a, "positions"_a.none(),
             "angles"_a.none(), "velocities"_a.none(), "spins"_a.none())
        .def("apply_forces", &Batch::apply_forces)
        .def("touching", &Batch::touching, "bodies"_a, "touching"_a.noconvert())
        .def("read_joints", &Batch::read_joints, "joints"_a, "turning"_a, "positions"_a.noconvert(),
             "speeds"_a.noconvert(), "efforts"_a.noconvert())
        .def("drive_joints", &Batch::drive_joints, "joints"_a, "speeds"_a.none(), "max_efforts"_a.none(),
             "targets"_a.none())
        .def("cast_rays", &Batch::cast_rays, "starts"_a, "ends"_a, "mask"_a, "fractions"_a.noconvert());
}

}  // namespace physplug::python
