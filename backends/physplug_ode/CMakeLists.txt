# Needs neither ODE's headers nor its library: the functions are bound at run time.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS shim/*.cpp ../shims/*.cpp)
nanobind_add_module(_shim NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
set_target_properties(_shim PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(_shim PRIVATE shim ../shims)

if(MSVC)
  # /EHc, the default, assumes that no exception comes through a C function, and ODE's failures do.
  target_compile_options(_shim PRIVATE /W3 /EHs /EHc- $<$<BOOL:${PHYSPLUG_WERROR}>:/WX>)
else()
  target_compile_options(_shim PRIVATE -O2 -Wall -Wextra $<$<BOOL:${PHYSPLUG_WERROR}>:-Werror>)
endif()

install(TARGETS _shim LIBRARY DESTINATION physplug_ode)
