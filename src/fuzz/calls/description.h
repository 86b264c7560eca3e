#pragma once

#include "support/error.h"
#include "support/files.h"

#include <deque>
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

/// Where a value lies in the object that has it.
struct Field {
    /// As C's designated initialisers have it: ".it_value.tv_sec" or "[1]". Empty for a scalar.
    std::string designator;
    uint64_t offset = 0;
    uint64_t size = 0;
    bool is_array = false;
    bool is_pointer = false;
};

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

    bool has_choice() const {
        return kind == Kind::Range || kind == Kind::One || kind == Kind::Any || kind == Kind::Use ||
               kind == Kind::Bytes;
    }
};

struct Resource {
    std::string name;
    std::optional<size_t> parent;
    /// The call that ends every program which has made one. May be empty.
    std::string release;
    Origin origin;
};

constexpr size_t most_results = 4;
constexpr size_t most_arguments = 6;
/// Of one argument.
constexpr uint64_t most_memory = 32 << 10;

struct CallType {
    /// "setsockopt.linger".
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

    std::string syscall() const { return name.substr(0, name.find('.')); }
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
    std::vector<Subsystem> subsystems;
    std::vector<Resource> resources;
    /// Programs point into this.
    std::deque<CallType> calls;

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
