// Makes the solver's kernels from a block: a struct of lanes with a method for each stage.
#pragma once

#include "core/lanes.h"
#include "soft/kernel.h"

namespace physplug::PHYSPLUG_ISA {

template <class Step, class Block, Stage stage>
PHYSPLUG_FLATTEN void run_stage(const void* erased, const Batch& batch, int first_block, int end_block,
                                bool last_iteration) {
    const Step step = *static_cast<const Step*>(erased);  // a copy cannot alias what the stage writes
    for (int i = first_block; i < end_block; ++i) {
        Block& block = static_cast<Block*>(batch.blocks)[i];
        const int first = i * width, count = batch.count - first, slot = batch.first_slot + first;
        if constexpr (stage == prepare || stage == finish) {
            // These two reach into records all over memory, so the next block's are sent for now.
            for (int k = first + width; k < first + 2 * width && k < batch.count; ++k)
                Block::fetch(step, batch.ids[k], stage);
        }
        if constexpr (stage == prepare) {
            block.prepare(step, Indices(batch.ids + first, count), count, slot);
        } else if constexpr (stage == warm_start) {
            block.warm_start(step, slot);
        } else if constexpr (stage == solve) {
            block.solve(step, slot);
        } else if constexpr (stage == finish) {
            block.finish(step, Indices(batch.ids + first, count), count, slot);
        } else if constexpr (requires { block.relax(step, last_iteration); }) {
            const int lead = first + batch.fetch_lead;
            for (int k = lead; k < lead + batch.fetch_count && k < batch.fetch_end; ++k)
                Block::fetch(step, batch.ids[k], prepare);
            block.relax(step, last_iteration);
        }
    }
}

template <class Step, class Block>
inline constexpr Kernels kernels_of = {
    width,
    sizeof(Block),
    {run_stage<Step, Block, prepare>, run_stage<Step, Block, warm_start>, run_stage<Step, Block, solve>,
     run_stage<Step, Block, relax>, run_stage<Step, Block, finish>}};

}  // namespace physplug::PHYSPLUG_ISA
