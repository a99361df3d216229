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

    struct Finder : Units<World> {
        using Base = Units<World>;
        using Base::Base, Base::guarded, Base::per_meter, Base::in, Base::out, Base::vector, Base::normal;

        std::vector<typename World::ShapeHit> hits;

        nb::object hit(int shape, Point point, Vec way_out, double fraction, Point way,
                       bool is_on_front) const {
            return nb::make_tuple(shape, vector(point), normal(way_out), fraction,
                                  fraction * std::sqrt(dot(way, way)), is_on_front);
        }
        nb::object hit(const typename World::ShapeHit& found, Point start, Point end) const {
            const double fraction = found.hit.fraction;
            return hit(found.shape, start + fraction * (end - start), found.hit.normal, fraction, end - start,
                       found.is_on_front);
        }
        nb::object nearest(const std::optional<typename World::Finding>& found) const {
            if (!found) return nb::none();
            return nb::make_tuple(found->shape, out(found->point), normal(found->normal),
                                  per_meter * found->measure);
        }
        void cast_ray(Point start, Point end, const QueryFilter& filter, bool only_nearest) {
            const Point from = in(start), to = in(end);
            hits.clear();
            if (!(from == to)) guarded.to_read().cast_ray(from, to, filter, only_nearest, hits);
        }
        nb::list touches(const auto& pairs, bool is_new = false) const {
            nb::list list;
            for (auto [t, ticket] : pairs) {
                if (is_new && !guarded.to_read().is_shape_watched(t.shape_a)) {
                    std::swap(t.shape_a, t.shape_b);
                    t.normal = -t.normal;
                }
                list.append(nb::make_tuple(ticket, t.shape_a, t.shape_b, out(t.point), normal(t.normal),
                                           per_meter * t.approach_speed, per_meter * t.impulse,
                                           per_meter * t.separation));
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
               Out<Vec> normals, Output<bool, -1> fronts) {
                require_rows(starts.shape(0), ends, shapes, fractions, normals, fronts);
                for (std::size_t i = 0; i < starts.shape(0); ++i) {
                    self.cast_ray(row_of<Point>(starts.data(), i), row_of<Point>(ends.data(), i),
                                  {mask, sensors, ignored}, true);
                    if (self.hits.empty()) continue;
                    shapes.data()[i] = self.hits[0].shape;
                    fractions.data()[i] = self.hits[0].hit.fraction;
                    fronts.data()[i] = self.hits[0].is_on_front;
                    put_row(normals.data(), i, self.hits[0].hit.normal);
                }
            },
            "starts"_a, "ends"_a, "mask"_a, "sensors"_a, "ignored"_a, "shapes"_a.noconvert(),
            "fractions"_a.noconvert(), "normals"_a.noconvert(), "fronts"_a.noconvert());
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
            return found ? self.hit(found->shape, self.per_meter * found->point, found->normal,
                                    found->measure, end - start, false)
                         : nb::none();
        });
        c.def("nearest", [](Finder& self, Point point, double within, unsigned mask, bool sensors,
                            const Ignored& ignored) {
            return self.nearest(Probes(self.guarded.to_read(), {mask, sensors, ignored})
                                    .nearest(self.in(point), float(within / self.per_meter)));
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
            nb::list tickets;
            for (const auto& pair : tracker.ended()) tickets.append(pair.ticket);
            return nb::make_tuple(tickets, self.touches(tracker.begun(), true));
        });
        c.def("parted_touches", [](Finder& self) { return self.touches(self.guarded.tracker.ended()); });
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
            [](Guarded<World>& self, double units, nb::type_object vectors) {
                return Finder(self, units, vectors);
            },
            nb::keep_alive<0, 1>());
        bind_rays(c);
        bind_probes(c);
        bind_touches(c);
    }
};

}  // namespace physplug::python
