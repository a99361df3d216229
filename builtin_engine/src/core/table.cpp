#include "core/table.h"

#include <cstdint>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace physplug {
namespace {

constexpr std::align_val_t cache_line{64};

#if defined(MADV_HUGEPAGE) && !defined(__SANITIZE_ADDRESS__)
#define PHYSPLUG_HUGE_PAGES
constexpr std::size_t huge_page = 2 << 20;

bool is_large(std::size_t bytes) { return bytes >= huge_page / 2; }
std::size_t whole_pages(std::size_t bytes) { return (bytes + huge_page - 1) & ~(huge_page - 1); }
#endif

}  // namespace

void* allocate_table(std::size_t bytes) {
#ifdef PHYSPLUG_HUGE_PAGES
    if (is_large(bytes)) {
        const std::size_t size = whole_pages(bytes);
        void* mapped =
            mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED) throw std::bad_alloc();
        const auto address = reinterpret_cast<std::uintptr_t>(mapped);
        const std::size_t lead = whole_pages(address) - address;
        char* aligned = static_cast<char*>(mapped) + lead;
        if (lead > 0) munmap(mapped, lead);
        munmap(aligned + size, huge_page - lead);
        madvise(aligned, size, MADV_HUGEPAGE);
        return aligned;
    }
#endif
    return ::operator new(bytes, cache_line);
}

void free_table(void* memory, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef PHYSPLUG_HUGE_PAGES
    if (is_large(bytes)) return void(munmap(memory, whole_pages(bytes)));
#endif
    ::operator delete(memory, cache_line);
}

}  // namespace physplug
