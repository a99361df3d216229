#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

namespace shim {

// Objects by the runtime's ids.
template <class T>
class Table {
public:
    bool has(int id) const { return id >= 0 && static_cast<size_t>(id) < slots_.size() && slots_[id]; }
    T& operator[](int id) const {
        if (!has(id)) throw std::out_of_range("no such id");
        return *slots_[id];
    }
    T& add(int id) {
        slots_.resize(std::max(slots_.size(), static_cast<size_t>(id) + 1));
        return *(slots_.at(id) = std::make_unique<T>());
    }
    void remove(int id) { slots_.at(id).reset(); }
    template <class Visit>
    void each(Visit visit) const {
        for (const auto& slot : slots_) {
            if (slot) visit(*slot);
        }
    }

private:
    std::vector<std::unique_ptr<T>> slots_;
};

}  // namespace shim
