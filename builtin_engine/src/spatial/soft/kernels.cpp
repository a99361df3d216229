// Compiled once for each instruction set.
#include "soft/block_kernels.h"
#include "spatial/soft/body_block.h"
#include "spatial/soft/contact_block.h"
#include "spatial/soft/joints.h"
#include "spatial/soft/point_block.h"
#ifdef PHYSPLUG_LANES_SCALAR
#include "spatial/soft/coordinate.h"
#endif

namespace physplug::PHYSPLUG_ISA {

using namespace in_space;

// In the order of JointKind.
static constexpr Kernels joint_kernels[joint_kind_count] = {
    kernels_of<Step, JointBlock<Ball>>,        kernels_of<Step, JointBlock<Socket>>,
    kernels_of<Step, JointBlock<Hinge>>,       kernels_of<Step, JointBlock<Universal>>,
    kernels_of<Step, JointBlock<Slider>>,      kernels_of<Step, JointBlock<Wheel>>,
    kernels_of<Step, JointBlock<Distance>>,    kernels_of<Step, JointBlock<Tether>>,
#ifdef PHYSPLUG_LANES_SCALAR
    kernels_of<Step, PulleyBlock<Coordinate>>, kernels_of<Step, GearBlock<Coordinate>>,
#endif
};

// In the order of ContactKind.
static constexpr Kernels contact_kernels[contact_kind_count] = {kernels_of<Step, ContactBlock>,
                                                                kernels_of<Step, PointBlock>};

extern const NarrowKernels spatial_narrow_phase;
extern const KernelSet spatial_kernels;
constinit const KernelSet spatial_kernels = {&kernels_of<Step, BodyBlock>, contact_kernels, joint_kernels,
                                             &spatial_narrow_phase};

}  // namespace physplug::PHYSPLUG_ISA
