#include "articulated/impulses.h"

namespace physplug::spatial {
namespace {

constexpr double settled_share = 1e-3;
// Friction may have directions in which nothing can move, as across a planar robot.
constexpr double least_yield = 1e-9, radius_tolerance = 0.02;
constexpr int max_yield_steps = 8;

Symmetric<double> inverse_of(const Symmetric<double>& m, double added) {
    const Point d = m.diagonal + Point{added, added, added}, o = m.off;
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
    entries_.clear();
    z.assign(matrix.size(), 0);
    scratch_.resize(z.size());
}

int ImpulseSolver::finish_row(Row row, int first_entry) {
    row.first_entry = first_entry;
    row.entry_count = int(entries_.size()) - first_entry;
    for (Entry& entry : std::span(entries_).subspan(first_entry)) {
        matrix_->pass_up(entry.index, scratch_.data());
        entry.y = scratch_[entry.index];
        entry.weighted = entry.y * matrix_->inverse_pivot(entry.index);
        row.response += entry.y * entry.weighted;
    }
    row.mass = row.response + row.compliance > 0 ? 1 / (row.response + row.compliance) : 0;
    const double guess = row.mass > 0 ? std::clamp(row.impulse, row.low, row.high) : 0;
    row.impulse = 0;
    push(row, guess);
    rows.push_back(row);
    return int(rows.size()) - 1;
}

void ImpulseSolver::add_cone(Cone cone) {
    Row* own = &rows[rows.size() - cone.row_count];
    const auto coupling = [&](int i, int j) {
        double sum = 0;
        for (int k = 0; std::max(i, j) < cone.row_count && k < own->entry_count; ++k)
            sum += entries_of(own[i])[k].y * entries_of(own[j])[k].weighted;
        return sum;
    };
    const double across = own[0].response + own[1].response;
    cone.response = {{own[0].response, own[1].response, cone.row_count > 2 ? own[2].response : across},
                     {coupling(1, 2), coupling(2, 0), coupling(0, 1)}};
    own->cone = int(cones.size());
    cones.push_back(cone);
}

void ImpulseSolver::relax(Row& row) {
    const double gain = gain_of(row);
    double impulse = row.impulse - row.mass * (row.speed + gain + row.compliance * row.impulse);
    impulse = std::clamp(impulse, row.low, row.high);
    if (row.most_gain < INFINITY && row.response > 0) {
        const double most = row.impulse + (row.most_gain - gain) / row.response,
                     least = row.impulse + (row.least_gain - gain) / row.response;
        impulse = std::clamp(impulse, std::min(least, 0.0), std::max(most, 0.0));
    }
    push(row, impulse);
}

// Solves (A + yield) p = wanted for the least yield that keeps p in the cone, by Newton's method on 1 / |p|
// (Moré and Sorensen, 1983). The slip is then opposite to the impulse, whatever A is.
void ImpulseSolver::relax(Cone& cone, Row* own) {
    double load = 0;
    for (const Row& row : std::span(rows).subspan(cone.first_load, cone.load_count)) load += row.impulse;
    const double radius = cone.friction * load, trace = dot(cone.response.diagonal, Point{1, 1, 1});
    const bool twists = cone.row_count > 2;
    Point impulse{};
    if (radius > 0 && trace > 0) {
        const auto speed = [&](int i) { return own[i].speed + gain_of(own[i]); };
        const Point wanted = cone.response({own[0].impulse, own[1].impulse, twists ? own[2].impulse : 0}) -
                             Point{speed(0), speed(1), twists ? speed(2) : 0};
        for (int i = 0; i < max_yield_steps; ++i) {
            const Symmetric<double> inverse = inverse_of(cone.response, cone.yield + least_yield * trace);
            impulse = inverse(wanted);
            const double square = dot(impulse, impulse);
            if (cone.yield == 0 && square <= radius * radius) break;
            const double size = std::sqrt(square), excess = size / radius - 1;
            cone.yield =
                size > 0 ? std::max(cone.yield + excess * square / dot(impulse, inverse(impulse)), 0.0) : 0;
            if (excess > 0 || cone.yield > 0) impulse = (radius / size) * impulse;
            if (std::abs(excess) < radius_tolerance) break;
        }
    }
    push(own[0], impulse.x);
    push(own[1], impulse.y);
    if (twists) push(own[2], impulse.z);
}

void ImpulseSolver::solve(double tolerance, int most_sweeps) {
    double last = 0;
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
        if (sweep > 1) before_ = z;
        for (Row *row = rows.data(), *end = row + rows.size(); row < end;) {
            if (row->cone == none) {
                relax(*row++);
            } else {
                relax(cones[row->cone], row);
                row += cones[row->cone].row_count;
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
