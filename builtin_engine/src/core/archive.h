// Exact snapshots. A class lists its state once, in `transfer(archive)`, for both writing and reading.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

namespace physplug {

// Of the engine's sources. The build defines it.
extern const std::uint64_t source_hash;

class Archive {
public:
    // Starts writing. Only a build of the same sources can read it, as the same `kind` of world.
    explicit Archive(std::uint64_t kind) : reading_(false) {
        std::uint64_t layout = source_hash ^ kind;
        (*this)(layout);
    }

    // Starts reading, or throws if the bytes are not those that were written.
    Archive(std::uint64_t kind, std::string_view bytes) : reading_(true), input_(bytes) {
        std::uint64_t stored_layout = 0, stored_sum = 0;
        if (bytes.size() < sizeof stored_layout + sizeof stored_sum) refuse("it is cut short");
        input_.remove_suffix(sizeof stored_sum);
        std::memcpy(&stored_sum, input_.data() + input_.size(), sizeof stored_sum);
        if (stored_sum != checksum(input_)) refuse("it is damaged");
        (*this)(stored_layout);
        if (stored_layout != (source_hash ^ kind)) refuse("another version of the engine wrote it");
    }

    template <class... Values>
    void operator()(Values&... values) {
        (transfer(values), ...);
    }

    std::string finish() {
        std::uint64_t sum = checksum(output_);
        (*this)(sum);
        return std::move(output_);
    }

private:
    [[noreturn]] static void refuse(const std::string& cause) {
        throw std::invalid_argument("the engine's snapshot cannot be loaded: " + cause);
    }

    static std::uint64_t checksum(std::string_view bytes) {
        std::uint64_t sum = bytes.size() + 1;
        const auto mix = [&](const char* from, std::size_t size) {
            std::uint64_t word = 0;
            std::memcpy(&word, from, size);
            sum = (sum ^ word) * 0x9E3779B97F4A7C15u;
            sum ^= sum >> 29;
        };
        const std::size_t whole = bytes.size() / 8 * 8;
        for (std::size_t i = 0; i < whole; i += 8) mix(bytes.data() + i, 8);
        mix(bytes.data() + whole, bytes.size() - whole);
        return sum;
    }

    void copy(void* data, std::size_t size) {
        if (size == 0) return;
        if (!reading_) {
            output_.append(static_cast<const char*>(data), size);
            return;
        }
        if (size > input_.size()) refuse("it is cut short");
        std::memcpy(data, input_.data(), size);
        input_.remove_prefix(size);
    }

    template <class Value>
    void transfer(Value& value) {
        if constexpr (std::is_trivially_copyable_v<Value>) {
            copy(&value, sizeof value);
        } else {
            value.transfer(*this);
        }
    }

    template <class Item, class Allocator>
    void transfer(std::vector<Item, Allocator>& items) {
        std::uint32_t count = std::uint32_t(items.size());
        transfer(count);
        if (reading_ && count > input_.size()) refuse("it is cut short");
        items.resize(count);
        if constexpr (std::is_trivially_copyable_v<Item>) {
            copy(items.data(), count * sizeof(Item));
        } else {
            for (Item& item : items) transfer(item);
        }
    }

    // What several share is stored once, at its first mention, and is shared again when read.
    template <class Shared>
    void transfer(std::shared_ptr<const Shared>& shared) {
        const auto next = std::uint32_t(met_.size() + 1);
        std::uint32_t number =
            reading_ || !shared ? 0 : numbers_.try_emplace(shared.get(), next).first->second;
        transfer(number);
        if (number > next) refuse("it is damaged");
        if (number == next) {
            if (reading_) shared = std::make_shared<Shared>();
            met_.push_back(shared);
            transfer(const_cast<Shared&>(*shared));
        } else if (reading_) {
            shared = number == 0 ? nullptr : std::static_pointer_cast<const Shared>(met_[number - 1]);
        }
    }

    std::vector<std::shared_ptr<const void>> met_;
    std::unordered_map<const void*, std::uint32_t> numbers_;
    bool reading_;
    std::string_view input_;
    std::string output_;
};

}  // namespace physplug
