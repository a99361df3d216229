#include "python/planar_types.h"

namespace physplug::python {
void bind_spatial_world(nb::module_& module);
void bind_batches(nb::module_& module);
}  // namespace physplug::python

namespace {

namespace nb = nanobind;

void raise_as(const char* error_class, const std::exception& error) {
    PyErr_SetString(nb::module_::import_("physplug.plugin").attr(error_class).ptr(), error.what());
}

}  // namespace

NB_MODULE(_engine, module) {
    nb::set_leak_warnings(false);  // a program may well end with worlds alive
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const physplug::python::WorldInUse& error) {
            raise_as("StateError", error);
        } catch (const std::invalid_argument& error) {
            raise_as("InvalidValueError", error);
        }
    });
    module.attr("version") = PHYSPLUG_VERSION;

    module.def("instruction_sets", [] {
        std::vector<const char*> names = {"scalar", "baseline", "avx2", "avx512"};
        names.resize(std::size_t(physplug::widest_instruction_set()) + 1);
        return names;
    });
    physplug::python::bind_planar_world(module);
    physplug::python::bind_spatial_world(module);
    physplug::python::bind_batches(module);
}
