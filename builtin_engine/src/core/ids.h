// Checks on the ids that callers pick.
#pragma once

#include <stdexcept>
#include <string>

namespace physplug {

// Ids index tables, so they must be dense.
inline bool is_usable_id(int id) { return id >= 0 && id < 1 << 26; }

template <class Records>
bool holds(const Records& table, int id) {
    return std::size_t(id) < table.size();
}

[[noreturn]] inline void refuse_id(const char* complaint, int id) {
    throw std::invalid_argument(complaint + (" " + std::to_string(id)));
}

inline void require_id(bool condition, const char* complaint, int id) {
    if (!condition) [[unlikely]]
        refuse_id(complaint, id);
}

}  // namespace physplug
