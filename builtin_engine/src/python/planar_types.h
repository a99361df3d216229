// How the 2D engine's small records look in Python: as tuples of their fields.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "planar/world.h"
#include "python/guarded.h"

template <>
struct nanobind::detail::type_caster<physplug::planar::Vec> {
    NB_TYPE_CASTER(physplug::planar::Vec, const_name("tuple[float, float]"))

    template <class Flags>
    bool from_python(handle source, Flags flags, cleanup_list* cleanup) noexcept {
        make_caster<std::pair<double, double>> pair;
        if (!pair.from_python(source, flags, cleanup)) return false;
        const auto [x, y] = pair.operator std::pair<double, double>();
        value = {float(x), float(y)};
        return true;
    }

    static handle from_cpp(physplug::planar::Vec v, rv_policy policy, cleanup_list* cleanup) noexcept {
        return make_caster<std::pair<double, double>>::from_cpp(std::pair<double, double>(v.x, v.y), policy,
                                                                cleanup);
    }
};

namespace physplug::python {

using PlanarWorld = Guarded<planar::World>;

void bind_planar_world(nb::module_& module);
void bind_planar_batch(nb::module_& module);

}  // namespace physplug::python
