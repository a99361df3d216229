#include "planar/world.h"

#include "planar/direct/joints.h"
#include "world/definitions.h"

// The copies of soft/kernels.cpp.
// clang-format off
namespace physplug::scalar { extern const KernelSet planar_kernels; }
namespace physplug::baseline { extern const KernelSet planar_kernels; }
namespace physplug::avx2 { extern const KernelSet planar_kernels; }
namespace physplug::avx512 { extern const KernelSet planar_kernels; }
// clang-format on

namespace physplug::planar {

KernelSets World::kernel_sets() {
#ifdef PHYSPLUG_HAS_AVX
    return {scalar::planar_kernels, baseline::planar_kernels, avx2::planar_kernels, avx512::planar_kernels};
#else
    return {scalar::planar_kernels, baseline::planar_kernels};
#endif
}

}  // namespace physplug::planar

template class physplug::BasicWorld<physplug::planar::Space>;
