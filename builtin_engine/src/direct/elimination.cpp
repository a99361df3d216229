#include "direct/elimination.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace physplug {

bool Elimination::analyse(int count, std::span<const Link> links, int most_updates) {
    const int words = (count + 63) / 64;
    const auto row = [&](int vertex) { return std::span(neighbours_.data() + vertex * words, words); };
    const auto bit = [](int vertex) { return std::uint64_t{1} << vertex % 64; };
    const auto count_neighbours = [&](int vertex) {
        row(vertex)[vertex / 64] &= ~bit(vertex);
        degrees_[vertex] = 0;
        for (std::uint64_t word : row(vertex)) degrees_[vertex] += word ? std::popcount(word) : 0;
    };
    neighbours_.assign(count * words, 0);
    ranks_.resize(count);
    degrees_.resize(count);
    first_blocks_.assign(1, 0);
    columns_.clear();
    for (const auto& [a, b] : links) {
        row(a)[b / 64] |= bit(b);
        row(b)[a / 64] |= bit(a);
    }
    for (int vertex = 0; vertex < count; ++vertex) count_neighbours(vertex);

    for (int rank = 0; rank < count; ++rank) {
        const int vertex = int(std::ranges::min_element(degrees_) - degrees_.begin());
        most_updates -= degrees_[vertex] * (degrees_[vertex] + 1) / 2;
        if (most_updates < 0) return false;
        ranks_[vertex] = rank;
        degrees_[vertex] = std::numeric_limits<int>::max();
        // Its neighbours become each other's.
        for (int i = 0; i < words; ++i) {
            for (std::uint64_t left = row(vertex)[i]; left != 0; left &= left - 1) {
                const int other = 64 * i + std::countr_zero(left);
                columns_.push_back(other);
                for (int k = 0; k < words; ++k) row(other)[k] |= row(vertex)[k];
                row(other)[vertex / 64] &= ~bit(vertex);
                count_neighbours(other);
            }
        }
        first_blocks_.push_back(int(columns_.size()));
    }
    for (int& column : columns_) column = ranks_[column];
    for (int rank = 0; rank < count; ++rank)
        std::sort(columns_.begin() + first_blocks_[rank], columns_.begin() + first_blocks_[rank + 1]);
    return true;
}

}  // namespace physplug
