#pragma once

#include "support/error.h"
#include "support/files.h"

#include <deque>
#include <memory>
#include <span>
#include <vector>

namespace baton::fuzz {

/// A line of a description file.
struct Origin {
    std::string file;
    unsigned line = 0;

    Error error(std::string_view cause,
                std::string remedy = "docs/descriptions.md has the format.") const;
};

/// Whether the kernel reads memory, writes it or both.
enum class Direction : uint8_t {
    In,
    Out,
    InOut,
};

/// An expression over other fields, which says whether a field is there.
struct Condition {
    enum class Kind : uint8_t {
        Number,
        Field,
        Equal,
        Unequal,
        BitwiseAnd,
        Or,
    };

    Kind kind = Kind::Number;
    uint64_t number = 0;
    std::vector<std::string> path;
    std::vector<Condition> operands;
};

/// How a number lies in memory.
struct Encoding {
    /// A number that is printed has a fixed width.
    enum class Format : uint8_t {
        Binary,
        BigEndian,
        Decimal,
        Hexadecimal,
        Octal,
    };

    uint8_t size = sizeof(uint64_t);
    /// Not 0 for a bit-field.
    uint8_t bits = 0;
    Format format = Format::Binary;
};

/// Where a value lies in the object that has it.
struct Field {
    /// As C's designated initialisers have it: ".it_value.tv_sec" or "[1]". Empty for a scalar. In
    /// an Aggregate or a call, it is the bare name.
    std::string designator;
    uint64_t offset = 0;
    uint64_t size = 0;
    bool is_array = false;
    bool is_pointer = false;

    /// Unless it has the direction of what it lies in.
    std::optional<Direction> direction;
    std::shared_ptr<const Condition> condition;
    /// It and the later fields are what the kernel writes over the earlier ones.
    bool starts_overlay = false;
};

struct Aggregate;

/// The values that an argument or a field may have.
struct Type {
    enum class Kind : uint8_t {
        /// `text` is a C expression.
        Constant,
        /// From the first part to the second.
        Range,
        One,
        /// The bitwise or of some of the parts, and of all.
        Any,
        All,
        /// The bytes that the last pointer before it points to.
        Size,
        Use,
        /// A field in which the kernel returns a resource.
        New,
        Text,
        /// Memory, whose size is the only part.
        Bytes,
        Output,
        /// `text` is a C type, and the parts are those of its fields that are not zero.
        Object,

        // No C header stands behind the remaining kinds, so they say themselves how they are laid
        // out.

        /// Any number, to which `number` is added. It is usually among `values`, or else in
        /// `range`.
        Integer,
        /// The size of what `words` lead to, in units of `number` bits, or with 0 its elements.
        Length,
        Offset,
        /// The Internet checksum of that. `number` is the protocol of a pseudo-header, or 0.
        Checksum,
        /// To its only part, or with none to a `range` of pages.
        Pointer,
        /// Any bytes, of a length in `range`. They are usually one of `words`.
        Data,
        FileName,
        /// The bytes of a disk.
        Image,
        /// A `range` of its only part.
        Array,
        Structure,
        Union,
    };

    struct Range {
        uint64_t low = 0;
        uint64_t high = UINT64_MAX;
    };

    Kind kind = Kind::Constant;
    std::string text;
    std::vector<Type> parts;
    Field field;
    Origin origin;

    /// A constant's value, or an object's size.
    uint64_t number = 0;
    size_t resource = 0;
    /// Which of a call's choices is this one's. For New, which of its results.
    size_t slot = 0;

    Encoding encoding;
    Range range;
    std::vector<uint64_t> values;
    std::vector<std::string> words;
    const Aggregate* aggregate = nullptr;
    /// Of what a Pointer leads to.
    Direction direction = Direction::In;
    bool is_optional = false;
    /// An Integer that has only its one value, unless a program says otherwise.
    bool is_constant = false;

    bool has_choice() const {
        return kind == Kind::Range || kind == Kind::One || kind == Kind::Any || kind == Kind::Use ||
               kind == Kind::Bytes;
    }

    /// A union whose option is chosen by conditions on other fields.
    bool is_conditional_union() const;
};

/// The fields of a Structure, or the options of a Union. Types share it, and may be recursive.
struct Aggregate {
    /// Without a template's arguments. It is empty for the union that stands for a conditional
    /// field.
    std::string name;
    std::vector<Type> fields;
    bool is_union = false;
    bool is_packed = false;
    /// A union that is as large as its chosen option, and not as its largest.
    bool is_variable = false;
    /// What its description demands, or 0.
    uint64_t given_size = 0;
    uint64_t given_alignment = 0;
    Origin origin;

    /// See measure_aggregates().
    uint64_t alignment = 0;
    std::optional<uint64_t> fixed_size;
};

struct Resource {
    std::string name;
    std::optional<size_t> parent;
    /// The call that ends every program which has made one. May be empty.
    std::string release;
    Origin origin;
    /// What stands for one that is missing.
    uint64_t fallback = UINT64_MAX;
};

/// Of a call in a `.calls` file.
constexpr size_t most_described_results = 4;
constexpr size_t most_arguments = 6;
/// Of one argument.
constexpr uint64_t most_memory = 32 << 10;

struct CallType {
    /// "setsockopt.linger", or "setsockopt$sock_linger".
    std::string name;
    size_t subsystem = 0;
    std::vector<Type> arguments;
    Origin origin;

    /// The resources that it makes. The first is what it returns, if `returns_one`.
    std::vector<size_t> results;
    bool returns_one = false;
    std::vector<size_t> uses;
    size_t choice_count = 0;
    uint64_t number = 0;

    std::string syscall() const { return name.substr(0, name.find_first_of(".$")); }

    /// Whether its name fits any of these globs, which spaces separate.
    bool fits(std::string_view globs) const;
};

struct Header {
    /// With its brackets or quotes.
    std::string name;
    /// Only for one in quotes.
    fs::path path;
    Origin origin;
};

/// One description file.
struct Subsystem {
    std::string name;
    /// With those of the subsystems that it uses.
    std::vector<Header> headers;
};

struct Descriptions {
    /// Whether its types say themselves how they are laid out, as those of syzlang do.
    bool has_own_layouts = false;
    std::vector<Subsystem> subsystems;
    std::vector<Resource> resources;
    /// Programs point into this.
    std::deque<CallType> calls;
    std::deque<Aggregate> aggregates;
    /// A program may give it in place of any other pointer. Null until one does.
    std::unique_ptr<Type> untyped_pointer;

    const CallType* find(std::string_view name) const;

    /// Whether a resource is the wanted one, or a sort of it.
    bool is_a(size_t resource, size_t wanted) const;
};

std::vector<std::string> shipped_subsystems();

/// Reads the user's files and the shipped ones that `only` names, or with neither all shipped ones.
/// The C compiler gives their constants and layouts. Whatever is wrong is bad input.
Descriptions load_descriptions(std::span<const std::string> only, std::span<const fs::path> files,
                               const std::vector<std::string>& compiler_flags);

/// What C source needs before it can use the headers of descriptions.
constexpr std::string_view c_prelude = "#define _GNU_SOURCE\n"
                                       "#include <signal.h>\n"
                                       "#include <stdint.h>\n"
                                       "#include <sys/syscall.h>\n"
                                       "#include <unistd.h>\n";

} // namespace baton::fuzz
