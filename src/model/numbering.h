#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace baton {

/// Numbers keys from 0, in the order in which it first sees them, so that what belongs to a key can
/// lie in a vector. Unlike the standard maps it does not allocate for each key.
class Numbering {
public:
    uint32_t size() const { return size_; }

    /// A new key gets what size() was.
    uint32_t number_of(uint64_t key, uint32_t detail = 0) {
        Slot& slot = slot_for(key, detail);
        if (slot.number != unused) {
            return slot.number;
        }

        slot = {key, detail, size_++};
        if (size_ > slots_.size() / 2) {
            grow();
        }
        return size_ - 1;
    }

private:
    static constexpr uint32_t unused = UINT32_MAX;
    static constexpr size_t first_capacity = 64;

    struct Slot {
        uint64_t key = 0;
        uint32_t detail = 0;
        uint32_t number = unused;
    };

    Slot& slot_for(uint64_t key, uint32_t detail) {
        constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        const uint64_t hash = (key ^ uint64_t{detail} << 32) * golden_ratio;

        for (size_t place = hash >> shift_;; place = (place + 1) & (slots_.size() - 1)) {
            Slot& slot = slots_[place];
            if (slot.number == unused || (slot.key == key && slot.detail == detail)) {
                return slot;
            }
        }
    }

    void grow() {
        const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
        --shift_;

        for (const Slot& slot : old) {
            if (slot.number != unused) {
                slot_for(slot.key, slot.detail) = slot;
            }
        }
    }

    std::vector<Slot> slots_ = std::vector<Slot>(first_capacity);
    int shift_ = 64 - std::countr_zero(first_capacity);
    uint32_t size_ = 0;
};

} // namespace baton
