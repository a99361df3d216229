// What the native tests share: registration, checks and seeded random numbers.
//
// A test's subject is the name of its file. `engine_tests planar_manifolds` runs one subject.
#pragma once

#include <cmath>
#include <cstdint>

namespace physplug::testing {

// In metres. Each test is run once at each.
inline constexpr float scales[] = {0.001f, 1, 100};

// Clang has std::source_location only from version 15.
struct Place {
    const char* file;
    int line;
};
inline Place here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }

using Test = void (*)(float scale);
bool add_test(const char* name, Test test, Place where = here());

// A failure is reported, and the test goes on.
void check(bool condition, Place where = here());
void check_near(double got, double expected, double tolerance, Place where = here());

// SplitMix64, as the standard distributions differ between libraries.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    float uniform(float low, float high) {
        std::uint64_t z = state_ += 0x9e3779b97f4a7c15u;
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
        z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
        return low + (high - low) * (float((z ^ (z >> 31)) >> 40) / float(1 << 24));
    }

private:
    std::uint64_t state_;
};

}  // namespace physplug::testing

#define TEST(name)                                                                          \
    void name(float scale);                                                                 \
    [[maybe_unused]] const bool name##_is_added = physplug::testing::add_test(#name, name); \
    void name([[maybe_unused]] float scale)
