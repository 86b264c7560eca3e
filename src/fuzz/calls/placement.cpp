#include "fuzz/calls/placement.h"

#include "fuzz/calls/structure.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton::fuzz {
namespace {

using Kind = Type::Kind;
using Format = Encoding::Format;

/// After each piece of memory, for a kernel that reads a whole structure from a shorter one.
constexpr uint64_t margin = 64;

Value in_hexadecimal(uint64_t value) {
    return {.number = value, .text = fmt::format(fmt::runtime(value < 10 ? "{}" : "{:#x}"), value)};
}

/// A number that is set apart for each process is 0 where a program says -1.
uint64_t number_of(const Argument& argument) {
    const Type& type = *argument.type;
    if (type.kind != Kind::Integer || type.number == 0) {
        return type.kind == Kind::Checksum ? 0 : argument.choice;
    }
    return argument.choice == UINT64_MAX ? 0 : type.number + argument.choice;
}

uint64_t swapped(uint64_t value, const Encoding& encoding) {
    return encoding.format == Format::BigEndian
               ? __builtin_bswap64(value) >> (64 - 8 * encoding.size)
               : value;
}

std::string encoded(uint64_t value, const Encoding& encoding) {
    switch (encoding.format) {
    case Format::Decimal:
        return fmt::format("{:020}", value);
    case Format::Hexadecimal:
        return fmt::format("{:#018x}", value);
    case Format::Octal:
        return fmt::format("{:023o}", value);
    default:
        value = swapped(value, encoding);
        return {reinterpret_cast<const char*>(&value), encoding.size};
    }
}

uint16_t internet_checksum(std::string_view bytes) {
    uint64_t sum = 0;
    for (size_t index = 0; index < bytes.size(); ++index) {
        sum += uint64_t{static_cast<uint8_t>(bytes[index])} << (index % 2 == 0 ? 8 : 0);
    }
    while (sum > UINT16_MAX) {
        sum = (sum & UINT16_MAX) + (sum >> 16);
    }
    return static_cast<uint16_t>(~sum);
}

/// Fills the memory that one pointer leads to.
class Placer {
public:
    Placer(size_t call, uint64_t& free_address) : call_(call), free_address_(free_address) {}

    Value place(const Argument& pointer) {
        const Argument& target = pointer.parts.front();
        if (target.type->kind == Kind::Image) {
            return {.kind = Value::Kind::Image, .number = target.data.size(), .text = target.data};
        }

        memory_ = {.kind = Value::Kind::Placed,
                   .number = size_of(target),
                   .address = pointer.is_automatic ? free_address_ : pointer.choice,
                   .is_output = pointer.type->direction == Direction::Out};
        free_address_ += pointer.is_automatic ? (memory_.number / margin + 2) * margin : 0;
        memory_.text.resize(memory_.number);

        write(target, {}, pointer.type->direction);
        std::ranges::for_each(checksums_.rbegin(), checksums_.rend(),
                              [&](const Checksum& checksum) { write_checksum(checksum); });
        return std::move(memory_);
    }

private:
    struct Span {
        std::string_view name;
        uint64_t offset = 0;
        uint64_t size = 0;
    };

    struct Checksum {
        uint64_t offset = 0;
        Span covered;
        uint64_t protocol = 0;
        /// The addresses of the IP header that it follows.
        Span source;
        Span destination;
    };

    void put(uint64_t offset, std::string_view bytes) {
        if (offset < memory_.text.size()) {
            bytes.copy(&memory_.text[offset], memory_.text.size() - offset);
        }
    }

    std::string bytes_of(const Span& span) const {
        return memory_.text.substr(std::min(span.offset, memory_.text.size()), span.size);
    }

    void write_number(uint64_t value, const Encoding& encoding, Layout::Place place) {
        if (encoding.bits == 0) {
            put(place.offset, encoded(value, encoding));
            return;
        }

        const uint64_t mask = UINT64_MAX >> (64 - encoding.bits);
        std::string unit = encoded((value & mask) << place.shift, encoding);
        const std::string others = bytes_of({"", place.offset, unit.size()});
        std::transform(others.begin(), others.end(), unit.begin(), unit.begin(),
                       [](char one, char other) { return static_cast<char>(one | other); });
        put(place.offset, unit);
    }

    void write_checksum(const Checksum& checksum) {
        std::string bytes = bytes_of(checksum.covered);
        if (checksum.protocol != 0) {
            const Encoding word = {.size = sizeof(uint32_t), .format = Format::BigEndian};
            bytes = bytes_of(checksum.source) + bytes_of(checksum.destination) +
                    encoded(checksum.protocol, word) + encoded(bytes.size(), word) + bytes;
        }
        put(checksum.offset, encoded(internet_checksum(bytes), {2, 0, Format::BigEndian}));
    }

    void note_checksum(const Type& type, uint64_t offset) {
        const auto is_it = [&](const Span& parent) {
            return type.words.front() == "parent" || type.words.front() == parent.name;
        };
        const auto covered = std::ranges::find_if(parents_.rbegin(), parents_.rend(), is_it);
        if (covered != parents_.rend()) {
            checksums_.push_back({offset, *covered, type.number, source_, destination_});
        }
    }

    void write_use(const Argument& use, Layout::Place place, Direction direction) {
        const Encoding& encoding = use.type->encoding;
        const auto add = [&](Value variable) {
            variable.address = memory_.address + place.offset;
            variable.encoding = encoding;
            memory_.fields.push_back(std::move(variable));
        };

        if (use.result) {
            add({Value::Kind::New, Variable{call_, *use.result}.number()});
        }
        if (direction != Direction::Out && use.choice != 0) {
            add(value_of_use(use));
        } else if (direction != Direction::Out) {
            write_number(use.extent, encoding, place);
        }
    }

    void write_structure(const Argument& structure, uint64_t offset, Direction direction) {
        const Layout layout = layout_of(structure);
        parents_.push_back({structure.type->aggregate->name, offset, layout.size});

        for (size_t index = 0; index < structure.parts.size(); ++index) {
            const Argument& field = structure.parts[index];
            const Layout::Place place = {offset + layout.places[index].offset,
                                         layout.places[index].shift};
            const std::string& name = field.type->field.designator;
            if (name == "src_ip" || name == "dst_ip") {
                (name == "src_ip" ? source_ : destination_) = {name, place.offset, size_of(field)};
            }

            direction = field.type->field.starts_overlay ? Direction::Out : direction;
            write(field, place, direction);
        }
        parents_.pop_back();
    }

    void write(const Argument& argument, Layout::Place place, Direction direction) {
        const Type& type = *argument.type;
        direction = type.field.direction.value_or(direction);
        memory_.is_output = memory_.is_output && direction == Direction::Out;

        if (type.kind == Kind::Use) {
            write_use(argument, place, direction);
        } else if (type.kind == Kind::Structure) {
            write_structure(argument, place.offset, direction);
        } else if (type.kind == Kind::Array || type.kind == Kind::Union) {
            for (const Argument& part : argument.parts) {
                write(part, place, direction);
                place.offset += size_of(part);
            }
        } else if (type.kind == Kind::Pointer && !argument.parts.empty()) {
            // Even memory that the kernel fills has to tell it where.
            memory_.is_output = false;
            memory_.fields.push_back(Placer(call_, free_address_).place(argument));
            write_number(memory_.fields.back().address, type.encoding, place);
        } else if (direction == Direction::Out) {
            return;
        } else if (type.kind == Kind::Checksum) {
            note_checksum(type, place.offset);
        } else if (type.kind >= Kind::Data) {
            put(place.offset, argument.data);
        } else {
            write_number(number_of(argument), type.encoding, place);
        }
    }

    size_t call_;
    uint64_t& free_address_;
    Value memory_;
    /// The structures that are being written, the outermost first.
    std::vector<Span> parents_;
    /// An inner one comes after the outer one that covers it.
    std::vector<Checksum> checksums_;
    Span source_;
    Span destination_;
};

} // namespace

Value place_argument(const Argument& argument, size_t call, uint64_t& free_address) {
    const Type& type = *argument.type;
    if (type.kind == Kind::Use) {
        return value_of_use(argument);
    }
    if (type.kind == Kind::Union) {
        return place_argument(argument.parts.front(), call, free_address);
    }
    if (type.kind == Kind::Pointer && !argument.parts.empty()) {
        return Placer(call, free_address).place(argument);
    }
    return in_hexadecimal(swapped(number_of(argument), type.encoding));
}

} // namespace baton::fuzz
