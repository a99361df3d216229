// The calls on single bodies, and the plain step. `physplug.plugin.Shortcuts` describes them.
#pragma once

#include <numbers>

#include "python/world_binding.h"

namespace physplug::python {

template <class World>
class ShortcutsBinding {
    using Usual = WorldBinding<World>;
    using Vec = typename World::Vec;
    using Point = typename World::Point;
    using Spin = typename World::Spin;
    using Attitude = typename World::Attitude;
    // A torque or an angular impulse, before it is scaled and rounded.
    using Turning = std::conditional_t<World::dimensions == 2, double, Point>;

    struct Shortcuts : Units<World> {
        using Base = Units<World>;
        using Base::guarded, Base::in, Base::largest, Base::per_meter;

        nb::object rotation_class;

        Vec single(Point vector) const { return in(vector).template as<float>(); }
        static Spin single_spin(Turning turning) {
            if constexpr (World::dimensions == 2) {
                return float(turning);
            } else {
                return turning.template as<float>();
            }
        }

        nb::object rotation(int id) const {
            const Attitude attitude = guarded.to_read().attitude(id);
            if constexpr (World::dimensions == 2) {
                if (!(std::abs(attitude) < largest)) return nb::none();
                return nb::float_(std::remainder(attitude, 2 * std::numbers::pi));
            } else {
                const auto parts = std::bit_cast<std::array<float, 4>>(attitude);
                float sum = 0;
                for (float part : parts) sum += std::abs(part);
                return sum > 0.5f && sum < 4 ? tuple_of(rotation_class, parts) : nb::none();
            }
        }
        nb::object angular_velocity(int id) const {
            const Spin spin = guarded.to_read().body(id).spin;
            if constexpr (World::dimensions == 2) {
                return std::abs(spin) < largest ? nb::object(nb::float_(spin)) : nb::none();
            } else {
                return Base::vector(spin.template as<double>());
            }
        }

        void add_impulse(int id, Point impulse, std::optional<Point> point) const {
            World& world = guarded.to_change();
            Turning angular{};
            if (point) {
                const auto& body = world.body(id);
                const Point centre =
                    world.position(id) + body.rotation(body.local_centre).template as<double>();
                angular = cross(in(*point) - centre, in(impulse));
                if (!(dot(centre, centre) < largest * largest)) throw nb::type_error("it has blown up");
            }
            world.apply_impulse(id, single(impulse), single_spin(angular), true);
        }

        bool step(double dt, nb::list forces, bool tracks) const {
            World& world = guarded.to_change();
            if (forces.size() > 0) {
                const double factor = 1 / per_meter;
                for (nb::handle each : forces) {
                    const auto [id, force, torque] = nb::cast<std::tuple<int, Point, Turning>>(each);
                    world.apply_force(id, (factor * force).template as<float>(),
                                      single_spin(factor * factor * torque), true);
                }
                forces.clear();
            }
            Usual::step(guarded, dt, 1, nb::handle(Py_None), nullptr);
            if (!tracks) return false;
            guarded.tracker.update(world.watched_touches());
            return !(guarded.tracker.begun().empty() && guarded.tracker.ended().empty());
        }
    };

    // A body and its shapes, of which any number can be made, in any world.
    struct Mould {
        typename World::BodySpec body;
        std::vector<std::pair<std::vector<typename World::Outline>, Surface>> shapes;
    };

    struct View {
        const Shortcuts* shortcuts;
        int id;
        double last_angle;

        World& world() const { return shortcuts->guarded.to_read(); }
        Point position() const { return shortcuts->per_meter * world().position(id); }
        Point velocity() const {
            return shortcuts->per_meter * world().body(id).velocity.template as<double>();
        }
        double count_turns() {
            const double wrapped = world().attitude(id), turn = 2 * std::numbers::pi;
            return last_angle = wrapped + turn * std::nearbyint((last_angle - wrapped) / turn);
        }
    };

    static void bind_view(nb::class_<Shortcuts, Units<World>>& shortcuts_class) {
        nb::class_<View>(shortcuts_class, "View")
            .def_prop_ro("x", [](const View& self) { return self.position().x; })
            .def_prop_ro("y", [](const View& self) { return self.position().y; })
            .def_prop_ro("velocity_x", [](const View& self) { return self.velocity().x; })
            .def_prop_ro("velocity_y", [](const View& self) { return self.velocity().y; })
            .def_prop_ro("angle", &View::count_turns)
            .def_rw("last_angle", &View::last_angle)
            .def_prop_ro("angular_velocity", [](const View& self) { return self.world().body(self.id).spin; })
            .def_prop_ro("awake", [](const View& self) { return !self.world().is_sleeping(self.id); });
        shortcuts_class.def(
            "view", [](const Shortcuts& self, int id, double angle) { return View{&self, id, angle}; },
            nb::keep_alive<0, 1>());
    }

    static void discard(const Shortcuts& self, int body) {
        World& world = self.guarded.to_change();
        if (!world.has_body(body)) return;
        for (int shape; (shape = world.body(body).first_shape) != none;) {
            world.remove_shape(shape);
            self.guarded.tracker.note_removal(shape);
        }
        world.remove_body(body);
    }

    static void spawn(const Shortcuts& self, const Mould& mould, int body, const std::vector<int>& shapes,
                      Point position, Attitude attitude, Point velocity, Spin spin) {
        World& world = self.guarded.to_change();
        if (shapes.size() != mould.shapes.size()) throw std::invalid_argument("each shape needs an id");
        world.add_body(body, mould.body, self.in(position), attitude, self.single(velocity), spin, false);
        for (std::size_t i = 0; i < shapes.size(); ++i)
            world.add_shape(shapes[i], body, mould.shapes[i].first, mould.shapes[i].second);
    }

public:
    template <class OutlineFields>
    static void bind(nb::class_<Guarded<World>>& world_class,
                     typename World::Outline (*outline_from)(OutlineFields&)) {
        nb::class_<Mould>(world_class, "Mould");
        world_class.def("mould",
                        [=](Guarded<World>&, const typename Usual::BodyFields& body,
                            std::vector<std::pair<std::vector<OutlineFields>, SurfaceFields>> shapes) {
                            Mould mould{Usual::body_from(body), {}};
                            for (auto& [all, surface] : shapes) {
                                auto& outlines = mould.shapes.emplace_back().first;
                                for (OutlineFields& fields : all) outlines.push_back(outline_from(fields));
                                mould.shapes.back().second = surface_from(surface);
                            }
                            return mould;
                        });
        nb::class_<Units<World>>(world_class, "Units");
        nb::class_<Shortcuts, Units<World>> c(world_class, "Shortcuts");
        world_class.def(
            "shortcuts",
            [](Guarded<World>& self, double units, nb::type_object vectors, nb::type_object rotations) {
                if (World::dimensions == 3) require_tuples(rotations);
                return Shortcuts{{self, units, vectors}, rotations};
            },
            nb::keep_alive<0, 1>());
        c.def("position",
              [](const Shortcuts& self, int id) { return self.out(self.guarded.to_read().position(id)); });
        c.def("rotation", &Shortcuts::rotation);
        c.def("velocity", [](const Shortcuts& self, int id) {
            return self.out(self.guarded.to_read().body(id).velocity.template as<double>());
        });
        c.def("angular_velocity", &Shortcuts::angular_velocity);
        c.def("set_velocity", [](const Shortcuts& self, int id, Point velocity) {
            World& world = self.guarded.to_change();
            world.set_velocity(id, self.single(velocity), world.body(id).spin);
        });
        c.def("add_impulse", &Shortcuts::add_impulse, "body"_a, "impulse"_a, "point"_a.none());
        c.def("step", &Shortcuts::step);
        c.def("spawn", spawn);
        c.def("discard", discard);
        if constexpr (World::dimensions == 2) bind_view(c);
    }
};

}  // namespace physplug::python
