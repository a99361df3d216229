cmake_minimum_required(VERSION 3.20)
project(physplug LANGUAGES CXX)

option(PHYSPLUG_WERROR "Treat compiler warnings as errors" OFF)
option(PHYSPLUG_PYTHON "Build the Python modules, and not only the engine and its native tests" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(NOT PHYSPLUG_PYTHON)
  add_subdirectory(builtin_engine)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

add_subdirectory(builtin_engine)
add_subdirectory(backends/physplug_ode)
# Its calls into PhysX are laid out for SAPIEN's build for Linux.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_subdirectory(backends/physplug_physx)
endif()

# An editable install reads them where they are.
if(NOT SKBUILD_STATE STREQUAL "editable")
  install(DIRECTORY scenes DESTINATION physplug)
endif()
