// Which lane widths this processor can run.
#pragma once

namespace physplug {

// In order of width: a processor that has one has all before it.
enum class InstructionSet { scalar, baseline, avx2, avx512 };
inline constexpr int instruction_set_count = 4;

InstructionSet widest_instruction_set();

}  // namespace physplug
