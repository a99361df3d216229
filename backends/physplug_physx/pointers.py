"""The PhysX objects behind SAPIEN's, as addresses for the shim.

pybind11's conduit gives the C++ object of a Python one, and a function that SAPIEN exports gives
the PhysX object of that. Importing this refuses a SAPIEN that the shim is not laid out for.
"""

import ctypes
import platform
import warnings
from collections.abc import Callable
from typing import Any

__all__ = ["physx", "sapien"]

SAPIEN, PHYSX = "3.0.3", "5.3.1"
_ABI = b"system_libstdcpp_gxx_abi_1xxx_use_cxx11_abi_1"
_TYPE_INFO = b"St9type_info"

if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
    raise ImportError(
        f"it runs only on Linux on x86_64, and this is {platform.system()} on {platform.machine()}"
    )

with warnings.catch_warnings():
    # It looks for Vulkan, which only its renderer needs.
    warnings.simplefilter("ignore")
    import sapien

    if (_found := getattr(sapien, "__version__", "of no version")) != SAPIEN:
        raise ImportError(f"physplug needs exactly SAPIEN {SAPIEN}, and this is SAPIEN {_found}")
    from sapien import physx

if f"-{PHYSX}." not in physx.version():
    raise ImportError(f"physplug needs PhysX {PHYSX}, and this SAPIEN has {physx.version()}")

_library = ctypes.PyDLL(sapien.pysapien.__file__)
_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _mangled(name: str) -> str:
    return f"{len(name)}{name}"


def _conduit(kind: str) -> Callable[[Any], int]:
    type_info = ctypes.c_char.in_dll(_library, f"_ZTIN6sapien5physx{_mangled(kind)}E")
    capsule = _new_capsule(ctypes.addressof(type_info), _TYPE_INFO, None)

    def address(bound: Any) -> int:
        found = bound._pybind11_conduit_v1_(_ABI, capsule, b"raw_pointer_ephemeral")
        if found is None:
            raise ImportError("this SAPIEN was built for another C++ library than physplug knows")
        return int(_capsule_pointer(found, _capsule_name(found)))

    return address


def _getter(kind: str, method: str) -> Callable[[int], int]:
    name = f"_ZNK6sapien5physx{_mangled(kind)}{_mangled(method)}Ev"
    return ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)((name, _library))


system_address = _conduit("PhysxSystemCpu")
scene_of_system = _getter("PhysxSystem", "getPxScene")
_COMPONENTS = {
    getattr(physx, kind): (_conduit(kind), _getter(kind, method))
    for kind, method in {
        "PhysxRigidStaticComponent": "getPxActor",
        "PhysxRigidDynamicComponent": "getPxActor",
        "PhysxArticulationLinkComponent": "getPxActor",
        "PhysxDriveComponent": "getPxJoint",
    }.items()
}


def behind(component: Any) -> int:
    """The address of a component's actor or D6 joint."""
    address, getter = _COMPONENTS[type(component)]
    return getter(address(component))
