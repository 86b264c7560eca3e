// The layout of .eh_frame_hdr and .eh_frame is in the Linux Standard Base, chapter 10.6.

#include "target/process/traps/functions.h"

#include <algorithm>
#include <cstring>
#include <elfutils/libdw.h>

namespace baton {
namespace {

/// Version 1, and the encodings of the pointer, the count and the table that every linker uses.
constexpr std::string_view usual_table_header = "\x01\x1b\x03\x3b";
constexpr size_t count_offset = 8;
constexpr size_t table_offset = 12;
constexpr size_t entry_size = 8;

/// In a frame description entry.
constexpr size_t begin_offset = 8;
constexpr size_t length_offset = 12;

/// 0 beyond the end of the bytes.
int64_t word_at(std::string_view bytes, size_t offset) {
    int32_t word = 0;
    if (offset + sizeof word <= bytes.size()) {
        std::memcpy(&word, bytes.data() + offset, sizeof word);
    }
    return word;
}

uint64_t plus(uint64_t address, int64_t distance) {
    return address + static_cast<uint64_t>(distance);
}

void assign_units(const ElfFile& elf, std::vector<FunctionCode>& functions) {
    const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
        dwarf_begin_elf(elf.handle(), DWARF_C_READ, nullptr), dwarf_end);
    Dwarf_CU* unit = nullptr;
    Dwarf_Die root;

    for (size_t number = 0;
         dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0;
         ++number) {
        Dwarf_Addr base = 0;
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&root, next, &base, &begin, &end)) > 0;) {
            // The linker moves the ranges of the functions that it has discarded to 0 or 1.
            for (auto inside =
                     std::ranges::lower_bound(functions, begin, {}, &FunctionCode::address);
                 begin > 1 && inside != functions.end() && inside->address < end; ++inside) {
                inside->unit = inside->unit.value_or(number);
            }
        }
    }
}

} // namespace

std::vector<FunctionCode> find_functions(const ElfFile& elf) {
    const uint64_t header = elf.segment_address(PT_GNU_EH_FRAME).value_or(0);
    const std::string_view table = elf.bytes_at(header);
    if (!table.starts_with(usual_table_header)) {
        return {};
    }

    std::vector<FunctionCode> functions;
    const size_t end =
        std::min(table.size(),
                 table_offset + static_cast<size_t>(word_at(table, count_offset)) * entry_size);
    for (size_t entry = table_offset; entry < end; entry += entry_size) {
        const uint64_t address = plus(header, word_at(table, entry));
        const uint64_t place = plus(header, word_at(table, entry + entry_size / 2));
        const std::string_view description = elf.bytes_at(place);

        // With any other encoding than the usual one, the two addresses would not agree.
        if (plus(place + begin_offset, word_at(description, begin_offset)) == address) {
            const auto length = static_cast<size_t>(word_at(description, length_offset));
            functions.push_back({address, elf.bytes_at(address).substr(0, length)});
        }
    }

    assign_units(elf, functions);
    return functions;
}

} // namespace baton
