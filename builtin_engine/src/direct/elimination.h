// The order in which an island's bodies are eliminated, and the blocks that this fills.
//
// The body with the fewest neighbours goes first, and the lower index on a tie (minimum degree; Tinney and
// Walker, 1967). A tree then has no fill, and the order depends on nothing but the graph.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace physplug {

class Elimination {
public:
    using Link = std::pair<int, int>;

    // Gives up, and tells so, once a factoring would take more than `most_updates` block products.
    bool analyse(int count, std::span<const Link> links, int most_updates);

    int size() const { return int(ranks_.size()); }
    int rank_of(int vertex) const { return ranks_[vertex]; }
    // From here on, vertices go by rank. Each has a block for every later one that it is coupled to, in
    // order.
    int first_block(int vertex) const { return first_blocks_[vertex]; }
    int column_of(int block) const { return columns_[block]; }
    int block_count() const { return int(columns_.size()); }
    int block_at(int vertex, int later) const {
        int block = first_blocks_[vertex];
        while (columns_[block] != later) ++block;
        return block;
    }

private:
    std::vector<int> ranks_, first_blocks_, columns_, degrees_;
    std::vector<std::uint64_t> neighbours_;  // a row of bits for each vertex
};

}  // namespace physplug
