// Records named by small integers that are reused.
#pragma once

#include <vector>

#include "core/archive.h"
#include "core/table.h"

namespace physplug {

inline constexpr int none = -1;

template <class Record>
class Pool {
public:
    int add(const Record& record) {
        if (free_.empty()) {
            records_.push_back(record);
            return int(records_.size()) - 1;
        }
        const int id = free_.back();
        free_.pop_back();
        records_[id] = record;
        return id;
    }

    void remove(int id) { free_.push_back(id); }
    void clear() {
        records_.clear();
        free_.clear();
    }
    Record& operator[](int id) { return records_[id]; }
    const Record& operator[](int id) const { return records_[id]; }
    Record* data() { return records_.data(); }
    void transfer(Archive& archive) { archive(records_, free_); }

private:
    Table<Record> records_;
    std::vector<int> free_;
};

// The record with this id, in a table that grows to hold it.
template <class Records>
auto& grown_to(Records& table, int id) {
    if (std::size_t(id) >= table.size()) table.resize(std::size_t(id) + 1);
    return table[id];
}

}  // namespace physplug
