// The Python face of planar::World. `_engine.pyi` names the fields of the tuples.
#include "python/planar_types.h"

namespace physplug::python {
namespace {

using namespace planar;
using namespace nb::literals;
using Class = nb::class_<PlanarWorld>;
using Ids = Input<std::int32_t, -1>;

using BodyFields = std::tuple<int, double, Vec, double, double, double, double, bool, bool, bool>;
using OutlineFields = std::tuple<std::vector<Vec>, double, bool, bool>;
using SurfaceFields = std::tuple<double, double, std::uint16_t, std::uint16_t, int, bool>;
using DriveFields = std::tuple<double, double, double, double, double, double, double, double>;
using JointFields = std::tuple<int, int, int, Vec, Vec, Vec, double, bool, DriveFields, DriveFields>;
using CouplingFields = std::tuple<double, double, Vec, Vec, int, int>;

BodySpec body_from(const BodyFields& fields) {
    const auto& [kind, mass, centre, inertia, damping, spin_damping, gravity_scale, bullet, can_sleep,
                 enabled] = fields;
    if (kind < 0 || kind > int(BodyKind::dynamic)) throw std::invalid_argument("unknown kind of body");
    return {BodyKind(kind),      float(mass),          centre, float(inertia), float(damping),
            float(spin_damping), float(gravity_scale), bullet, can_sleep,      enabled};
}

std::vector<Outline> outlines_from(std::vector<OutlineFields>& all) {
    std::vector<Outline> outlines;
    for (auto& [vertices, radius, path, closed] : all)
        outlines.push_back({std::move(vertices), float(radius), path, closed});
    return outlines;
}

Surface surface_from(const SurfaceFields& fields) {
    const auto& [friction, restitution, category, mask, group, sensor] = fields;
    return {float(friction), float(restitution), category, mask, group, sensor};
}

Drive drive_from(const DriveFields& fields) {
    // The solver multiplies these by zero, which infinity would not survive.
    const auto finite = [](double x) { return float(std::min(x, 1e30)); };
    const auto& [lower, upper, speed, max_effort, stiffness, damping, target, correction] = fields;
    return {float(lower),      float(upper),    float(speed),  finite(max_effort),
            finite(stiffness), finite(damping), float(target), float(correction)};
}

Joint joint_from(const JointFields& fields, const std::optional<CouplingFields>& coupling) {
    const auto& [kind, a, b, anchor_a, anchor_b, axis, angle, collide, linear, angular] = fields;
    if (kind < 0 || kind >= joint_kind_count) throw std::invalid_argument("unknown kind of joint");
    Joint joint{.body_a = a,
                .body_b = b,
                .angle = float(angle),
                .anchor_a = anchor_a,
                .anchor_b = anchor_b,
                .axis = axis,
                .angular = drive_from(angular),
                .linear = drive_from(linear),
                .kind = JointKind(kind),
                .collide = collide};
    if (coupling) {
        const auto& [ratio, total, ground_a, ground_b, first, second] = *coupling;
        joint.ratio = float(ratio), joint.total = float(total);
        joint.ground_a = ground_a, joint.ground_b = ground_b, joint.geared[0] = first,
        joint.geared[1] = second;
    }
    return joint;
}

nb::list touches_as_list(const std::vector<Touch>& touches) {
    nb::list list;
    for (const Touch& t : touches)
        list.append(nb::make_tuple(t.shape_a, t.shape_b, t.point, t.normal, t.approach_speed, t.impulse,
                                   t.separation));
    return list;
}

// An exception cannot pass through a step, so the hook's first is kept until the step is over.
void step(PlanarWorld& self, double dt, int count, nb::handle callback) {
    World& world = self.to_change();
    std::exception_ptr failure;
    Hook hook;
    if (!callback.is_none()) {
        hook = [&](int a, int b, Vec point, Vec normal, Verdict& verdict) {
            if (failure) return;
            const nb::gil_scoped_acquire gil;
            const PhaseScope scope(self.phase, Phase::in_hook);
            try {
                const nb::object answer = callback(a, b, point, normal);
                if (answer.is_none()) return;
                const auto [enabled, friction, restitution, speed] =
                    nb::cast<std::tuple<bool, std::optional<double>, std::optional<double>, double>>(answer);
                verdict = {enabled, float(friction.value_or(verdict.friction)),
                           float(restitution.value_or(verdict.restitution)), float(speed)};
            } catch (...) {
                failure = std::current_exception();
            }
        };
    }
    {
        const PhaseScope scope(self.phase, Phase::stepping);
        const nb::gil_scoped_release released;
        for (int i = 0; i < count && !failure; ++i) world.step(float(dt), hook);
    }
    if (failure) std::rethrow_exception(failure);
}

void bind_world(Class& c) {
    c.def(nb::init<>());
    c.def("configure",
          [](PlanarWorld& self, Vec gravity, int substeps, int iterations, double restitution_threshold,
             double skin, bool sleep, bool continuous, int threads, int instruction_set) {
              World& world = self.to_change();
              world.configure({gravity, substeps, iterations, float(restitution_threshold), float(skin),
                               sleep, continuous});
              world.resources = {
                  threads, InstructionSet(std::clamp(instruction_set, 0, int(widest_instruction_set())))};
          });
    c.def("step", step, "dt"_a, "count"_a, "hook"_a.none());
    c.def("save", [](PlanarWorld& self) {
        const std::string bytes = self.to_change().save();
        return nb::bytes(bytes.data(), bytes.size());
    });
    c.def("load", [](PlanarWorld& self, const nb::bytes& bytes) {
        self.to_change().load({bytes.c_str(), bytes.size()});
    });
}

void bind_bodies(Class& c) {
    c.def("add_body", [](PlanarWorld& self, int id, const BodyFields& fields, Vec position, double angle,
                         Vec velocity, double spin, bool asleep) {
        self.to_change().add_body(id, body_from(fields), position, angle, velocity, float(spin), asleep);
    });
    c.def("update_body", [](PlanarWorld& self, int id, const BodyFields& fields) {
        self.to_change().update_body(id, body_from(fields));
    });
    c.def("remove_body", guarded(&World::remove_body));
    c.def("pose", [](PlanarWorld& self, int id) {
        return std::pair(self.to_read().position(id), self.to_read().body(id).angle);
    });
    c.def("set_pose", guarded(&World::set_pose));
    c.def("velocity", [](PlanarWorld& self, int id) {
        const Body& body = self.to_read().body(id);
        return std::pair(body.velocity, body.spin);
    });
    c.def("set_velocity", guarded(&World::set_velocity));
    c.def("is_sleeping", guarded(&World::is_sleeping));
    c.def("set_sleeping", guarded(&World::set_sleeping));
    c.def("apply_force", guarded(&World::apply_force));
    c.def("apply_impulse", guarded(&World::apply_impulse));
}

// Calls `change(world, id, vector, scalar)` for each row, once all the ids have proved good.
template <class Change>
void change_rows(PlanarWorld& self, const Ids& ids, const Input<double, -1, 2>& vectors,
                 const Input<double, -1>& scalars, Change change) {
    World& world = self.to_change();
    require_rows(ids.size(), vectors, scalars);
    const std::span rows(ids.data(), ids.size());
    const double *v = vectors.data(), *s = scalars.data();
    for (int id : rows) world.body(id);
    for (std::size_t i = 0; i < rows.size(); ++i)
        change(world, rows[i], Vec{float(v[2 * i]), float(v[2 * i + 1])}, s[i]);
}

void bind_bulk_calls(Class& c) {
    using Vectors = const Input<double, -1, 2>&;
    using Scalars = const Input<double, -1>&;
    c.def(
        "read_bodies",
        [](PlanarWorld& self, const Ids& ids, Output<double, -1, 2> positions, Output<double, -1> angles,
           Output<double, -1, 2> velocities, Output<double, -1> spins, Output<bool, -1> sleeping) {
            const World& world = self.to_read();
            const std::span rows(ids.data(), ids.size());
            require_rows(rows.size(), positions, angles, velocities, spins, sleeping);
            for (std::size_t i = 0; i < rows.size(); ++i) {
                const Body& body = world.body(rows[i]);
                const Vec position = world.position(rows[i]);
                positions.data()[2 * i] = position.x, positions.data()[2 * i + 1] = position.y;
                velocities.data()[2 * i] = body.velocity.x, velocities.data()[2 * i + 1] = body.velocity.y;
                angles.data()[i] = body.angle, spins.data()[i] = body.spin,
                sleeping.data()[i] = world.is_sleeping(rows[i]);
            }
        },
        "bodies"_a, "positions"_a.noconvert(), "angles"_a.noconvert(), "velocities"_a.noconvert(),
        "spins"_a.noconvert(), "sleeping"_a.noconvert());
    c.def("set_poses", [](PlanarWorld& self, const Ids& ids, Vectors vectors, Scalars scalars) {
        change_rows(self, ids, vectors, scalars,
                    [](World& world, int id, Vec v, double s) { world.set_pose(id, v, s); });
    });
    c.def("set_velocities", [](PlanarWorld& self, const Ids& ids, Vectors vectors, Scalars scalars) {
        change_rows(self, ids, vectors, scalars,
                    [](World& world, int id, Vec v, double s) { world.set_velocity(id, v, float(s)); });
    });
    c.def("apply_forces", [](PlanarWorld& self, const Ids& ids, Vectors vectors, Scalars scalars, bool wake) {
        change_rows(self, ids, vectors, scalars, [wake](World& world, int id, Vec v, double s) {
            world.apply_force(id, v, float(s), wake);
        });
    });
    c.def("apply_impulses",
          [](PlanarWorld& self, const Ids& ids, Vectors vectors, Scalars scalars, bool wake) {
              change_rows(self, ids, vectors, scalars, [wake](World& world, int id, Vec v, double s) {
                  world.apply_impulse(id, v, float(s), wake);
              });
          });
}

void bind_shapes(Class& c) {
    c.def("add_shape", [](PlanarWorld& self, int id, int body, std::vector<OutlineFields> outlines,
                          const SurfaceFields& surface) {
        self.to_change().add_shape(id, body, outlines_from(outlines), surface_from(surface));
    });
    c.def("update_shape",
          [](PlanarWorld& self, int id, std::vector<OutlineFields> outlines, const SurfaceFields& surface) {
              self.to_change().update_shape(id, outlines_from(outlines), surface_from(surface));
          });
    c.def("remove_shape", guarded(&World::remove_shape));
    c.def("watch_shape", guarded(&World::watch_shape));
    c.def("hook_shape", guarded(&World::hook_shape));
    c.def("watched_touches",
          [](PlanarWorld& self) { return touches_as_list(self.to_change().watched_touches()); });
    c.def(
        "touches",
        [](PlanarWorld& self, std::optional<int> body) {
            return touches_as_list(self.to_read().touches(body));
        },
        "body"_a.none());
    c.def("shapes_near_box", [](PlanarWorld& self, Vec low, Vec high) {
        return self.to_read().shapes_near({{low.x, low.y}, {high.x, high.y}});
    });
    c.def("cast_ray", [](PlanarWorld& self, Vec start, Vec end, unsigned mask, bool sensors, bool nearest) {
        std::vector<ShapeHit> hits;
        self.to_read().cast_ray(start, end, mask, sensors, nearest, hits);
        nb::list list;
        for (const auto& [shape, hit] : hits) list.append(nb::make_tuple(shape, hit.fraction, hit.normal));
        return list;
    });
}

void bind_joints(Class& c) {
    c.def(
        "add_joint",
        [](PlanarWorld& self, int id, const JointFields& fields,
           const std::optional<CouplingFields>& coupling) {
            self.to_change().add_joint(id, joint_from(fields, coupling));
        },
        "joint"_a, "fields"_a, "coupling"_a.none());
    c.def(
        "update_joint",
        [](PlanarWorld& self, int id, const JointFields& fields,
           const std::optional<CouplingFields>& coupling) {
            self.to_change().update_joint(id, joint_from(fields, coupling));
        },
        "joint"_a, "fields"_a, "coupling"_a.none());
    c.def("remove_joint", guarded(&World::remove_joint));
    c.def("joint_angle", guarded(&World::joint_angle));
    c.def("joint_load", [](PlanarWorld& self, int id) {
        const JointLoad& load = self.to_read().joint(id).load;
        // Adding 0 hides the sign of a zero, which depends on what shared the joint's lanes.
        return std::tuple(load.force + Vec{0, 0}, load.torque + 0.0f, load.motor_effort + 0.0f);
    });
}

}  // namespace

void bind_planar_world(nb::module_& module) {
    Class c(module, "World2");
    bind_world(c), bind_bodies(c), bind_bulk_calls(c), bind_shapes(c), bind_joints(c);
}

}  // namespace physplug::python
