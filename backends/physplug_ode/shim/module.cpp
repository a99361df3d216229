// physplug_ode._shim. It keeps the GIL throughout, which also guards ODE's globals.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "records.hpp"

namespace shim {
namespace {

using Ids = nb::ndarray<const int32_t, nb::ndim<1>, nb::device::cpu>;
using Table14 = nb::ndarray<double, nb::shape<-1, 14>, nb::device::cpu>;

uintptr_t address_of(ode::Handle handle) { return reinterpret_cast<uintptr_t>(handle); }

void step(World& world, double dt, int count, nb::handle hook) {
    std::exception_ptr interruption;
    PreContact ask;
    if (!hook.is_none()) {
        ask = [&](const Pair& pair, const Point& point) -> Surface {
            try {
                return surface_of(hook(pair.first->shape->id, pair.second->shape->id,
                                       vector_out(point.position, world.planar),
                                       vector_out(point.normal, world.planar)));
            } catch (...) {
                interruption = std::current_exception();
                return {};
            }
        };
    }
    for (int i = 0; i < count && !interruption; ++i) world.step(dt, ask);
    if (interruption) std::rethrow_exception(interruption);
}

// Origin, rotation (a quaternion, or the angle and three unused), velocity, spin, and 1 if asleep.
void read_bodies(const World& world, Ids ids, Table14 table) {
    if (table.shape(0) != ids.shape(0)) throw std::invalid_argument("table");
    for (size_t i = 0; i < ids.shape(0); ++i) {
        const Body& body = world.bodies[ids(i)];
        auto [p, q] = body.origin();
        Vec3 v = body.now.velocity, w = body.now.spin;
        double first = world.planar ? twist(q, {0, 0, 1}) : q.v.x, asleep = body.asleep;
        for (size_t k = 0;
             double x : {p.x, p.y, p.z, first, q.v.y, q.v.z, q.w, v.x, v.y, v.z, w.x, w.y, w.z, asleep}) {
            table(i, k++) = x;
        }
    }
}

void append_touch(nb::list& touches, const Pair& pair, bool planar) {
    const Touch& touch = pair.touch;
    touches.append(nb::make_tuple(
        pair.first->shape->id, pair.second->shape->id, vector_out(touch.point.position, planar),
        vector_out(touch.point.normal, planar), touch.approach, touch.impulse(), touch.point.separation));
}

nb::list touches(const World& world, std::optional<int> body) {
    nb::list found;
    auto add = [&](const Pair& pair) {
        if (pair.is_listed()) append_touch(found, pair, world.planar);
    };
    if (body) {
        for (const Pair* pair : world.bodies[*body].pairs) add(*pair);
    } else {
        for (const Pair& pair : world.pairs) add(pair);
    }
    return found;
}

nb::list watched_touches(const World& world) {
    nb::list found;
    for (const Pair& pair : world.pairs) {
        if (pair.first && pair.touched && (pair.first->shape->watched || pair.second->shape->watched)) {
            append_touch(found, pair, world.planar);
        }
    }
    return found;
}

// The step's impulse is shared among the points as the last sub-step's was.
nb::list contact_points(const World& world, int first, int second) {
    nb::list found;
    for (const Pair* pair : world.shapes[first].body->pairs) {
        if (!pair->is_listed() || pair->is_sensor()) continue;
        std::pair ids{pair->first->shape->id, pair->second->shape->id};
        if (ids != std::pair{first, second} && ids != std::pair{second, first}) continue;
        auto add = [&](const Point& point, double impulse) {
            found.append(
                nb::make_tuple(vector_out(point.position, world.planar),
                               vector_out((ids.first == first ? 1 : -1) * point.normal, world.planar),
                               point.separation, impulse));
        };
        std::vector<double> shares(pair->points.size());
        double total = 0;
        for (const Contact& contact : pair->points.empty() ? std::span<const Contact>{} : pair->contacts) {
            auto nearest = std::ranges::min_element(pair->points, {}, [&](const Point& point) {
                return length(point.position - contact.position);
            });
            shares[nearest - pair->points.begin()] += contact.impulse;
            total += contact.impulse;
        }
        if (pair->points.empty()) add(pair->touch.point, pair->touch.impulse());
        for (size_t i = 0; i < shares.size(); ++i) {
            add(pair->points[i],
                pair->touch.impulse() *
                    (total > 0 ? shares[i] / total : 1.0 / static_cast<double>(shares.size())));
        }
    }
    return found;
}

template <class Test>
std::vector<int> shapes_where(const World& world, Test test) {
    std::vector<int> found;
    world.shapes.each([&](const Shape& shape) {
        if (std::ranges::any_of(shape.pieces, [&](const auto& piece) { return test(piece->room); })) {
            found.push_back(shape.id);
        }
    });
    return found;
}

void bind_bodies(nb::class_<World>& world) {
    world
        .def("add_body",
             [](World& w, int id, nb::handle spec, Vec3 position, Quaternion rotation, Vec3 velocity,
                Vec3 spin, bool asleep) {
                 w.add_body(id, checked_body_settings(spec), {{position, rotation}, velocity, spin}, asleep);
             })
        .def("update_body", [](World& w, int id,
                               nb::handle spec) { w.update_body(w.bodies[id], checked_body_settings(spec)); })
        .def("remove_body", &World::remove_body)
        .def("pose",
             [](World& w, int id) {
                 auto [position, rotation] = w.bodies[id].origin();
                 return nb::make_tuple(vector_out(position, w.planar), rotation_out(rotation, w.planar));
             })
        .def("set_pose", [](World& w, int id, Vec3 position,
                            Quaternion rotation) { w.set_pose(w.bodies[id], {position, rotation}); })
        .def("velocity",
             [](World& w, int id) {
                 const Motion& now = w.bodies[id].now;
                 return nb::make_tuple(vector_out(now.velocity, w.planar), angular_out(now.spin, w.planar));
             })
        .def("set_velocity",
             [](World& w, int id, Vec3 velocity, Vec3 spin) { w.set_velocity(w.bodies[id], velocity, spin); })
        .def("is_sleeping", [](World& w, int id) { return w.bodies[id].asleep; })
        .def("set_sleeping",
             [](World& w, int id, bool asleep) {
                 asleep ? w.put_to_sleep(w.bodies[id]) : w.wake(w.bodies[id]);
             })
        .def("apply_force", [](World& w, int id, Vec3 force, Vec3 torque,
                               bool wake) { w.apply_force(w.bodies[id], force, torque, wake); })
        .def("apply_impulse", [](World& w, int id, Vec3 impulse, Vec3 angular,
                                 bool wake) { w.apply_impulse(w.bodies[id], impulse, angular, wake); })
        .def("read_bodies", &read_bodies)
        .def("body_address", [](World& w, int id) { return address_of(w.expose(w.bodies[id])); });
}

void bind_shapes(nb::class_<World>& world) {
    world
        .def("add_shape",
             [](World& w, int id, int body, nb::handle spec, nb::iterable parts) {
                 w.add_shape(id, w.bodies[body], shape_settings(spec), pieces_of(parts, w.planar));
             })
        .def("update_shape",
             [](World& w, int id, nb::handle spec) { w.update_shape(w.shapes[id], shape_settings(spec)); })
        .def("replace_pieces",
             [](World& w, int id, nb::iterable parts) {
                 w.replace_pieces(w.shapes[id], pieces_of(parts, w.planar));
             })
        .def("remove_shape", &World::remove_shape)
        .def("watch_shape", [](World& w, int id, bool watched) { w.shapes[id].watched = watched; })
        .def("hook_shape", [](World& w, int id, bool hooked) { w.shapes[id].hooked = hooked; })
        .def("touches", &touches, nb::arg("body").none())
        .def("contact_impulse",
             [](World& w, int id) {
                 Vec3 sum;
                 for (const Pair* pair : w.bodies[id].pairs) {
                     if (!pair->is_listed()) continue;
                     double sign = &pair->second_body() == &w.bodies[id] ? 1 : -1;
                     sum += sign * (pair->touch.push + pair->touch.drag);
                 }
                 return vector_out(sum, w.planar);
             })
        .def("contact_points", &contact_points)
        .def("watched_touches", &watched_touches)
        .def("shapes_near_box",
             [](World& w, Vec3 lower, Vec3 upper) {
                 return shapes_where(w, [&](const Box& room) { return room.meets({lower, upper}); });
             })
        .def("shapes_near_ray", [](World& w, Vec3 start, Vec3 end) {
            return shapes_where(w, [&](const Box& room) { return room.meets_segment(start, end); });
        });
}

void bind_joints(nb::class_<World>& world) {
    world
        .def("add_joint",
             [](World& w, int id, int first, int second, bool collide, std::array<double, 2> angles,
                nb::handle layout) {
                 w.add_joint(id, w.bodies[first], w.bodies[second], collide, angles, frames_of(layout),
                             rules_of(layout));
             })
        .def("update_joint",
             [](World& w, int id, nb::handle layout) {
                 w.update_joint(w.joints[id], frames_of(layout), rules_of(layout));
             })
        .def("make_gear",
             [](World& w, int id, int first, int second, double ratio) {
                 w.couple(w.joints[id], {.geared = {&w.joints[first], &w.joints[second]}, .ratio = ratio});
             })
        .def("make_pulley",
             [](World& w, int id, Vec3 first, Vec3 second, double ratio, double length) {
                 w.couple(w.joints[id],
                          {.ground_anchors = {first, second}, .ratio = ratio, .constant = length});
             })
        .def("remove_joint", &World::remove_joint)
        .def("joint_angle", [](World& w, int id, size_t which) { return w.joints[id].angles.at(which); })
        .def("joint_load",
             [](World& w, int id) {
                 const Load& load = w.joints[id].mean_load;
                 return nb::make_tuple(vector_out(load.force, w.planar), angular_out(load.torque, w.planar),
                                       load.motor_effort);
             })
        .def("joint_address", [](World& w, int id) { return address_of(w.joints[id].handle); });
}

}  // namespace
}  // namespace shim

NB_MODULE(_shim, module) {
    using namespace shim;
    // Worlds that are still alive at exit are no leak.
    nb::set_leak_warnings(false);
    nb::exception<ode::Failure>(module, "Failure");
    module.def("load", [](nb::callable find_symbol) {
        ode::load([&](const char* name) {
            return reinterpret_cast<void*>(nb::cast<uintptr_t>(find_symbol(name)));
        });
    });

    nb::class_<Hull>(module, "Hull")
        .def(nb::init<std::vector<Vec3>, std::vector<std::vector<size_t>>, std::vector<Vec3>>());
    nb::class_<Mesh>(module, "Mesh").def(nb::init<std::vector<Vec3>, std::vector<Mesh::Triangle>>());

    nb::class_<World> world(module, "World");
    world
        .def("__init__",
             [](World* self, bool planar) {
                 if (!ode::is_loaded()) throw std::logic_error("ODE is not loaded");
                 new (self) World(planar);
             })
        .def("configure",
             [](World& w, nb::handle spec, int iterations, double exact_rows) {
                 w.configure({
                     .gravity = field<Vec3>(spec, "gravity"),
                     .substeps = field<std::optional<int>>(spec, "substeps").value_or(0),
                     .iterations = iterations,
                     .restitution_threshold = field<double>(spec, "restitution_threshold"),
                     .sleep = field<bool>(spec, "sleep"),
                     .continuous = field<bool>(spec, "continuous"),
                     .friction_mixing = mixing(spec, "friction_mixing"),
                     .restitution_mixing = mixing(spec, "restitution_mixing"),
                     .exact_rows = exact_rows,
                 });
             })
        .def("step", &step, nb::arg("dt"), nb::arg("count"), nb::arg("hook").none())
        .def("address", [](World& w) { return address_of(w.handle); });
    bind_bodies(world);
    bind_shapes(world);
    bind_joints(world);
}
