// Where the compiler's own choice of what to inline costs speed or build time.
#pragma once

#if defined(_MSC_VER)
#define PHYSPLUG_INLINE __forceinline
#define PHYSPLUG_FLATTEN
#define PHYSPLUG_OUTLINE __declspec(noinline)
#else
#define PHYSPLUG_INLINE inline __attribute__((always_inline))
#define PHYSPLUG_FLATTEN __attribute__((flatten))
// Keeps a long function out of its callers, which shortens the build.
#define PHYSPLUG_OUTLINE __attribute__((noinline, flatten))
#endif
