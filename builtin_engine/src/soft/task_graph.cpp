#include "soft/task_graph.h"

namespace physplug {

void TaskGraph::reset(int tracks) {
    if (int(tracks_.size()) != tracks) tracks_ = std::vector<Track>(tracks);
    for (Track& track : tracks_) {
        track.legs.clear();
        track.awaited.assign(tracks, 0);
        track.fenced = 0;
    }
    waits_.clear();
}

void TaskGraph::begin_pass(bool fence) {
    for (Track& track : tracks_) {
        track.earlier = int(track.legs.size());
        if (fence) track.fenced = track.earlier;
    }
}

void TaskGraph::add(int track, int job, Reach reach) {
    // Jobs further back than this are waited for unexamined: they will have been done long before.
    constexpr int look_back = 48;
    const int first_wait = int(waits_.size());
    for (int other = 0; other < int(tracks_.size()); ++other) {
        if (other == track) continue;
        const Track& theirs = tracks_[other];
        int& awaited = tracks_[track].awaited[other];
        const int least =
            std::max({awaited, theirs.fenced, theirs.earlier / look_back * look_back - look_back});
        int jobs = theirs.earlier;
        while (jobs > least && !theirs.legs[jobs - 1].reach.overlaps(reach)) --jobs;
        if (jobs > awaited) waits_.push_back({other, awaited = jobs});
    }
    tracks_[track].legs.push_back({job, reach, first_wait, int(waits_.size())});
}

void TaskGraph::run(Team& team, const std::function<void(int job)>& work) {
    for (Track& track : tracks_) track.done.store(0, std::memory_order_relaxed);
    team.share(int(tracks_.size()), 1, [&](int first, int end, int) {
        for (int track = first; track < end; ++track) advance(track, int(tracks_[track].legs.size()), work);
    });
}

// Returns once a track's first `jobs` are done. Waits lead only to earlier passes, so they form no cycle.
void TaskGraph::advance(int index, int jobs, const std::function<void(int job)>& work) {
    Track& track = tracks_[index];
    for (int spins = 0; track.done.load(std::memory_order_acquire) < jobs; ++spins) {
        if (track.taken.load(std::memory_order_relaxed) ||
            track.taken.exchange(true, std::memory_order_acquire)) {
            spin(spins);
            continue;
        }
        for (int i = track.done.load(std::memory_order_relaxed); i < jobs; ++i) {
            const Leg& leg = track.legs[i];
            for (int k = leg.first_wait; k < leg.end_wait; ++k)
                advance(waits_[k].track, waits_[k].jobs, work);
            work(leg.job);
            track.done.store(i + 1, std::memory_order_release);
        }
        track.taken.store(false, std::memory_order_release);
    }
}

}  // namespace physplug
