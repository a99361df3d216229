// Runs a step's passes on several threads with no barrier between them.
//
// Each track is a list of jobs, which one thread does in order. A job waits only for those of earlier
// passes that reach the same slots. A thread that waits for a track which nobody has taken up runs that
// track itself, so a worker that is slow to wake holds nothing back.
#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "core/thread_pool.h"
#include "soft/tiling.h"

namespace physplug {

class TaskGraph {
public:
    void reset(int tracks);
    // The jobs of a pass are independent of each other. With `fence`, they wait for all earlier jobs.
    void begin_pass(bool fence);
    void add(int track, int job, Reach reach);
    void run(Team& team, const std::function<void(int job)>& work);

private:
    struct Wait {
        int track, jobs;
    };
    struct Leg {
        int job;
        Reach reach;
        int first_wait, end_wait;
    };
    struct Track {
        std::vector<Leg> legs;
        std::vector<int> awaited;     // by track: how many of its jobs are known to be done
        int earlier = 0, fenced = 0;  // how many legs came before this pass, and before the last fence
        alignas(128) std::atomic<int> done{0};
        std::atomic<bool> taken{false};
    };

    void advance(int track, int jobs, const std::function<void(int job)>& work);

    std::vector<Track> tracks_;
    std::vector<Wait> waits_;
};

}  // namespace physplug
