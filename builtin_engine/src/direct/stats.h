#pragma once
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
namespace physplug {
struct Stats {
    std::map<std::string, long> c;
    ~Stats() {
        if (getenv("STATS"))
            for (auto& [k, v] : c) fprintf(stderr, "%s=%ld ", k.c_str(), v);
        if (getenv("STATS")) fputs("\n", stderr);
    }
};
inline Stats stats;
}  // namespace physplug
#define STAT(x)                                  \
    do {                                         \
        static long& n_ = physplug::stats.c[#x]; \
        ++n_;                                    \
    } while (0)
#define TUNE(x, d)                                                 \
    ([] {                                                          \
        static const double v = getenv(#x) ? atof(getenv(#x)) : d; \
        return v;                                                  \
    }())
