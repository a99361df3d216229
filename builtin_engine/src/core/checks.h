// Assertions of invariants. They act only in a checking build, which the option PHYSPLUG_CHECKS makes.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace physplug {

#ifdef PHYSPLUG_CHECKS
inline constexpr bool checking = true;
#else
inline constexpr bool checking = false;
#endif

[[noreturn]] inline void report_broken_invariant(const char* condition, const char* file, int line) {
    std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition);
    std::abort();
}

}  // namespace physplug

#define PHYSPLUG_ASSERT(...)              \
    (!physplug::checking || (__VA_ARGS__) \
         ? void()                         \
         : physplug::report_broken_invariant(#__VA_ARGS__, __FILE__, __LINE__))
