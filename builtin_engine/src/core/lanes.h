// `Real`: as many floats as one register of the instruction set being compiled holds.
//
// Every operation is a correctly rounded IEEE one, lane by lane, so the width never changes a result.
// Each instruction set has its own namespace. Code compiled for it must stay in there, or be a template
// over its types: of a function shared with the baseline, the linker might keep the AVX copy.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/inlining.h"

#if defined(PHYSPLUG_LANES_SCALAR)
#include "core/lanes/scalar.h"
#elif defined(PHYSPLUG_LANES_AVX512)
#include "core/lanes/avx512.h"
#elif defined(PHYSPLUG_LANES_AVX2)
#include "core/lanes/avx2.h"
#elif defined(__x86_64__) || defined(_M_X64)
#include "core/lanes/sse2.h"
#elif defined(__aarch64__) || defined(_M_ARM64)
#include "core/lanes/neon.h"
#else
#define PHYSPLUG_ISA baseline
#include "core/lanes/scalar.h"
#endif

namespace physplug::PHYSPLUG_ISA {

PHYSPLUG_INLINE void operator+=(Real& a, Real b) { a = a + b; }
PHYSPLUG_INLINE void operator-=(Real& a, Real b) { a = a - b; }
PHYSPLUG_INLINE Mask operator>(Real a, Real b) { return b < a; }
PHYSPLUG_INLINE bool any(Mask m) { return bits(m) != 0; }
PHYSPLUG_INLINE Mask operator!(Mask m) { return select(m, 0.0f, 1.0f) > 0.0f; }
PHYSPLUG_INLINE Real magnitude(Real x) { return max(x, -x); }
PHYSPLUG_INLINE Real clamp(Real x, Real low, Real high) { return max(low, min(x, high)); }
PHYSPLUG_INLINE Real reciprocal_or_zero(Real x) { return select(x > 0.0f, 1.0f / x, 0.0f); }

// Asks for the cache lines of a record, from `first` bytes in up to `end`.
template <class Record>
PHYSPLUG_INLINE void fetch_lines([[maybe_unused]] const Record& record, std::size_t first = 0,
                                 std::size_t end = sizeof(Record)) {
    for (std::size_t offset = first; offset < end; offset += 64) {
#ifdef __GNUC__
        __builtin_prefetch(reinterpret_cast<const char*>(&record) + offset);
#endif
    }
}

// One index a lane.
struct Indices {
    std::int32_t lane[width];

    Indices() = default;
    // Integers travel through `gather` as the bits of floats.
    PHYSPLUG_INLINE explicit Indices(Real bits) { std::memcpy(lane, &bits, sizeof lane); }
    // The first `count` of `ids`. Spare lanes repeat the last, so that they are safe to read.
    PHYSPLUG_INLINE Indices(const std::int32_t* ids, int count) {
        if (count >= width) {
            std::memcpy(lane, ids, sizeof lane);
        } else {
            for (int i = 0; i < width; ++i) lane[i] = ids[i < count ? i : count - 1];
        }
    }
    // Makes `scatter` skip the lanes from `count` on.
    PHYSPLUG_INLINE void keep_first(int count) {
        for (int i = count; i < width; ++i) lane[i] = -1;
    }
};

// Reads the four floats at `offset` bytes into each indexed record.
template <class Record>
PHYSPLUG_INLINE Quad gather(const Record* records, const Indices& at, std::size_t offset = 0) {
    const char* base = reinterpret_cast<const char*>(records) + offset;
    return load_quads([&](int i) {
        return reinterpret_cast<const float*>(base + at.lane[i] * std::ptrdiff_t{sizeof(Record)});
    });
}

// The reverse of `gather`, skipping negative indices.
template <class Record>
PHYSPLUG_INLINE void scatter(const Quad& quad, Record* records, const Indices& at, std::size_t offset = 0) {
    char* base = reinterpret_cast<char*>(records) + offset;
    store_quads(quad, [&](int i, auto write) {
        if (at.lane[i] >= 0) [[likely]] {
            write(reinterpret_cast<float*>(base + at.lane[i] * std::ptrdiff_t{sizeof(Record)}));
        }
    });
}

// The same for two rows that follow each other.
template <class Record>
PHYSPLUG_INLINE void scatter(const Quad& first, const Quad& second, Record* records, const Indices& at,
                             std::size_t offset = 0) {
    scatter(first, records, at, offset);
    scatter(second, records, at, offset + 4 * sizeof(float));
}

// One record a lane, wherever it is.
template <class Record>
struct Records {
    Record* lane[width];

    PHYSPLUG_INLINE Quad row(std::size_t offset) const {
        return load_quads(
            [&](int i) { return reinterpret_cast<const float*>(lane[i]) + offset / sizeof(float); });
    }
    PHYSPLUG_INLINE void put(std::size_t offset, const Quad& quad) const {
        store_quads(quad, [&](int i, auto write) {
            write(reinterpret_cast<float*>(lane[i]) + offset / sizeof(float));
        });
    }
    // A bit for each lane whose record passes.
    template <class Test>
    PHYSPLUG_INLINE unsigned where(Test test) const {
        unsigned found = 0;
        for (int i = 0; i < width; ++i) found |= unsigned(test(*lane[i])) << i;
        return found;
    }
    // With `spare` in the other lanes, so that writing takes no branch.
    PHYSPLUG_INLINE Records only(unsigned lanes, Record* spare) const {
        Records kept;
        for (int i = 0; i < width; ++i) {
            const std::uintptr_t own = reinterpret_cast<std::uintptr_t>(lane[i]),
                                 other = reinterpret_cast<std::uintptr_t>(spare);
            kept.lane[i] =
                reinterpret_cast<Record*>(other ^ ((own ^ other) & (0 - std::uintptr_t(lanes >> i & 1))));
        }
        return kept;
    }
};

// `gather` and `scatter` for consecutive records.
template <class Record>
PHYSPLUG_INLINE Quad load(const Record* records, std::size_t offset = 0) {
    return load_quads(
        [&](int i) { return reinterpret_cast<const float*>(records + i) + offset / sizeof(float); });
}

template <class Record>
PHYSPLUG_INLINE void store(const Quad& quad, Record* records, std::size_t offset = 0) {
    store_quads(quad, [&](int i, auto write) {
        write(reinterpret_cast<float*>(records + i) + offset / sizeof(float));
    });
}

}  // namespace physplug::PHYSPLUG_ISA
