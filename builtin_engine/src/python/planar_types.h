// How the 2D engine's small records look in Python: as tuples of their fields.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "planar/world.h"
#include "python/float_tuples.h"
#include "python/guarded.h"

template <>
struct nanobind::detail::type_caster<physplug::planar::Vec>
    : physplug::python::FloatTuple<physplug::planar::Vec> {};

template <>
struct nanobind::detail::type_caster<physplug::planar::Point>
    : physplug::python::FloatTuple<physplug::planar::Point, double> {};

namespace physplug::python {

using PlanarWorld = Guarded<planar::World>;

void bind_planar_world(nb::module_& module);

}  // namespace physplug::python
