#include "spatial/world.h"

#include "spatial/direct/joints.h"
#include "world/definitions.h"

// The copies of soft/kernels.cpp.
// clang-format off
namespace physplug::scalar { extern const KernelSet spatial_kernels; }
namespace physplug::baseline { extern const KernelSet spatial_kernels; }
namespace physplug::avx2 { extern const KernelSet spatial_kernels; }
namespace physplug::avx512 { extern const KernelSet spatial_kernels; }
// clang-format on

namespace physplug::spatial {

KernelSets World::kernel_sets() {
#ifdef PHYSPLUG_HAS_AVX
    return {scalar::spatial_kernels, baseline::spatial_kernels, avx2::spatial_kernels,
            avx512::spatial_kernels};
#else
    return {scalar::spatial_kernels, baseline::spatial_kernels};
#endif
}

}  // namespace physplug::spatial

template class physplug::BasicWorld<physplug::spatial::Space>;
