#include "fuzz/calls/structure.h"

#include <algorithm>
#include <map>

namespace baton::fuzz {
namespace {

using Kind = Type::Kind;

uint64_t rounded_up(uint64_t number, uint64_t unit) {
    return (number + unit - 1) / unit * unit;
}

bool is_bytes(const Type& type) {
    return type.kind == Kind::Data || type.kind == Kind::FileName || type.kind == Kind::Image;
}

uint64_t alignment_of(const Type& type) {
    if (type.aggregate != nullptr) {
        return std::max<uint64_t>(type.aggregate->alignment, 1);
    }
    if (type.kind == Kind::Array) {
        return alignment_of(type.parts.front());
    }
    return is_bytes(type) || type.encoding.format > Encoding::Format::BigEndian
               ? 1
               : type.encoding.size;
}

/// `bit` is the first that is free, and moves on.
Layout::Place place_bit_field(const Encoding& encoding, bool is_packed, uint64_t& bit) {
    const uint64_t unit_bits = uint64_t{8} * encoding.size;
    const uint64_t step = is_packed ? 8 : unit_bits;
    if (bit % step + encoding.bits > unit_bits) {
        bit = rounded_up(bit, step);
    }

    const Layout::Place place = {bit / step * step / 8, static_cast<unsigned>(bit % step)};
    bit += encoding.bits;
    return place;
}

/// One whose size varies has padding at its end only if its description asks for an alignment.
Layout lay_out(const Aggregate& structure, std::span<const uint64_t> sizes, bool is_fixed) {
    Layout layout;
    uint64_t bit = 0;

    for (size_t index = 0; index < sizes.size(); ++index) {
        const Type& field = structure.fields[index];
        bit = field.field.starts_overlay ? 0 : bit;

        if (field.encoding.bits != 0) {
            layout.places.push_back(place_bit_field(field.encoding, structure.is_packed, bit));
        } else {
            bit = rounded_up(bit, 8 * (structure.is_packed ? 1 : alignment_of(field)));
            layout.places.push_back({bit / 8});
            bit += 8 * sizes[index];
        }
        layout.size = std::max(layout.size, rounded_up(bit, 8) / 8);
    }

    if (is_fixed || structure.given_alignment != 0) {
        layout.size = rounded_up(layout.size, structure.alignment);
    }
    layout.size = std::max(layout.size, structure.given_size);
    return layout;
}

class Measurer {
public:
    explicit Measurer(Descriptions& all) {
        for (Aggregate& aggregate : all.aggregates) {
            if (aggregate.alignment == 0) {
                left_[&aggregate] = &aggregate;
            }
        }
    }

    void run() {
        while (!left_.empty()) {
            measure(left_.begin()->first);
        }
    }

private:
    /// One that contains itself, in an array that may be empty, is met before it is measured. It
    /// then counts as variable, which it is.
    void measure(const Aggregate* wanted) {
        const auto entry = left_.extract(wanted);
        if (entry.empty()) {
            return;
        }

        Aggregate& aggregate = *entry.mapped();
        std::vector<uint64_t> sizes;
        uint64_t alignment = 1;
        for (const Type& field : aggregate.fields) {
            const Type* inner = &field;
            while (inner->kind == Kind::Array) {
                inner = &inner->parts.front();
            }
            measure(inner->aggregate);

            alignment = std::max(alignment, aggregate.is_packed ? 1 : alignment_of(field));
            if (const std::optional<uint64_t> size = fixed_size_of(field)) {
                sizes.push_back(*size);
            }
        }

        aggregate.alignment =
            aggregate.given_alignment != 0 ? aggregate.given_alignment : alignment;
        if (sizes.size() == aggregate.fields.size() && !aggregate.is_variable) {
            aggregate.fixed_size = aggregate.is_union
                                       ? std::max(std::ranges::max(sizes), aggregate.given_size)
                                       : lay_out(aggregate, sizes, true).size;
        }
    }

    std::map<const Aggregate*, Aggregate*> left_;
};

} // namespace

void measure_aggregates(Descriptions& all) {
    Measurer(all).run();
}

std::optional<uint64_t> fixed_size_of(const Type& type) {
    if (type.aggregate != nullptr) {
        return type.aggregate->fixed_size;
    }
    if (type.kind != Kind::Array && !is_bytes(type)) {
        return type.encoding.size;
    }

    const std::optional<uint64_t> each = is_bytes(type) ? 1 : fixed_size_of(type.parts.front());
    return each && type.range.low == type.range.high ? std::optional(*each * type.range.low)
                                                     : std::nullopt;
}

uint64_t size_of(const Argument& argument) {
    const Type& type = *argument.type;
    if (const std::optional<uint64_t> size = fixed_size_of(type)) {
        return *size;
    }
    if (type.kind == Kind::Structure) {
        return layout_of(argument).size;
    }

    uint64_t size = argument.data.size();
    for (const Argument& part : argument.parts) {
        size += size_of(part);
    }
    return size;
}

Layout layout_of(const Argument& structure) {
    std::vector<uint64_t> sizes;
    std::ranges::transform(structure.parts, std::back_inserter(sizes), size_of);

    const Aggregate& aggregate = *structure.type->aggregate;
    return lay_out(aggregate, sizes, aggregate.fixed_size.has_value());
}

} // namespace baton::fuzz
