// physplug_physx._shim. PhysX's objects come and go as addresses, which the driver gets from SAPIEN.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "specs.hpp"
#include "world/world.hpp"

namespace shim {
namespace {

using Ids = nb::ndarray<const int32_t, nb::ndim<1>, nb::device::cpu>;
using Table14 = nb::ndarray<double, nb::shape<-1, 14>, nb::device::cpu>;
using Wrenches = nb::ndarray<const float, nb::shape<-1, 6>, nb::device::cpu>;

px::Handle handle_at(uintptr_t address) { return reinterpret_cast<px::Handle>(address); }

// Keeps SAPIEN's objects alive for as long as the scene points into them.
struct Host : Scene {
    using Scene::Scene;
    ~Host() override { clear(); }

    nb::object system;
    std::unordered_map<int, nb::object> components;
};

// For each articulation: what reads the loads on its links, and for each joint its link's row and frame.
void read_articulated_loads(Host& scene, nb::list trees) {
    for (nb::handle tree : trees) {
        nb::object table = tree[0]();
        auto wrenches = nb::cast<Wrenches>(table);
        for (nb::handle branch : tree[1]) {
            Joint& joint = scene.joints[nb::cast<int>(branch[0])];
            size_t row = nb::cast<size_t>(branch[1]);
            bool reversed = joint.reversed;
            const Body& child = reversed ? *joint.first : *joint.second;
            Pose frame = wide(px::actor::pose(child.actor)) * joint.core_frames()[reversed ? 0 : 1];
            auto vector = [&](size_t i) {
                return frame.rotation * Vec3{wrenches(row, i), wrenches(row, i + 1), wrenches(row, i + 2)};
            };
            Vec3 force = vector(0), torque = vector(3);
            if (reversed) {
                Vec3 anchor = wide(px::actor::pose(joint.second->actor)) * joint.second_anchor;
                torque = -(torque + cross(frame.position - anchor, force));
                force = -force;
            }
            joint.articulated_load = {force, torque};
        }
    }
}

// Takes the sub-steps from `first` up to `last`, of `count`.
bool step(Host& scene, double step_time, int first, int last, int count, nb::handle hook, nb::list trees) {
    std::exception_ptr interruption;
    PreContact ask;
    if (!hook.is_none()) {
        ask = [&](int a, int b, Vec3 point, Vec3 normal) -> Surface {
            nb::gil_scoped_acquire lock;
            try {
                return surface_of(
                    hook(a, b, vector_out(point, scene.planar), vector_out(normal, scene.planar)));
            } catch (...) {
                interruption = std::current_exception();
                return {};
            }
        };
    }
    if (first == 0) {
        scene.begin_step();
    } else {
        scene.bodies.each([](Body& body) { body.refresh(); });
    }
    bool sound = true;
    for (int i = first; i < last && sound; ++i) {
        sound = scene.substep(step_time, 1.0 / count, ask, [&] {
            // SAPIEN's own step also copies every pose out to its entity, which is needed only at the end.
            if (i + 1 == count) {
                scene.system.attr("step")();
            } else {
                scene.simulate(step_time);
            }
            read_articulated_loads(scene, trees);
        });
    }
    if (last == count) scene.end_step();
    if (interruption) std::rethrow_exception(interruption);
    return sound;
}

// Origin, rotation, velocity, spin, and 1 if PhysX has it asleep.
void read_bodies(const Host& scene, Ids ids, Table14 table) {
    if (table.shape(0) != ids.shape(0)) throw std::invalid_argument("table");
    for (size_t i = 0; i < ids.shape(0); ++i) {
        const Body& body = scene.body(ids(i));
        auto [p, q] = body.origin();
        Vec3 v = body.now.velocity, w = body.now.spin;
        double asleep = body.is_live() && !scene.is_stepping() && body.is_asleep();
        std::array row{p.x, p.y, p.z, q.v.x, q.v.y, q.v.z, q.w, v.x, v.y, v.z, w.x, w.y, w.z, asleep};
        for (size_t k = 0; k < row.size(); ++k) table(i, k) = row[k];
    }
}

nb::tuple pose_out(const Pose& pose) {
    return nb::make_tuple(vector_out(pose.position, false), rotation_out(pose.rotation, false));
}

template <class Wanted>
nb::list touches_where(Host& scene, const Body* body, Wanted wanted) {
    nb::list found;
    for (const Pair* pair : scene.pairs_of(body)) {
        if (pair->is_stale() || !wanted(*pair)) continue;
        const Contact& touch = pair->touch;
        found.append(nb::make_tuple(
            pair->first->shape->id, pair->second->shape->id, vector_out(touch.position, scene.planar),
            vector_out(touch.normal, scene.planar), pair->approach, touch.impulse, touch.separation));
    }
    return found;
}

// The step's impulse is shared among the points as the last sub-step's was.
nb::list contact_points(Host& scene, int first, int second) {
    nb::list found;
    for (const Pair* pair : scene.pairs_of(scene.shapes[first].body)) {
        if (pair->is_stale() || pair->is_sensor() || !(pair->touching || pair->has_pushed())) continue;
        std::pair ids{pair->first->shape->id, pair->second->shape->id};
        if (ids != std::pair{first, second} && ids != std::pair{second, first}) continue;
        auto add = [&](const Contact& contact, double impulse) {
            found.append(
                nb::make_tuple(vector_out(contact.position, scene.planar),
                               vector_out((ids.first == first ? 1 : -1) * contact.normal, scene.planar),
                               contact.separation, impulse));
        };
        double total = 0;
        for (const Contact& contact : pair->contacts) total += contact.impulse;
        if (total == 0 && pair->touch.impulse > 0) {
            add(pair->touch, pair->touch.impulse);
            continue;
        }
        for (const Contact& contact : pair->contacts) {
            if (contact.impulse > 0 || contact.separation < slop)
                add(contact, total > 0 ? pair->touch.impulse * contact.impulse / total : 0);
        }
    }
    return found;
}

std::vector<Part> parts_of(nb::iterable records) {
    constexpr px::Kind kinds[] = {px::Kind::sphere, px::Kind::plane, px::Kind::capsule, px::Kind::box,
                                  px::Kind::hull,   px::Kind::hull,  px::Kind::mesh};
    std::vector<Part> parts;
    for (nb::handle record : records) {
        auto sort =
            choice<size_t>(record, "sort", {"sphere", "plane", "capsule", "box", "cylinder", "hull", "mesh"});
        parts.push_back({
            .kind = kinds[sort],
            .pose = {field<Vec3>(record, "position"), field<Quaternion>(record, "rotation")},
            .size = field<Vec3>(record, "size"),
            .half = field<Vec3>(record, "half"),
            .skin = field<double>(record, "skin"),
            .is_cylinder = sort == 4,
            .form = field<std::optional<std::shared_ptr<Form>>>(record, "form").value_or(nullptr),
        });
    }
    return parts;
}

void bind_bodies(nb::class_<Host>& scene) {
    scene
        .def("add_body",
             [](Host& s, int id, nb::handle spec, Vec3 position, Quaternion rotation, Vec3 velocity,
                Vec3 spin) { s.add_body(id, body_settings(spec), {{position, rotation}, velocity, spin}); })
        .def("update_body",
             [](Host& s, int id, nb::handle spec) { s.update_body(s.body(id), body_settings(spec)); })
        .def("remove_body", [](Host& s, int id) { s.bodies.remove(id); })
        .def("place",
             [](Host& s, int id, nb::object component, uintptr_t actor, bool is_link) {
                 s.components[id] = component;
                 s.place(s.bodies[id], handle_at(actor), is_link);
             })
        .def("lift",
             [](Host& s, int id) {
                 s.lift(s.body(id));
                 s.components.erase(id);
             })
        .def("release", [](Host& s, int id) { s.release(s.bodies[id]); })
        .def("hold", [](Host& s, int id) { s.body(id).held = true; })
        .def("pose", [](Host& s, int id) { return pose_out(s.body(id).origin()); })
        .def("set_pose", [](Host& s, int id, Vec3 position,
                            Quaternion rotation) { s.set_pose(s.body(id), {position, rotation}); })
        .def("velocity",
             [](Host& s, int id) {
                 const Motion& now = s.body(id).now;
                 return nb::make_tuple(vector_out(now.velocity, false), vector_out(now.spin, false));
             })
        .def("velocity_before_impulses",
             [](Host& s, int id) {
                 const Body& body = s.body(id);
                 return nb::make_tuple(vector_out(body.now.velocity - body.kick.velocity, false),
                                       vector_out(body.now.spin - body.kick.spin, false));
             })
        .def("set_velocity",
             [](Host& s, int id, Vec3 velocity, Vec3 spin) { s.set_velocity(s.body(id), velocity, spin); })
        .def("apply_force",
             [](Host& s, int id, Vec3 force, Vec3 torque) {
                 Body& body = s.bodies[id];
                 if (!body.actor) return;
                 body.force += force;
                 body.torque += torque;
             })
        .def("drop_forces", [](Host& s, int id) { s.bodies[id].force = s.bodies[id].torque = {}; })
        .def("speed_after",
             [](Host& s, int id, Vec3 impulse, Vec3 angular) {
                 Rigid body = s.body(id);
                 body.take_impulse(impulse, angular);
                 return std::max(length(body.now.velocity), length(body.now.spin));
             })
        .def("apply_impulse", [](Host& s, int id, Vec3 impulse,
                                 Vec3 angular) { s.apply_impulse(s.body(id), impulse, angular); })
        .def("is_asleep", [](Host& s, int id) { return !s.is_stepping() && s.bodies[id].is_asleep(); })
        .def("read_bodies", &read_bodies)
        .def("set_margin", [](Host& s, int id, double distance) { s.set_margin(s.bodies[id], distance); })
        .def("bounds", [](Host& s, int id) -> nb::object {
            const Body& body = s.bodies[id];
            if (!body.actor || body.shapes.empty()) return nb::none();
            px::Bounds box = px::actor::bounds(body.actor, 1);
            return nb::make_tuple(vector_out(wide(box.lower), false), vector_out(wide(box.upper), false));
        });
}

void bind_shapes(nb::class_<Host>& scene) {
    scene
        .def("add_shape",
             [](Host& s, int id, int body, nb::handle spec, nb::iterable parts, bool bare) {
                 s.add_shape(id, s.bodies[body], shape_settings(spec), parts_of(parts), bare);
             })
        .def("update_shape",
             [](Host& s, int id, nb::handle spec) { s.update_shape(s.shapes[id], shape_settings(spec)); })
        .def("remove_shape", [](Host& s, int id) { s.remove_shape(id); })
        .def("watch_shape", [](Host& s, int id, bool watched) { s.shapes[id].watched = watched; })
        .def("hook_shape", [](Host& s, int id, bool hooked) { s.shapes[id].hooked = hooked; })
        .def(
            "touches",
            [](Host& s, std::optional<int> body) {
                return touches_where(s, body ? &s.bodies[*body] : nullptr,
                                     [](const Pair& pair) { return pair.touching || pair.has_pushed(); });
            },
            nb::arg("body").none())
        .def("watched_touches",
             [](Host& s) {
                 return touches_where(s, nullptr, [](const Pair& pair) {
                     return (pair.touching || pair.touched) &&
                            (pair.first->shape->watched || pair.second->shape->watched);
                 });
             })
        .def("contact_impulse",
             [](Host& s, int id) { return vector_out(s.contact_impulse(s.bodies[id]), s.planar); })
        .def("contact_points", &contact_points)
        .def("depth",
             [](Host& s, int body) {
                 double depth = 0;
                 for (const Pair* pair : s.pairs_of(&s.bodies[body])) {
                     if (pair->touching && !pair->is_stale())
                         depth = std::max(depth, -pair->touch.separation);
                 }
                 return depth;
             })
        .def("links", [](Host& s) {
            std::vector<std::pair<int, int>> found;
            for (const Pair* pair : s.pairs_of(nullptr)) {
                if (pair->near && !pair->is_stale() && !pair->is_sensor())
                    found.emplace_back(pair->first->shape->body->id, pair->second->shape->body->id);
            }
            return found;
        });
}

void bind_joints(nb::class_<Host>& scene) {
    scene
        .def("add_joint",
             [](Host& s, int id, int first, int second, bool collide, std::array<double, 2> angles,
                nb::handle layout) {
                 s.add_joint(id, s.body(first), s.body(second), collide, angles, frames_of(layout),
                             rules_of(layout));
             })
        .def("update_joint",
             [](Host& s, int id, nb::handle layout) {
                 static_cast<Frames&>(s.joints[id]) = frames_of(layout);
                 s.joints[id].rules = rules_of(layout);
             })
        .def("make_gear",
             [](Host& s, int id, int first, int second, double ratio) {
                 s.couple(s.joints[id], {.geared = {&s.joints[first], &s.joints[second]}, .ratio = ratio});
             })
        .def("make_pulley",
             [](Host& s, int id, Vec3 first, Vec3 second, double ratio, double length) {
                 s.couple(s.joints[id],
                          {.ground_anchors = {first, second}, .ratio = ratio, .constant = length});
             })
        .def("remove_joint", [](Host& s, int id) { s.remove_joint(id); })
        .def("core_frames",
             [](Host& s, int id) {
                 auto [first, second] = s.joints[id].core_frames();
                 return nb::make_tuple(pose_out(first), pose_out(second));
             })
        .def("lock", [](Host& s, int id, uintptr_t d6) { s.joints[id].lock(handle_at(d6)); })
        .def("articulate",
             [](Host& s, int id, bool reversed, double armature) {
                 Joint& joint = s.joints[id];
                 joint.articulated = true;
                 joint.reversed = reversed;
                 joint.armature = armature;
             })
        .def("dismantle", [](Host& s, int id) { s.joints[id].dismantle(); })
        .def("echo", [](Host& s, int id) { return s.joints[id].echo(s.bodies[0]); })
        .def("is_driving", [](Host& s, int id) { return s.joints[id].is_driving(); })
        .def("coordinate",
             [](Host& s, int id) {
                 auto [position, freedom] = s.joints[id].read_position();
                 return std::pair{position, freedom.speed(&Rigid::now) - freedom.speed(&Rigid::kick)};
             })
        .def("joint_angle", [](Host& s, int id, size_t which) { return s.joints[id].angles.at(which); })
        .def("joint_load", [](Host& s, int id) {
            const Load& load = s.joints[id].mean_load;
            return nb::make_tuple(vector_out(load.force, s.planar), angular_out(load.torque, s.planar),
                                  load.motor_effort);
        });
}

// SAPIEN's system points to its scene in one word, which is found by its value.
uintptr_t replace_scene(uintptr_t system, uintptr_t theirs, bool temporal) {
    auto* words = reinterpret_cast<uintptr_t*>(system);
    uintptr_t* word = std::find(words, words + 32, theirs);
    if (word == words + 32) throw std::runtime_error("SAPIEN's system does not hold its scene.");
    *word = reinterpret_cast<uintptr_t>(scene_like(handle_at(theirs), filter, temporal));
    px::scene::release(handle_at(theirs));
    return *word;
}

}  // namespace
}  // namespace shim

NB_MODULE(_shim, module) {
    using namespace shim;
    // Worlds that are still alive at exit are no leak.
    nb::set_leak_warnings(false);
    module.def("replace_scene", &replace_scene);

    struct OwnedForm : Form {
        nb::object component;
    };
    nb::class_<Form>(module, "Form");
    module.def("form_of",
               [](nb::object component, uintptr_t actor, std::vector<std::array<double, 4>> faces) {
                   auto form = std::make_shared<OwnedForm>();
                   px::Handle shape = nullptr;
                   if (!px::actor::shapes(handle_at(actor), &shape, 1, 0))
                       throw std::invalid_argument("actor");
                   const px::Geometry& cooked = px::shape::geometry(shape);
                   std::memcpy(&form->geometry, &cooked,
                               cooked.kind == px::Kind::mesh ? px::mesh_geometry_bytes : sizeof cooked);
                   for (auto [x, y, z, offset] : faces) form->faces.push_back({{x, y, z}, offset});
                   form->component = component;
                   return std::shared_ptr<Form>(form);
               });

    nb::class_<Host> scene(module, "Scene");
    scene.def(nb::init<bool>())
        .def("enter",
             [](Host& s, nb::object system, uintptr_t address, bool temporal) {
                 s.solver.temporal = temporal;
                 s.enter(handle_at(address));
                 s.system = system;
             })
        .def("configure",
             [](Host& s, nb::handle spec) {
                 s.configure({field<Vec3>(spec, "gravity"), field<double>(spec, "restitution_threshold"),
                              field<bool>(spec, "continuous"), mixing(spec, "friction_mixing"),
                              mixing(spec, "restitution_mixing")});
             })
        .def("set_timed_passes", [](Host& s, double share) { s.solver.timed_passes = share; })
        .def("step", &step, nb::arg("step_time"), nb::arg("first"), nb::arg("last"), nb::arg("count"),
             nb::arg("hook").none(), nb::arg("trees"));
    bind_bodies(scene);
    bind_shapes(scene);
    bind_joints(scene);
}
