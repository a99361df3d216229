// Where the compiler's own choice of what to inline costs speed or build time.
#pragma once

#if defined(_MSC_VER)
#define PHYSPLUG_INLINE __forceinline
#define PHYSPLUG_FLATTEN
#define PHYSPLUG_OUTLINE __declspec(noinline)
#elif defined(__SANITIZE_ADDRESS__)  // instrumented and inlined whole, a kernel takes minutes to compile
#define PHYSPLUG_INLINE inline
#define PHYSPLUG_FLATTEN
#define PHYSPLUG_OUTLINE
#else
#define PHYSPLUG_INLINE inline __attribute__((always_inline))
#define PHYSPLUG_FLATTEN __attribute__((flatten))
// Keeps a long function out of its callers, which shortens the build.
#define PHYSPLUG_OUTLINE __attribute__((noinline, flatten))
#endif
