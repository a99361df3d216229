#include "core/thread_pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#endif

namespace physplug {
namespace {

constexpr int chunks_per_member = 8;
// Longer than the serial parts of a step, so that workers doze only between steps.
constexpr std::chrono::microseconds patience{500};

}  // namespace

void spin(int spins) {
    if (spins % 256 == 255) std::this_thread::yield();
#if defined(__x86_64__) || defined(_M_X64)
    _mm_pause();
#endif
}

// A step is a hundred short loops, so workers spin between them. Each member is dealt the same part of
// every loop, which keeps its bodies in its own cache, and steals when it runs out. The caller waits only
// for chunks that were taken, never for a worker to wake.
class ThreadPool {
public:
    std::atomic<bool> lent{false};

    // Returns how many members there are, which is fewer than asked if the system refuses threads.
    int enlist(int members) {
        try {
            for (; started_ < members; ++started_) std::thread(&ThreadPool::serve, this, started_).detach();
        } catch (const std::system_error&) {
            members = started_;
        }
        members_.store(members);
        return members;
    }

    void run(int count, int grain, const void* work, Team::Call call) {
        const int members = members_.load(std::memory_order_relaxed);
        const int chunks = std::min(count / grain, members * chunks_per_member);
        job_ = {work, call, count, chunks};
        unfinished_.store(chunks, std::memory_order_relaxed);
        for (int i = members; i-- > 0;) {
            const auto first = std::uint32_t(chunks * i / members),
                       end = std::uint32_t(chunks * (i + 1) / members);
            hands_[i].chunks.store(first << 16 | end, std::memory_order_release);
        }
        if (dozing_.load(std::memory_order_relaxed) >= started_ - members + 1) wake_workers();
        work_through(0);
        for (int spins = 0; unfinished_.load(std::memory_order_acquire) > 0; ++spins) spin(spins);
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

private:
    struct Job {
        const void* work;
        Team::Call call;
        std::int64_t count;
        int chunks;
    };
    struct alignas(64) Hand {
        std::atomic<std::uint32_t> chunks{0};  // first << 16 | end
    };

    // Owners take from the front and thieves from the back. Returns -1 when the hand is empty.
    int take(int owner, bool stealing) {
        std::atomic<std::uint32_t>& hand = hands_[owner].chunks;
        std::uint32_t seen = hand.load(std::memory_order_relaxed);
        while (seen >> 16 < (seen & 0xFFFF)) {
            if (hand.compare_exchange_weak(seen, stealing ? seen - 1 : seen + 0x10000,
                                           std::memory_order_acquire)) {
                return int(stealing ? (seen & 0xFFFF) - 1 : seen >> 16);
            }
        }
        return -1;
    }

    void work_through(int member) {
        int done = 0;
        const auto drain = [&](int owner) {
            for (int chunk; (chunk = take(owner, owner != member)) >= 0; ++done) run_chunk(chunk, member);
        };
        drain(member);
        // Holding an unfinished chunk keeps the job from ending, and so the team from changing.
        if (done == 0 && member != 0) return;
        const int members = members_.load(std::memory_order_relaxed);
        for (int i = 1; i < members; ++i) drain((member + i) % members);
        unfinished_.fetch_sub(done, std::memory_order_release);
    }

    void run_chunk(int chunk, int member) {
        try {
            job_.call(job_.work, int(job_.count * chunk / job_.chunks),
                      int(job_.count * (chunk + 1) / job_.chunks), member);
        } catch (...) {
            const std::lock_guard lock(mutex_);
            failure_ = std::current_exception();
        }
    }

    void serve(int member) {
        for (;;) {
            if (await_chunks(member)) {
                work_through(member);
            } else {
                doze(member);
            }
        }
    }

    bool await_chunks(int member) {
        const auto deadline = std::chrono::steady_clock::now() + patience;
        for (int spins = 0;; ++spins) {
            const std::uint32_t seen = hands_[member].chunks.load(std::memory_order_relaxed);
            if (seen >> 16 < (seen & 0xFFFF)) return true;
            if (spins % 256 == 255 && std::chrono::steady_clock::now() > deadline) return false;
            spin(spins);
        }
    }

    // A missed alarm costs a worker one loop: its chunks are stolen, and the next loop rings again.
    void doze(int member) {
        std::unique_lock lock(mutex_);
        const std::uint64_t rung = alarms_;
        ++dozing_;
        alarm_.wait(lock, [&] { return alarms_ != rung && member < members_.load(); });
        --dozing_;
    }

    void wake_workers() {
        const std::lock_guard lock(mutex_);
        ++alarms_;
        alarm_.notify_all();
    }

    Hand hands_[Team::max_size];
    alignas(64) Job job_{};
    std::atomic<int> unfinished_{0};
    alignas(64) std::atomic<int> members_{1};
    std::atomic<int> dozing_{0};
    int started_ = 1;
    std::uint64_t alarms_ = 0;
    std::mutex mutex_;
    std::condition_variable alarm_;
    std::exception_ptr failure_;
};

namespace {

// Never destroyed, as its threads outlive main. A forked child has none of them, and starts a new pool.
ThreadPool* process_pool = [] {
#ifndef _WIN32
    pthread_atfork(nullptr, nullptr, [] { process_pool = new ThreadPool; });
#endif
    return new ThreadPool;
}();

}  // namespace

bool Team::borrow_pool() {
    if (process_pool->lent.exchange(true, std::memory_order_acquire)) return false;
    pool_ = process_pool;
    size_ = pool_->enlist(size_);
    return true;
}

void Team::return_pool() { pool_->lent.store(false, std::memory_order_release); }

void Team::dispatch(int count, int grain, const void* work, Call call) {
    pool_->run(count, grain, work, call);
}

}  // namespace physplug
