// Two doubles in one register. Each operation is that of the two alone, so all processors give the same bits.
#pragma once

#include <cstring>

namespace physplug {

#ifdef __GNUC__
using Pair = double __attribute__((vector_size(16)));
#else
struct Pair {
    double parts[2];

    double operator[](int i) const { return parts[i]; }
    friend Pair operator+(Pair a, Pair b) { return {a[0] + b[0], a[1] + b[1]}; }
    friend Pair operator-(Pair a, Pair b) { return {a[0] - b[0], a[1] - b[1]}; }
    friend Pair operator*(Pair a, Pair b) { return {a[0] * b[0], a[1] * b[1]}; }
    friend Pair operator*(double s, Pair a) { return {s * a[0], s * a[1]}; }
};
#endif

inline Pair pair_at(const double* from) {
    Pair pair;
    std::memcpy(&pair, from, sizeof pair);
    return pair;
}

inline void put_pair(double* to, Pair pair) { std::memcpy(to, &pair, sizeof pair); }
inline double sum_of(Pair pair) { return pair[0] + pair[1]; }

// to -= share * from, on `count` numbers, and on one more if that is odd.
inline void take_away(double* to, double share, const double* from, int count) {
    for (int i = 0; i < count; i += 2) put_pair(to + i, pair_at(to + i) - share * pair_at(from + i));
}

}  // namespace physplug
