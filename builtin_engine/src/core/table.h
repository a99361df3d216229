// A vector for the large arrays that a step walks at random.
#pragma once

#include <cstddef>
#include <vector>

namespace physplug {

// Aligned to a cache line. On Linux a large block is put in huge pages, which spares the TLB.
void* allocate_table(std::size_t bytes);
void free_table(void* memory, std::size_t bytes) noexcept;

template <class Item>
struct TableAllocator {
    using value_type = Item;

    TableAllocator() = default;
    template <class Other>
    TableAllocator(const TableAllocator<Other>&) {}
    bool operator==(const TableAllocator&) const = default;

    Item* allocate(std::size_t count) { return static_cast<Item*>(allocate_table(count * sizeof(Item))); }
    void deallocate(Item* items, std::size_t count) noexcept { free_table(items, count * sizeof(Item)); }
};

// Asks for the cache line at an address, which need not be valid.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
}

template <class Record>
void prefetch_lines(const Record& record) {
    for (std::size_t offset = 0; offset < sizeof record; offset += 64)
        prefetch(reinterpret_cast<const char*>(&record) + offset);
}

template <class Item>
using Table = std::vector<Item, TableAllocator<Item>>;

}  // namespace physplug
