#include "articulated/impulses.h"

#include "planar/algebra.h"

namespace physplug::spatial {
namespace {

constexpr double settled_share = 1e-3;
constexpr double radius_tolerance = 0.02;
constexpr int max_yield_steps = 8;

Point times(const Symmetric<double>& m, Point v) { return m(v); }
planar::Vector<double> times(const Symmetric<double>& m, planar::Vector<double> v) {
    return {m.diagonal.x * v.x + m.off.z * v.y, m.off.z * v.x + m.diagonal.y * v.y};
}

// Of its first n rows and columns.
template <int n>
PHYSPLUG_INLINE Symmetric<double> inverse_of(const Symmetric<double>& m, double added) {
    const Point d = m.diagonal + Point{added, added, added}, o = m.off;
    if constexpr (n == 2) {
        const double scale = 1 / (d.x * d.y - o.z * o.z);
        return {{scale * d.y, scale * d.x, 0}, {0, 0, -scale * o.z}};
    }
    const Point diagonal{d.y * d.z - o.x * o.x, d.z * d.x - o.y * o.y, d.x * d.y - o.z * o.z},
        off{o.y * o.z - d.x * o.x, o.z * o.x - d.y * o.y, o.x * o.y - d.z * o.z};
    const double scale = 1 / (d.x * diagonal.x + o.z * off.z + o.y * off.y);
    return {scale * diagonal, scale * off};
}

}  // namespace

void ImpulseSolver::start(const TreeMatrix& matrix) {
    matrix_ = &matrix;
    rows.clear();
    cones.clear();
    entry_count_ = 0;
    z.assign(matrix.padded_size(), 0);
    scratch_.resize(z.size());
}

// Of rows on the same paths: the speed that a unit impulse of one gives the other.
double ImpulseSolver::coupling(const Row& a, const Row& b) const {
    Pair sum{};
    const Entry* other = entries_.data() + b.first_entry;
    for (const Entry& entry : entries_of(a)) {
        sum = sum + (entry.y[0] * other->weighted[0] + entry.y[1] * other->weighted[1]);
        ++other;
    }
    return sum_of(sum);
}

int ImpulseSolver::add_row(const Row& given, int tip_a, int tip_b) {
    const std::span first = matrix_->blocks_to(tip_a), second = matrix_->blocks_to(tip_b);
    grown_to(entries_, entry_count_ + int(first.size() + second.size()));
    Row& row = rows.emplace_back(given);
    row.first_entry = entry_count_;
    Entry* entry = entries_.data() + entry_count_;
    double* parts = scratch_.data();
    const double* inverses = matrix_->inverse_pivots();
    // It leaves zeros, so a block that comes twice counts once.
    const auto take = [&](int block) {
        for (int k = 0; k < 2; ++k) {
            entry->y[k] = pair_at(parts + block + 2 * k);
            entry->weighted[k] = entry->y[k] * pair_at(inverses + block + 2 * k);
            put_pair(parts + block + 2 * k, Pair{});
        }
        entry++->first = block;
    };
    for (int block : first) take(block);
    for (int block : std::span(std::ranges::mismatch(first, second).in2, second.end())) take(block);
    entry_count_ = int(entry - entries_.data());
    row.entry_count = entry_count_ - row.first_entry;
    row.response = coupling(row, row);
    row.mass = row.response + row.compliance > 0 ? 1 / (row.response + row.compliance) : 0;
    const double guess = row.mass > 0 ? std::clamp(row.impulse, row.low, row.high) : 0;
    row.impulse = 0;
    push<1>(&row, {guess});
    return int(rows.size()) - 1;
}

void ImpulseSolver::add_cone(Cone cone) {
    Row* own = &rows[rows.size() - cone.row_count];
    const double sliding = coupling(own[0], own[1]);
    cone.response = {{own[0].response, own[1].response, own[0].response + own[1].response}, {0, 0, sliding}};
    if (cone.row_count > 2) {
        cone.response.diagonal.z = own[2].response;
        cone.response.off = {coupling(own[1], own[2]), coupling(own[2], own[0]), sliding};
    }
    own->cone = int(cones.size());
    cones.push_back(cone);
}

PHYSPLUG_INLINE void ImpulseSolver::relax(Row& row) {
    const double gain = gain_of(row);
    double impulse = row.impulse - row.mass * (row.speed + gain + row.compliance * row.impulse);
    impulse = std::clamp(impulse, row.low, row.high);
    if (row.most_gain < INFINITY && row.response > 0) {
        const double most = row.impulse + (row.most_gain - gain) / row.response,
                     least = row.impulse + (row.least_gain - gain) / row.response;
        impulse = std::clamp(impulse, std::min(least, 0.0), std::max(most, 0.0));
    }
    push<1>(&row, {impulse});
}

// Solves (A + yield) p = wanted for the least yield that keeps p in the cone, by Newton's method on 1 / |p|
// (Moré and Sorensen, 1983). The slip is then opposite to the impulse, whatever A is.
template <int n>
PHYSPLUG_INLINE void ImpulseSolver::relax(Cone& cone, Row* own) {
    using Part = std::conditional_t<n == 2, planar::Vector<double>, Point>;
    double load = 0;
    for (const Row& row : std::span(rows).subspan(cone.first_load, cone.load_count)) load += row.impulse;
    const double radius = cone.radius + cone.friction * load,
                 trace = dot(cone.response.diagonal, Point{1, 1, 1});
    Part impulse{};
    if (radius > 0 && trace > 0) {
        std::array<double, n> speeds = gains_of<n>(own), impulses;
        for (int i = 0; i < n; ++i) {
            speeds[i] += own[i].speed;
            impulses[i] = own[i].impulse;
        }
        const Part wanted = times(cone.response, std::bit_cast<Part>(impulses)) - std::bit_cast<Part>(speeds);
        for (int i = 0; i < max_yield_steps; ++i) {
            const Symmetric<double> inverse =
                inverse_of<n>(cone.response, cone.yield + cone.least_yield * trace);
            impulse = times(inverse, wanted);
            const double square = dot(impulse, impulse);
            if (cone.yield == 0 && square <= radius * radius) break;
            const double size = std::sqrt(square), excess = size / radius - 1;
            cone.yield =
                size > 0 ? std::max(cone.yield + excess * square / dot(impulse, times(inverse, impulse)), 0.0)
                         : 0;
            if (excess > 0 || cone.yield > 0) impulse = (radius / size) * impulse;
            if (std::abs(excess) < radius_tolerance) break;
        }
    }
    push<n>(own, std::bit_cast<std::array<double, n>>(impulse));
}

void ImpulseSolver::solve(double tolerance, int most_sweeps) {
    double last = 0;
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
        if (sweep > 1) before_ = z;
        for (Row *row = rows.data(), *end = row + rows.size(); row < end;) {
            if (row->cone == none) {
                relax(*row++);
            } else if (Cone& cone = cones[row->cone]; cone.row_count == 2) {
                relax<2>(cone, std::exchange(row, row + 2));
            } else {
                relax<3>(cone, std::exchange(row, row + 3));
            }
        }
        double worst = 0, work = 0;
        for (const Row& row : rows) {
            const double speed = row.change * row.response;
            worst = std::max(worst, std::abs(speed));
            work += speed * row.change;
        }
        if (sweep == 0) tolerance += settled_share * worst;
        if (!(worst > tolerance) || sweep + 1 == most_sweeps) return;
        if (sweep < 2) continue;

        const double share = work < last ? work / last : 0;
        last = work;
        if (sweep == 2) direction_.assign(z.size(), 0);
        for (Row& row : rows) {
            const double further = share * row.direction;
            row.impulse += further;
            row.direction = further + row.change;
        }
        for (std::size_t i = 0; i < z.size(); ++i) {
            const double further = share * direction_[i];
            direction_[i] = further + (z[i] - before_[i]);
            z[i] += further;
        }
    }
}

}  // namespace physplug::spatial
