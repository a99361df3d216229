// A set of unordered pairs of items: a hash table with linear probing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/archive.h"
#include "core/table.h"

namespace physplug {

class PairSet {
public:
    // Tells if the pair is new.
    bool insert(int a, int b) {
        if (3 * std::size_t(count_) >= 2 * keys_.size()) grow();
        std::uint64_t& slot = keys_[find(key_of(a, b))];
        if (slot != vacant) return false;
        slot = key_of(a, b);
        ++count_;
        return true;
    }

    // The pair must be there. Later keys move back, so that no search ends at the gap.
    void erase(int a, int b) {
        const std::size_t mask = keys_.size() - 1;
        std::size_t gap = find(key_of(a, b));
        for (std::size_t i = (gap + 1) & mask; keys_[i] != vacant; i = (i + 1) & mask) {
            if (((i - home_of(keys_[i])) & mask) >= ((i - gap) & mask))
                keys_[std::exchange(gap, i)] = keys_[i];
        }
        keys_[gap] = vacant;
        --count_;
    }

    void fetch(int a, int b) const {
        if (!keys_.empty()) prefetch(&keys_[home_of(key_of(a, b))]);
    }
    void transfer(Archive& archive) { archive(keys_, count_); }

private:
    static constexpr std::uint64_t vacant = 0;  // no item is paired with itself

    static std::uint64_t key_of(int a, int b) {
        return std::uint64_t(std::min(a, b)) << 32 | std::uint64_t(std::max(a, b));
    }

    std::size_t home_of(std::uint64_t key) const {
        key *= 0x9E3779B97F4A7C15u;
        return ((key ^ key >> 32) * 0x9E3779B97F4A7C15u >> 32) & (keys_.size() - 1);
    }

    std::size_t find(std::uint64_t key) const {
        std::size_t i = home_of(key);
        while (keys_[i] != key && keys_[i] != vacant) i = (i + 1) & (keys_.size() - 1);
        return i;
    }

    void grow() {
        for (std::uint64_t key :
             std::exchange(keys_, std::vector<std::uint64_t>(std::max<std::size_t>(2 * keys_.size(), 16)))) {
            if (key != vacant) keys_[find(key)] = key;
        }
    }

    std::vector<std::uint64_t> keys_;
    int count_ = 0;
};

}  // namespace physplug
