// The Python face of a world of either dimension. `_engine.pyi` names the fields of the tuples.
#pragma once

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "python/guarded.h"
#include "python/units.h"
#include "world/basic_world.h"

namespace physplug::python {

using namespace nb::literals;

using Triple = std::array<double, 3>;
using SurfaceFields =
    std::tuple<double, double, std::uint16_t, std::uint16_t, int, bool, bool, Triple, Triple>;
using DriveFields = std::tuple<double, double, double, double, double, double, double, double>;

using ServoFields = std::array<double, 11>;

inline Surface surface_from(const SurfaceFields& fields) {
    const auto& [friction, restitution, category, mask, group, sensor, ignores_one_way, one_way, velocity] =
        fields;
    const auto single = [](Triple v) { return std::array{float(v[0]), float(v[1]), float(v[2])}; };
    return {float(friction), float(restitution), category,        mask, group, sensor,
            ignores_one_way, single(one_way),    single(velocity)};
}

inline Drive drive_from(const DriveFields& fields) {
    // The solver multiplies these by zero, which infinity would not survive.
    const auto finite = [](double x) { return float(std::min(x, 1e30)); };
    const auto& [lower, upper, speed, max_effort, stiffness, damping, target, correction] = fields;
    return {float(lower),      float(upper),    float(speed),  finite(max_effort),
            finite(stiffness), finite(damping), float(target), float(correction)};
}

template <class World>
void set_servo(World& world, int id, const std::optional<ServoFields>& fields) {
    if (!fields) return world.set_servo(id, nullptr);
    const auto at = [&](int i) { return float((*fields)[i]); };
    const Servo servo{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10)};
    world.set_servo(id, &servo);
}

// `field` counts the fields of a DriveSpec.
template <class World>
void command_drive(World& world, int id, unsigned field, double value) {
    constexpr float Servo::* fields[] = {&Servo::position, &Servo::speed, &Servo::stiffness, &Servo::gain,
                                         &Servo::effort};
    require_id(field < std::size(fields), "a drive has no field", int(field));
    Servo servo = world.servo(id) ? *world.servo(id) : Servo{};
    servo.*fields[field] = float(value);
    world.set_servo(id, &servo);
}

// An anchor on body 0 is a place in the world, and needs more than a float.
template <class Joint, class Point>
void set_anchors(Joint& joint, Point a, Point b) {
    joint.anchor_a = a.template as<float>();
    joint.anchor_b = b.template as<float>();
    if (joint.kind >= decltype(joint.kind)::pulley) return;
    if (joint.body_a == 0) {
        split(a, joint.gap_offset, joint.anchor_a);
        joint.gap_offset = -joint.gap_offset;
    } else if (joint.body_b == 0) {
        split(b, joint.gap_offset, joint.anchor_b);
    }
}

// A number takes one column of an array, and a struct of numbers one for each.
template <class Value>
using PartOf = std::conditional_t<alignof(Value) == alignof(double), double, float>;
template <class Value>
inline constexpr int columns_of = sizeof(Value) / sizeof(PartOf<Value>);
template <class Value>
using In =
    std::conditional_t<columns_of<Value> == 1, Input<double, -1>, Input<double, -1, columns_of<Value>>>;
template <class Value>
using Out =
    std::conditional_t<columns_of<Value> == 1, Output<double, -1>, Output<double, -1, columns_of<Value>>>;

template <class Value>
Value row_of(const double* array, std::size_t row) {
    if constexpr (columns_of<Value> == 1) {
        return Value(array[row]);
    } else {
        std::array<PartOf<Value>, columns_of<Value>> parts;
        for (std::size_t i = 0; i < parts.size(); ++i)
            parts[i] = PartOf<Value>(array[row * parts.size() + i]);
        return std::bit_cast<Value>(parts);
    }
}

template <class Value>
void put_row(double* array, std::size_t row, Value value) {
    if constexpr (columns_of<Value> == 1) {
        array[row] = value;
    } else {
        const auto parts = std::bit_cast<std::array<PartOf<Value>, columns_of<Value>>>(value);
        std::copy(parts.begin(), parts.end(), array + row * parts.size());
    }
}

template <class World>
class WorldBinding {
    using Self = Guarded<World>;
    using Class = nb::class_<Self>;
    using Ids = Input<std::int32_t, -1>;
    using Vec = typename World::Vec;
    using Point = typename World::Point;
    using Spin = typename World::Spin;
    using Attitude = typename World::Attitude;
    using Inertia = typename World::Inertia;
    using BodySpec = typename World::BodySpec;
    using Outline = typename World::Outline;
    using Joint = typename World::Joint;
    using Touch = typename World::Touch;
    using Hook = typename World::Hook;
    using CouplingFields = std::tuple<double, double, Point, Point, int, int>;

public:
    using BodyFields = std::tuple<int, double, Vec, Inertia, double, double, double, bool, bool, bool>;

    // The two functions read the tuples that differ by dimension.
    static void bind(Class& c, auto outline_from, auto joint_from) {
        bind_world(c);
        bind_bodies(c);
        bind_bulk_calls(c);
        bind_shapes(c, outline_from);
        bind_joints(c, joint_from);
    }

    static BodySpec body_from(const BodyFields& fields) {
        const auto& [kind, mass, centre, inertia, damping, spin_damping, gravity_scale, bullet, can_sleep,
                     enabled] = fields;
        if (kind < 0 || kind > int(BodyKind::dynamic)) throw std::invalid_argument("unknown kind of body");
        return {BodyKind(kind),      float(mass),          centre, inertia,   float(damping),
                float(spin_damping), float(gravity_scale), bullet, can_sleep, enabled};
    }

    // An exception cannot pass through a step, so the hook's first is kept until the step is over.
    static void step(Self& self, double dt, int count, nb::handle callback, const Units<World>* units) {
        World& world = self.to_change();
        self.tracker.note_step();
        std::exception_ptr failure;
        Hook hook;
        if (!callback.is_none()) {
            hook = [&](int a, int b, Point point, Vec normal, ContactSettings& surface) {
                if (failure) return;
                if (units && !world.is_shape_hooked(a)) {
                    std::swap(a, b);
                    normal = -normal;
                }
                const nb::gil_scoped_acquire gil;
                const PhaseScope scope(self.phase, Phase::in_hook);
                try {
                    const nb::object answer = units ? callback(a, b, units->out(point), units->normal(normal))
                                                    : callback(a, b, point, normal);
                    if (answer.is_none()) return;
                    const auto [enabled, friction, restitution, speed] =
                        nb::cast<std::tuple<bool, std::optional<double>, std::optional<double>, double>>(
                            answer);
                    surface = {enabled, float(friction.value_or(surface.friction)),
                               float(restitution.value_or(surface.restitution)),
                               float(units ? speed / units->per_meter : speed)};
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

private:
    static nb::list touches_as_list(const std::vector<Touch>& touches) {
        nb::list list;
        for (const Touch& t : touches)
            list.append(nb::make_tuple(t.shape_a, t.shape_b, t.point, t.normal, t.approach_speed, t.impulse,
                                       t.separation));
        return list;
    }

    static void bind_world(Class& c) {
        c.def(nb::init<>());
        c.def("configure",
              [](Self& self, Vec gravity, int substeps, int iterations, double restitution_threshold,
                 double skin, int direct_joints, bool sleep, bool continuous, int friction_mixing,
                 int restitution_mixing, int threads, int instruction_set) {
                  World& world = self.to_change();
                  world.configure({gravity, substeps ? substeps : default_substeps, iterations, substeps == 0,
                                   float(restitution_threshold), float(skin), direct_joints, sleep,
                                   continuous, Mixing(friction_mixing), Mixing(restitution_mixing)});
                  world.resources = {
                      threads, InstructionSet(std::clamp(instruction_set, 0, int(widest_instruction_set())))};
              });
        c.def("step", step, "dt"_a, "count"_a, "hook"_a.none(), "units"_a.none() = nb::none());
        c.def("save", [](Self& self) {
            const std::string bytes = self.to_change().save();
            return nb::bytes(bytes.data(), bytes.size());
        });
        c.def("load", [](Self& self, const nb::bytes& bytes) {
            self.to_change().load({bytes.c_str(), bytes.size()});
        });
    }

    static void bind_bodies(Class& c) {
        c.def("add_body", [](Self& self, int id, const BodyFields& fields, Point position, Attitude attitude,
                             Vec velocity, Spin spin, bool asleep) {
            self.to_change().add_body(id, body_from(fields), position, attitude, velocity, spin, asleep);
        });
        c.def("update_body", [](Self& self, int id, const BodyFields& fields) {
            self.to_change().update_body(id, body_from(fields));
        });
        c.def("remove_body", guarded<World>(&World::remove_body));
        c.def("pose", [](Self& self, int id) {
            return std::pair(self.to_read().position(id), self.to_read().attitude(id));
        });
        c.def("set_pose", guarded<World>(&World::set_pose));
        c.def("velocity", [](Self& self, int id) {
            const auto& body = self.to_read().body(id);
            return std::pair(body.velocity, body.spin);
        });
        c.def("top_speeds", guarded<World>(&World::top_speeds));
        c.def("set_velocity", guarded<World>(&World::set_velocity));
        c.def("is_sleeping", guarded<World>(&World::is_sleeping));
        c.def("set_sleeping", guarded<World>(&World::set_sleeping));
        c.def("apply_force", guarded<World>(&World::apply_force));
        c.def("apply_impulse", guarded<World>(&World::apply_impulse));
    }

    // Calls `change(world, id, vector, angular)` for each row, once all the ids have proved good.
    template <class Linear, class Angular, class Change>
    static void change_rows(Self& self, const Ids& ids, const In<Vec>& vectors, const In<Angular>& angulars,
                            Change change) {
        World& world = self.to_change();
        require_rows(ids.size(), vectors, angulars);
        const std::span rows(ids.data(), ids.size());
        for (int id : rows) world.body(id);
        for (std::size_t i = 0; i < rows.size(); ++i)
            change(world, rows[i], row_of<Linear>(vectors.data(), i), row_of<Angular>(angulars.data(), i));
    }

    static void bind_bulk_calls(Class& c) {
        c.def(
            "read_bodies",
            [](Self& self, const Ids& ids, Out<Vec> positions, Out<Attitude> rotations, Out<Vec> velocities,
               Out<Spin> spins, Output<bool, -1> sleeping) {
                const World& world = self.to_read();
                const std::span rows(ids.data(), ids.size());
                require_rows(rows.size(), positions, rotations, velocities, spins, sleeping);
                for (std::size_t i = 0; i < rows.size(); ++i) {
                    const auto& body = world.body(rows[i]);
                    put_row(positions.data(), i, world.position(rows[i]));
                    put_row(rotations.data(), i, world.attitude(rows[i]));
                    put_row(velocities.data(), i, body.velocity);
                    put_row(spins.data(), i, body.spin);
                    sleeping.data()[i] = world.is_sleeping(rows[i]);
                }
            },
            "bodies"_a, "positions"_a.noconvert(), "rotations"_a.noconvert(), "velocities"_a.noconvert(),
            "spins"_a.noconvert(), "sleeping"_a.noconvert());
        c.def("set_poses", [](Self& self, const Ids& ids, const In<Vec>& vectors, const In<Attitude>& turns) {
            change_rows<Point, Attitude>(
                self, ids, vectors, turns,
                [](World& world, int id, Point v, Attitude a) { world.set_pose(id, v, a); });
        });
        c.def("set_velocities",
              [](Self& self, const Ids& ids, const In<Vec>& vectors, const In<Spin>& spins) {
                  change_rows<Vec, Spin>(self, ids, vectors, spins, [](World& world, int id, Vec v, Spin s) {
                      world.set_velocity(id, v, s);
                  });
              });
        c.def("apply_forces", [](Self& self, const Ids& ids, const In<Vec>& vectors, const In<Spin>& torques,
                                 bool wake) {
            change_rows<Vec, Spin>(self, ids, vectors, torques, [wake](World& world, int id, Vec v, Spin s) {
                world.apply_force(id, v, s, wake);
            });
        });
        c.def("apply_impulses", [](Self& self, const Ids& ids, const In<Vec>& vectors,
                                   const In<Spin>& angular, bool wake) {
            change_rows<Vec, Spin>(self, ids, vectors, angular, [wake](World& world, int id, Vec v, Spin s) {
                world.apply_impulse(id, v, s, wake);
            });
        });
    }

    template <class OutlineFields>
    static void bind_shapes(Class& c, Outline (*outline_from)(OutlineFields&)) {
        const auto outlines_from = [outline_from](std::vector<OutlineFields>& all) {
            std::vector<Outline> outlines;
            for (OutlineFields& fields : all) outlines.push_back(outline_from(fields));
            return outlines;
        };
        c.def("add_shape", [=](Self& self, int id, int body, std::vector<OutlineFields> outlines,
                               const SurfaceFields& surface) {
            self.to_change().add_shape(id, body, outlines_from(outlines), surface_from(surface));
        });
        c.def("update_shape",
              [=](Self& self, int id, std::vector<OutlineFields> outlines, const SurfaceFields& surface) {
                  self.to_change().update_shape(id, outlines_from(outlines), surface_from(surface));
              });
        c.def("remove_shape", [](Self& self, int id) {
            self.to_change().remove_shape(id);
            self.tracker.note_removal(id);
        });
        c.def("watch_shape", guarded<World>(&World::watch_shape));
        c.def("hook_shape", guarded<World>(&World::hook_shape));
        c.def("watched_touches",
              [](Self& self) { return touches_as_list(self.to_change().watched_touches()); });
        c.def(
            "touches",
            [](Self& self, std::optional<int> body) { return touches_as_list(self.to_read().touches(body)); },
            "body"_a.none());
        c.def("contact_points", [](Self& self, int first, int second) {
            nb::list list;
            for (const Touch& t : self.to_read().contact_points(first, second))
                list.append(nb::make_tuple(t.point, t.normal, t.separation, t.impulse));
            return list;
        });
    }

    template <class JointFields>
    static void bind_joints(Class& c, Joint (*uncoupled)(const JointFields&)) {
        const auto joint_from = [uncoupled](const JointFields& fields,
                                            const std::optional<CouplingFields>& coupling) {
            Joint joint = uncoupled(fields);
            if (coupling) {
                const auto& [ratio, total, ground_a, ground_b, first, second] = *coupling;
                joint.ratio = float(ratio);
                joint.total = float(total);
                split(ground_a, joint.ground[0], joint.ground_low[0]);
                split(ground_b, joint.ground[1], joint.ground_low[1]);
                joint.geared[0] = first;
                joint.geared[1] = second;
            }
            return joint;
        };
        c.def(
            "add_joint",
            [=](Self& self, int id, const JointFields& fields, const std::optional<CouplingFields>& coupling,
                const std::optional<ServoFields>& servo) {
                self.to_change().add_joint(id, joint_from(fields, coupling));
                set_servo(self.to_change(), id, servo);
            },
            "joint"_a, "fields"_a, "coupling"_a.none(), "servo"_a.none());
        c.def(
            "update_joint",
            [=](Self& self, int id, const JointFields& fields, const std::optional<CouplingFields>& coupling,
                const std::optional<ServoFields>& servo) {
                self.to_change().update_joint(id, joint_from(fields, coupling));
                set_servo(self.to_change(), id, servo);
            },
            "joint"_a, "fields"_a, "coupling"_a.none(), "servo"_a.none());
        c.def("remove_joint", guarded<World>(&World::remove_joint));
        c.def("command_drives", [](Self& self, const Ids& ids, unsigned field, const In<float>& values) {
            World& world = self.to_change();
            require_rows(ids.size(), values);
            for (std::size_t i = 0; i < ids.size(); ++i)
                command_drive(world, ids.data()[i], field, values.data()[i]);
        });
        c.def(
            "read_joints",
            [](Self& self, const Ids& ids, Out<float> positions, Out<float> speeds) {
                const World& world = self.to_read();
                require_rows(ids.size(), positions, speeds);
                for (std::size_t i = 0; i < ids.size(); ++i) {
                    const int id = ids.data()[i];
                    const bool slides = world.joint(id).kind == decltype(Joint::kind)::slider;
                    const JointReading reading = slides ? world.joint_travel(id) : world.joint_turning(id);
                    positions.data()[i] = reading.position;
                    speeds.data()[i] = reading.speed;
                }
            },
            "joints"_a, "positions"_a.noconvert(), "speeds"_a.noconvert());
        c.def("contact_force", guarded<World>(&World::contact_force));
        c.def("joint_angle", guarded<World>(&World::joint_angle));
        c.def("joint_load", [](Self& self, int id) {
            const auto& load = self.to_read().joint(id).load;
            // Adding 0 hides the sign of a zero, which depends on what shared the joint's lanes.
            return std::tuple(load.force + Vec{}, load.torque + Spin{}, load.motor_effort + 0.0f);
        });
    }
};

}  // namespace physplug::python
