// A world's queries and touches, in the user's units and vectors. `physplug.plugin.Finder` describes them.
#pragma once

#include "python/world_binding.h"
#include "queries/probing.h"

namespace physplug::python {

template <class World, class Space>
class FinderBinding {
    using Vec = typename World::Vec;
    using Point = typename World::Point;
    using Attitude = typename World::Attitude;
    using Probes = Probing<Space>;
    using Probe = typename Probes::Probe;
    using Ignored = std::vector<int>;
    using Parts = std::array<double, World::dimensions>;
    static constexpr double largest = 1e18;

    struct Finder {
        Guarded<World>& guarded;
        double units;
        nb::object vector_class;  // a tuple's subclass, without slots of its own
        std::vector<typename World::ShapeHit> hits;

        Point in(Point point) const {
            if (!(dot(point, point) <= largest * largest)) throw nb::type_error("a vector is not finite");
            return (1 / units) * point;
        }
        nb::object vector(Point point) const {
            auto* type = reinterpret_cast<PyTypeObject*>(vector_class.ptr());
            nb::object tuple = nb::steal(PyType_GenericAlloc(type, World::dimensions));
            if (!tuple) throw nb::python_error();
            const auto parts = std::bit_cast<Parts>(point);
            for (std::size_t i = 0; i < parts.size(); ++i)
                PyTuple_SET_ITEM(tuple.ptr(), i, nb::float_(parts[i]).release().ptr());
            return tuple;
        }
        nb::object direction(Vec v) const { return vector(v.template as<double>()); }
        nb::object hit(int shape, Point point, Vec normal, double fraction, Point way) const {
            return nb::make_tuple(shape, vector(point), direction(normal), fraction,
                                  fraction * std::sqrt(dot(way, way)));
        }
        nb::object hit(const typename World::ShapeHit& found, Point start, Point end) const {
            const double fraction = found.hit.fraction;
            return hit(found.shape, start + fraction * (end - start), found.hit.normal, fraction,
                       end - start);
        }
        nb::object nearest(const std::optional<typename World::Finding>& found) const {
            if (!found) return nb::none();
            return nb::make_tuple(found->shape, vector(units * found->point), direction(found->normal),
                                  units * found->measure);
        }
        void cast_ray(Point start, Point end, const QueryFilter& filter, bool only_nearest) {
            const Point from = in(start), to = in(end);
            hits.clear();
            if (!(from == to)) guarded.to_read().cast_ray(from, to, filter, only_nearest, hits);
        }
        nb::list touches(const auto& pairs) const {
            nb::list list;
            for (const auto& [t, ticket] : pairs) {
                list.append(nb::make_tuple(ticket, t.shape_a, t.shape_b, vector(units * t.point),
                                           direction(t.normal), units * t.approach_speed, units * t.impulse,
                                           units * t.separation));
            }
            return list;
        }
    };

    static std::vector<int> distinct(std::vector<int> shapes) {
        std::ranges::sort(shapes);
        shapes.erase(std::unique(shapes.begin(), shapes.end()), shapes.end());
        return shapes;
    }

    static void bind_rays(nb::class_<Finder>& c) {
        c.def("ray",
              [](Finder& self, Point start, Point end, unsigned mask, bool sensors, const Ignored& ignored) {
                  self.cast_ray(start, end, {mask, sensors, ignored}, true);
                  return self.hits.empty() ? nb::none() : self.hit(self.hits[0], start, end);
              });
        c.def("ray_hits",
              [](Finder& self, Point start, Point end, unsigned mask, bool sensors, const Ignored& ignored) {
                  self.cast_ray(start, end, {mask, sensors, ignored}, false);
                  nb::list list;
                  // A copy, as making an object may run a finalizer that casts a ray.
                  for (const auto& found : std::vector(self.hits)) list.append(self.hit(found, start, end));
                  return list;
              });
        c.def(
            "rays",
            [](Finder& self, const In<Vec>& starts, const In<Vec>& ends, unsigned mask, bool sensors,
               const Ignored& ignored, Output<std::int32_t, -1> shapes, Out<double> fractions,
               Out<Vec> normals) {
                require_rows(starts.shape(0), ends, shapes, fractions, normals);
                for (std::size_t i = 0; i < starts.shape(0); ++i) {
                    self.cast_ray(row_of<Point>(starts.data(), i), row_of<Point>(ends.data(), i),
                                  {mask, sensors, ignored}, true);
                    if (self.hits.empty()) continue;
                    shapes.data()[i] = self.hits[0].shape;
                    fractions.data()[i] = self.hits[0].hit.fraction;
                    put_row(normals.data(), i, self.hits[0].hit.normal);
                }
            },
            "starts"_a, "ends"_a, "mask"_a, "sensors"_a, "ignored"_a, "shapes"_a.noconvert(),
            "fractions"_a.noconvert(), "normals"_a.noconvert());
    }

    static void bind_probes(nb::class_<Finder>& c) {
        c.def("in_box",
              [](Finder& self, Point low, Point high, unsigned mask, bool sensors, const Ignored& ignored) {
                  if (std::ranges::min(std::bit_cast<Parts>(high - low)) < 0)
                      throw nb::type_error("a box is inside out");
                  std::vector<int> shapes;
                  Probes(self.guarded.to_read(), {mask, sensors, ignored})
                      .find_in_box(self.in(low), self.in(high), shapes);
                  return distinct(std::move(shapes));
              });
        c.def("overlapping", [](Finder& self, const Probe& probe, Point position, Attitude attitude,
                                unsigned mask, bool sensors, const Ignored& ignored) {
            std::vector<int> shapes;
            Probes(self.guarded.to_read(), {mask, sensors, ignored})
                .find_overlapping(probe, self.in(position), attitude, shapes);
            return distinct(std::move(shapes));
        });
        c.def("cast", [](Finder& self, const Probe& probe, Point start, Point end, Attitude attitude,
                         unsigned mask, bool sensors, const Ignored& ignored) {
            const auto found = Probes(self.guarded.to_read(), {mask, sensors, ignored})
                                   .cast(probe, self.in(start), self.in(end), attitude);
            return found ? self.hit(found->shape, self.units * found->point, found->normal, found->measure,
                                    end - start)
                         : nb::none();
        });
        c.def("nearest", [](Finder& self, Point point, double within, unsigned mask, bool sensors,
                            const Ignored& ignored) {
            return self.nearest(Probes(self.guarded.to_read(), {mask, sensors, ignored})
                                    .nearest(self.in(point), float(within / self.units)));
        });
        c.def("between", [](Finder& self, int first, int second) {
            return self.nearest(Probes(self.guarded.to_read(), {}).nearest_between(first, second));
        });
    }

    static void bind_touches(nb::class_<Finder>& c) {
        c.def("touch_changes", [](Finder& self, bool afresh) {
            auto& tracker = self.guarded.tracker;
            const auto& touches = self.guarded.to_change().watched_touches();
            if (afresh) tracker.forget();
            tracker.update(touches);
            return std::pair(self.touches(tracker.ended()), self.touches(tracker.begun()));
        });
        c.def("tracked_touches", [](Finder& self) { return self.touches(self.guarded.tracker.pairs()); });
    }

public:
    template <class OutlineFields>
    static void bind(nb::class_<Guarded<World>>& world_class,
                     typename World::Outline (*outline_from)(OutlineFields&)) {
        nb::class_<Probe>(world_class, "Probe");
        world_class.def("probe", [=](Guarded<World>& self, std::vector<OutlineFields> all) {
            std::vector<typename World::Outline> outlines;
            for (OutlineFields& fields : all) outlines.push_back(outline_from(fields));
            return Probes::probe_of(self.to_read(), outlines);
        });
        nb::class_<Finder> c(world_class, "Finder");
        world_class.def(
            "finder",
            [](Guarded<World>& self, double units, nb::type_object vector_class) {
                auto* type = reinterpret_cast<PyTypeObject*>(vector_class.ptr());
                if (!PyType_IsSubtype(type, &PyTuple_Type)) throw nb::type_error("vectors must be tuples");
                return Finder{self, units, vector_class, {}};
            },
            nb::keep_alive<0, 1>());
        bind_rays(c);
        bind_probes(c);
        bind_touches(c);
    }
};

}  // namespace physplug::python
