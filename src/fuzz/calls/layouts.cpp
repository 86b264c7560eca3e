#include "fuzz/calls/layouts.h"

#include "support/text.h"
#include "target/test/elf_file.h"
#include "target/test/source_file.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fmt/core.h>
#include <map>

namespace baton::fuzz {
namespace {

using Kind = Type::Kind;

/// libc's own are no constant expressions.
constexpr std::string_view constant_byte_swaps = "#undef htons\n"
                                                 "#undef htonl\n"
                                                 "#define htons(x) __builtin_bswap16(x)\n"
                                                 "#define htonl(x) __builtin_bswap32(x)\n";

/// What __builtin_classify_type() gives for a pointer or an array.
constexpr int pointer_class = 5;

/// It is walked twice: first it collects the C expressions, and then it has their values.
class Questions {
public:
    uint64_t ask(const std::string& expression, const Origin& origin) {
        const auto [entry, is_new] = places_.try_emplace(expression, places_.size());
        if (is_new) {
            table_ += line_of(origin) + fmt::format("(unsigned long long)({}),\n", expression);
        }
        return entry->second < answers_.size() ? answers_[entry->second] : 0;
    }

    void answer(const Descriptions& all, const std::vector<std::string>& flags) {
        const TemporaryDirectory scratch;
        const fs::path source = scratch.path() / "layouts.c";
        const fs::path object = scratch.path() / "layouts.o";
        write_file(source, source_for(all));

        std::vector<std::string> command = required_compiler(Language::C);
        std::ranges::copy(source_arguments(source, flags), std::back_inserter(command));
        command.insert(command.end(), {"-c", "-fno-lto", "-o", object});
        if (const CommandResult result = run_command({command, {}, {"LC_ALL=C"}});
            !result.succeeded) {
            throw reports_full_disk(result.output) ? full_disk(result.output)
                                                   : complaint(result.output);
        }

        const ElfFile elf(read_file(object));
        const std::string_view bytes = elf.section(".answers").value_or("");
        answers_.resize(places_.size() + 1);
        if (bytes.size() != answers_.size() * sizeof(uint64_t)) {
            throw bad_input("a constant of the descriptions is more than one C expression",
                            "Look for a comma or a comment between its brackets.");
        }
        std::memcpy(answers_.data(), bytes.data(), bytes.size());
    }

private:
    /// The compiler's messages then name the description's line.
    std::string line_of(const Origin& origin) {
        origins_.push_back(origin);
        return fmt::format("#line {} \"description\"\n", origins_.size());
    }

    std::string source_for(const Descriptions& all) {
        std::string text(c_prelude);
        for (const Subsystem& subsystem : all.subsystems) {
            for (const Header& header : subsystem.headers) {
                text += line_of(header.origin) +
                        fmt::format("#include {}\n", header.path.empty()
                                                         ? header.name
                                                         : '"' + header.path.string() + '"');
            }
        }
        return fmt::format("{}{}__attribute__((section(\".answers\"), used))\n"
                           "const unsigned long long answers[] = {{\n{}0}};\n",
                           text, constant_byte_swaps, table_);
    }

    /// The first error, at the last line of a description that was mentioned up to it, or else the
    /// first after it.
    Error complaint(std::string_view output) const {
        constexpr std::string_view place = "description:";
        constexpr std::string_view sign = "error: ";
        const size_t error = output.find(sign);
        const size_t before = output.rfind(place, error);
        const size_t mention = before != std::string_view::npos ? before : output.find(place);

        size_t number = 0;
        if (error != std::string_view::npos && mention != std::string_view::npos) {
            const std::string_view digits = output.substr(mention + place.size());
            std::from_chars(digits.data(), digits.data() + digits.size(), number);
        }
        if (number == 0 || number > origins_.size()) {
            return bad_input("the descriptions do not compile:\n" +
                                 indent(last_lines(output, 10), "  "),
                             "Check their headers, and --cflag.");
        }
        return origins_[number - 1].error(
            lines_of(output.substr(error + sign.size())).front(),
            "The C compiler says so. Check the spelling, and the file's `include` lines.");
    }

    std::map<std::string, size_t> places_;
    std::string table_;
    std::vector<Origin> origins_;
    std::vector<uint64_t> answers_;
};

void lay_out_field(const Type& object, Type& value, Questions& questions) {
    Field& field = value.field;
    const std::string whole = fmt::format("(*(__typeof__({}) *)0)", object.text);
    const std::string member = whole + field.designator;
    const auto ask = [&](const std::string& expression) {
        return questions.ask(expression, value.origin);
    };

    field.offset = ask("&" + member);
    field.size = ask(fmt::format("sizeof({})", member));
    field.is_array =
        ask(fmt::format("__builtin_types_compatible_p(__typeof__({0}), __typeof__(((void)0, {0})))",
                        member)) == 0;
    field.is_pointer =
        ask(fmt::format("__builtin_classify_type({})", member)) == pointer_class && !field.is_array;
}

void lay_out(Type& type, Questions& questions) {
    if (type.kind == Kind::Constant) {
        type.number = questions.ask(type.text, type.origin);
    } else if (type.kind == Kind::Object) {
        type.number = questions.ask(fmt::format("sizeof({})", type.text), type.origin);
    }

    for (Type& part : type.parts) {
        if (type.kind == Kind::Object) {
            lay_out_field(type, part, questions);
        }
        lay_out(part, questions);
    }
}

/// No value of a type of numbers is larger.
uint64_t largest(const Type& type) {
    uint64_t most = type.number;
    for (const Type& part : type.parts) {
        most = type.kind == Kind::Any || type.kind == Kind::All ? most | largest(part)
                                                                : std::max(most, largest(part));
    }
    return most;
}

void check_fit(const Type& value, const Field& field) {
    if (value.kind == Kind::One) {
        for (const Type& part : value.parts) {
            check_fit(part, field);
        }
        return;
    }

    const std::string name = field.designator.empty() ? "the object" : field.designator;
    const bool is_memory = value.kind >= Kind::Text;
    if (field.is_array && value.kind != Kind::Text && value.kind != Kind::Bytes) {
        throw value.origin.error(name + " is an array: give it a string, or name an element");
    }
    if (field.is_array && (value.kind == Kind::Text ? value.text.size()
                                                    : largest(value.parts.front())) > field.size) {
        throw value.origin.error(fmt::format("{} holds only {} bytes", name, field.size));
    }
    if (!field.is_array && (field.size > sizeof(uint64_t) || (is_memory && field.size < 8))) {
        throw value.origin.error(field.size > sizeof(uint64_t)
                                     ? name + " is a structure: name each of its fields"
                                     : name + " is too small for a pointer");
    }
}

void check(const Type& type) {
    const bool is_buffer = type.kind == Kind::Bytes || type.kind == Kind::Output;
    if ((is_buffer && largest(type.parts.front()) > most_memory) ||
        (type.kind == Kind::Object && type.number > most_memory) || type.text.size() > 1024) {
        throw type.origin.error("memory may have up to 32,768 bytes, and a string 1,024");
    }
    if (type.kind == Kind::Range && static_cast<int64_t>(type.parts.front().number) >
                                        static_cast<int64_t>(type.parts.back().number)) {
        throw type.origin.error("this range ends before it starts");
    }

    for (const Type& part : type.parts) {
        if (type.kind == Kind::Object) {
            if (part.field.offset + part.field.size > type.number) {
                throw part.origin.error(part.field.designator + " lies outside " + type.text);
            }
            check_fit(part, part.field);
        }
        check(part);
    }
}

void walk(Descriptions& all, Questions& questions) {
    for (CallType& call : all.calls) {
        call.number = questions.ask("SYS_" + call.syscall(), call.origin);
        for (Type& argument : call.arguments) {
            lay_out(argument, questions);
        }
    }
}

} // namespace

void find_layouts(Descriptions& all, const std::vector<std::string>& compiler_flags) {
    Questions questions;
    walk(all, questions);
    questions.answer(all, compiler_flags);
    walk(all, questions);

    for (const CallType& call : all.calls) {
        std::ranges::for_each(call.arguments, check);
    }
}

std::string c_string(std::string_view bytes) {
    std::string text = "\"";
    for (const char one : bytes) {
        const auto byte = static_cast<unsigned char>(one);
        if (one == '\n') {
            text += "\\n";
        } else if (byte < ' ' || byte > '~' || one == '"' || one == '\\' || one == '?') {
            text += fmt::format("\\{:03o}", byte);
        } else {
            text += one;
        }
    }
    return text + '"';
}

} // namespace baton::fuzz
