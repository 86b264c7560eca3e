#include "fuzz/calls/memory_writer.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/layouts.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton::fuzz {
namespace {

/// Of a large buffer, the kernel seldom fills more.
constexpr uint64_t most_touched_pages = 16;

constexpr size_t bytes_of_a_line = 20;

/// This many zeros in a row end an extent.
constexpr size_t shortest_gap = 16;

/// A string literal, on lines of its own if it is long.
std::string literal(std::string_view bytes) {
    if (c_string(bytes).size() <= 2 * bytes_of_a_line) {
        return " " + c_string(bytes);
    }

    std::string text;
    for (size_t done = 0; done < bytes.size(); done += bytes_of_a_line) {
        text += "\n\t\t" + c_string(bytes.substr(done, bytes_of_a_line));
    }
    return text;
}

} // namespace

void MemoryWriter::write_variable(const Value& use, std::string& stores) const {
    using enum Encoding::Format;
    const Encoding::Format format = use.encoding.format;

    if (format == Binary || format == BigEndian) {
        stores +=
            fmt::format("\tstore_{}({:#x}, {}, {});\n", format == Binary ? "number" : "big_endian",
                        use.address, use.encoding.size, variable_text_(use));
    } else {
        stores += fmt::format("\tstore_printed({:#x}, \"{}\", {});\n", use.address,
                              format == Decimal       ? "%020lu"
                              : format == Hexadecimal ? "0x%016lx"
                                                      : "%023lo",
                              variable_text_(use));
    }
}

void MemoryWriter::write(const Value& placed, std::string& stores, std::string& loads) {
    const uint64_t first = placed.address / page_bytes;
    const uint64_t last = (placed.address + placed.number) / page_bytes;
    for (uint64_t page = first; page <= std::min(last, first + most_touched_pages); ++page) {
        pages_.insert(page);
    }

    if (!placed.is_output && placed.number > 0) {
        const std::string bytes = placed.text.substr(0, placed.text.find_last_not_of('\0') + 1);
        stores += fmt::format("\tstore({:#x}, {}, {},{});\n", placed.address, placed.number,
                              bytes.size(), literal(bytes));
    }

    for (const Value& field : placed.fields) {
        if (field.kind == Value::Kind::Placed) {
            write(field, stores, loads);
        } else if (field.kind == Value::Kind::Use) {
            write_variable(field, stores);
        } else if (field.kind == Value::Kind::New) {
            loads += fmt::format("\t\t{} = load_number({:#x}, {});\n", variable_text_(field),
                                 field.address, std::min<unsigned>(field.encoding.size, 8));
        }
    }
}

std::string MemoryWriter::set_up() const {
    std::string text = "\tmap_memory();\n";
    for (auto page = pages_.begin(); page != pages_.end();) {
        const uint64_t first = *page;
        uint64_t count = 0;
        for (; page != pages_.end() && *page == first + count; ++page) {
            ++count;
        }
        text += fmt::format("\ttouch_pages({:#x}, {});\n", first * page_bytes, count);
    }
    return text;
}

std::string image_definition(std::string_view name, std::string_view image) {
    const std::string gap(shortest_gap, '\0');
    std::string text = fmt::format("static const struct extent {}[] = {{\n", name);

    for (size_t begin = image.find_first_not_of('\0'); begin != std::string_view::npos;) {
        const std::string_view bytes = image.substr(begin, image.find(gap, begin) - begin);
        text += fmt::format("\t{{{:#x}, {},{}}},\n", begin, bytes.size(), literal(bytes));
        begin = image.find_first_not_of('\0', begin + bytes.size());
    }
    return text + fmt::format("\t{{{:#x}, 0, NULL}},\n}};\n", image.size());
}

} // namespace baton::fuzz
