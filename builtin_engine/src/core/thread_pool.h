// One pool of threads for the process, lent to one caller at a time.
#pragma once

#include <algorithm>
#include <vector>

namespace physplug {

class ThreadPool;

// One turn of a busy wait. Now and then it gives way, in case what it awaits needs this core.
void spin(int spins);

// The threads that work on one step. The pool is borrowed by the first loop that is worth sharing, so
// small worlds never touch it. If someone else has it, loops run on the caller, with the same results.
class Team {
public:
    static constexpr int max_size = 64;

    explicit Team(int size) : size_(std::clamp(size, 1, max_size)) {}
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team() {
        if (pool_) return_pool();
    }

    int size() const { return size_; }

    // Calls `work(first, end, member)` on ranges that cover [0, count), of at least `grain` items each.
    template <class Work>
    void share(int count, int grain, const Work& work) {
        if (size_ > 1 && count >= 2 * grain && (pool_ || borrow_pool())) {
            dispatch(count, grain, &work, [](const void* erased, int first, int end, int member) {
                (*static_cast<const Work*>(erased))(first, end, member);
            });
        } else if (count > 0) {
            work(0, count, 0);
        }
    }

    using Call = void (*)(const void* work, int first, int end, int member);

private:
    bool borrow_pool();
    void return_pool();
    void dispatch(int count, int grain, const void* work, Call call);

    int size_;
    ThreadPool* pool_ = nullptr;
};

// What the members of a team find during a loop. Sorting hides who found what.
template <class Item>
class Findings {
public:
    void reset(const Team& team) {
        lists_.resize(team.size());
        for (List& list : lists_) list.items.clear();
    }

    void add(int member, const Item& item) { lists_[member].items.push_back(item); }

    std::vector<Item>& in_any_order() {
        std::vector<Item>& all = lists_[0].items;
        for (std::size_t i = 1; i < lists_.size(); ++i) {
            all.insert(all.end(), lists_[i].items.begin(), lists_[i].items.end());
            lists_[i].items.clear();
        }
        return all;
    }

    const std::vector<Item>& sorted() {
        std::vector<Item>& all = in_any_order();
        if (all.size() > 1) std::sort(all.begin(), all.end());
        return all;
    }

private:
    struct alignas(64) List {
        std::vector<Item> items;
    };
    std::vector<List> lists_;
};

}  // namespace physplug
