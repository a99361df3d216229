# Needs neither PhysX's headers nor SAPIEN: shim/physx.hpp declares the calls that it makes.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS shim/*.cpp ../shims/*.cpp)
nanobind_add_module(physx_shim NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
set_target_properties(physx_shim PROPERTIES OUTPUT_NAME _shim UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(physx_shim PRIVATE shim ../shims)
target_compile_options(physx_shim PRIVATE -O2 -Wall -Wextra $<$<BOOL:${PHYSPLUG_WERROR}>:-Werror>)

install(TARGETS physx_shim LIBRARY DESTINATION physplug_physx)
