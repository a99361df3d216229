#include "core/instruction_set.h"

#if defined(PHYSPLUG_HAS_AVX) && defined(_MSC_VER)
#include <intrin.h>
#endif

namespace physplug {

InstructionSet widest_instruction_set() {
#if defined(PHYSPLUG_HAS_AVX) && defined(_MSC_VER)
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    const auto saved_registers = (basic[2] >> 27 & 1) ? _xgetbv(0) : 0;
    const unsigned avx512_f_dq_vl = 1u << 16 | 1u << 17 | 1u << 31;
    if ((saved_registers & 0xE6) == 0xE6 && (unsigned(extended[1]) & avx512_f_dq_vl) == avx512_f_dq_vl) {
        return InstructionSet::avx512;
    }
    if ((saved_registers & 6) == 6 && (extended[1] >> 5 & 1)) return InstructionSet::avx2;
#elif defined(PHYSPLUG_HAS_AVX)
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return InstructionSet::avx512;
    if (__builtin_cpu_supports("avx2")) return InstructionSet::avx2;
#endif
    return InstructionSet::baseline;
}

}  // namespace physplug
