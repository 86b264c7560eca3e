#include "fuzz/calls/parser.h"

#include "fuzz/calls/scanner.h"
#include "support/digest.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <set>

namespace baton::fuzz {
namespace {

using Kind = Type::Kind;

constexpr unsigned deepest_nesting = 16;
constexpr size_t most_parts = 2000;
constexpr size_t most_flags = 64;

constexpr std::array<std::string_view, 12> keywords = {"any",  "bytes",  "include", "new",
                                                       "one",  "out",    "release", "resource",
                                                       "size", "struct", "type",    "use"};

/// Words that another has to follow in a C type.
constexpr std::array<std::string_view, 4> type_prefixes = {"struct", "union", "enum", "unsigned"};

size_t count_parts(const Type& type) {
    size_t count = 1;
    for (const Type& part : type.parts) {
        count += count_parts(part);
    }
    return count;
}

bool is_number(const Type& type) {
    return type.kind == Kind::One ? std::ranges::all_of(type.parts, is_number)
                                  : type.kind <= Kind::All;
}

class Parser {
public:
    Parser(const DescriptionFile& file, size_t subsystem, Descriptions& all,
           const UseSubsystem& use)
        : file_(file), subsystem_(subsystem), all_(all), use_(use), in_(file.path, file.text) {}

    Scope run() {
        while (!in_.at_end()) {
            const Origin origin = in_.origin();
            parts_ = 0;

            if (in_.take_word("include")) {
                read_include(origin);
            } else if (in_.take_word("use")) {
                read_use(origin);
            } else if (in_.take_word("resource")) {
                read_resource(origin);
            } else if (in_.take_word("type")) {
                std::string name = new_name("a type's name");
                in_.expect("=", "after the type's name");
                scope_.names[std::move(name)] = read_type(0);
            } else {
                read_call(origin);
            }

            if (!in_.at_line_end()) {
                throw in_.expected("the end of the line");
            }
        }

        for (Resource& resource : all_.resources) {
            if (resource.origin.file == file_.path &&
                all_.find(resource.release + qualifier()) != nullptr) {
                resource.release += qualifier();
            }
        }
        all_.subsystems[subsystem_].headers = scope_.headers;
        return std::move(scope_);
    }

private:
    void add_header(const Header& header) {
        if (std::ranges::count(scope_.headers, header.name, &Header::name) == 0) {
            scope_.headers.push_back(header);
        }
    }

    void read_include(const Origin& origin) {
        if (in_.sees("<")) {
            add_header({in_.bracketed('<', '>'), {}, origin});
            return;
        }
        if (!in_.sees("\"")) {
            throw in_.expected("a header, as in <fcntl.h> or \"driver.h\"");
        }

        const fs::path path = fs::absolute(file_.path).parent_path() / in_.text();
        if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
            throw origin.error(fmt::format("there is no header {}", path.string()),
                               "A header in quotes is looked for from the description's folder.");
        }
        add_header({fmt::format("\"{}\"", path.filename().string()), path, origin});
    }

    void read_use(const Origin& origin) {
        std::string name = in_.word("a subsystem's name");
        while (!in_.at_line_end() && in_.take("-")) {
            name += "-" + in_.word("the rest of its name");
        }

        const Scope& other = use_(name, origin);
        scope_.names.insert(other.names.begin(), other.names.end());
        for (const Header& header : other.headers) {
            add_header(header);
        }
    }

    size_t known_resource() {
        const Origin origin = in_.origin();
        const std::string name = in_.word("a resource's name");
        const auto known = scope_.names.find(name);
        if (known == scope_.names.end() || known->second.kind != Kind::Use) {
            throw origin.error(fmt::format("there is no resource {}", name),
                               "Declare it above, or `use` the subsystem that has it.");
        }
        return known->second.resource;
    }

    std::string new_name(std::string_view what) {
        const Origin origin = in_.origin();
        std::string name = in_.word(what);
        if (!own_names_.insert(name).second || std::ranges::count(keywords, name) > 0 ||
            std::isdigit(name.front()) != 0) {
            throw origin.error(fmt::format("the name {} is taken", name), "Choose another.");
        }
        return name;
    }

    std::string call_name() {
        std::string name = in_.word("a call, or one of include, use, resource and type");
        return in_.take(".") ? name + "." + in_.word("a name for this form of the call") : name;
    }

    void read_resource(const Origin& origin) {
        Resource resource = {.name = new_name("a resource's name"), .origin = origin};
        if (in_.take(":")) {
            resource.parent = known_resource();
        }
        if (in_.take_word("release")) {
            resource.release = call_name();
        }
        scope_.names[resource.name] = {
            .kind = Kind::Use, .origin = origin, .resource = all_.resources.size()};
        all_.resources.push_back(std::move(resource));
    }

    /// After its opening bracket.
    std::vector<Type> read_list(unsigned depth) {
        std::vector<Type> types;
        while (!in_.take(")")) {
            types.push_back(read_type(depth + 1));
            if (!in_.take(",") && !in_.sees(")")) {
                throw in_.expected(R"-("," or ")")-");
            }
        }
        return types;
    }

    /// For a call whose name another file has used.
    std::string qualifier() const {
        return fmt::format(".{}", digest(file_.path.stem().native()).substr(0, 4));
    }

    void read_call(const Origin& origin) {
        CallType call = {.name = call_name(), .subsystem = subsystem_, .origin = origin};
        in_.expect("(", "after " + call.name);
        if (!own_names_.insert(call.name + "()").second) {
            throw origin.error(
                fmt::format("this file has described {} before", call.name),
                fmt::format("Give this form a name, as in {}.other.", call.syscall()));
        }
        if (all_.find(call.name) != nullptr) {
            call.name += qualifier();
        }

        call.arguments = read_list(0);
        if (call.arguments.size() > most_arguments) {
            throw origin.error("a system call has at most 6 arguments");
        }
        if (in_.take("->")) {
            call.results.push_back(known_resource());
            call.returns_one = true;
        }

        for (Type& argument : call.arguments) {
            number_slots(argument, call, false);
        }
        all_.calls.push_back(std::move(call));
    }

    static void number_slots(Type& type, CallType& call, bool is_field) {
        if (type.has_choice()) {
            type.slot = call.choice_count++;
        }
        if (type.kind == Kind::Use) {
            call.uses.push_back(type.resource);
        }
        if (type.kind == Kind::New) {
            if (!is_field || call.results.size() == most_described_results) {
                throw type.origin.error(
                    is_field ? "a call makes at most 4 resources"
                             : "`new` stands in an object's field, as in int { new fd }");
            }
            type.slot = call.results.size();
            call.results.push_back(type.resource);
        }

        for (Type& part : type.parts) {
            number_slots(part, call, type.kind == Kind::Object);
        }
    }

    static Type of_numbers(Kind kind, std::vector<Type> parts, const Origin& origin) {
        if (!std::ranges::all_of(parts, is_number)) {
            throw origin.error("only numbers can stand in any(), bytes(), out() or beside a |");
        }
        return {.kind = kind, .parts = std::move(parts), .origin = origin};
    }

    Type read_type(unsigned depth) {
        const Origin origin = in_.origin();
        std::vector<Type> parts;
        do {
            parts.push_back(read_term(depth));
        } while (in_.take("|"));

        if (parts_ > most_parts) {
            throw origin.error("this is too large: split it into several forms of the call");
        }
        return parts.size() == 1 ? std::move(parts.front())
                                 : of_numbers(Kind::All, std::move(parts), origin);
    }

    Type read_term(unsigned depth) {
        const Origin origin = in_.origin();
        ++parts_;
        if (depth > deepest_nesting) {
            throw origin.error("this is nested too deeply");
        }

        if (in_.sees("\"")) {
            return {.kind = Kind::Text, .text = in_.text(), .origin = origin};
        }
        if (in_.take_word("size")) {
            return {.kind = Kind::Size, .origin = origin};
        }
        if (in_.take_word("new")) {
            return {.kind = Kind::New, .origin = origin, .resource = known_resource()};
        }

        const std::string_view word = in_.next_word();
        if (word == "one" || word == "any" || word == "bytes" || word == "out") {
            return read_builtin(depth);
        }
        if (const auto alias = scope_.names.find(word); alias != scope_.names.end()) {
            in_.take(word);
            parts_ += count_parts(alias->second);
            Type type = alias->second;
            type.origin = origin;
            return type;
        }
        return read_c(depth);
    }

    Type read_builtin(unsigned depth) {
        const Origin origin = in_.origin();
        const std::string name = in_.word("");
        in_.expect("(", "after " + name);
        std::vector<Type> parts = read_list(depth);

        if (name == "bytes" || name == "out") {
            if (parts.size() != 1) {
                throw origin.error(fmt::format("{0}() takes one size, as in {0}(1..64)", name));
            }
            return of_numbers(name == "out" ? Kind::Output : Kind::Bytes, std::move(parts), origin);
        }
        if (parts.empty() || (name == "any" && parts.size() > most_flags)) {
            throw origin.error(name + (parts.empty() ? "() has nothing to choose from"
                                                     : "() takes at most 64 flags"));
        }
        return name == "any" ? of_numbers(Kind::Any, std::move(parts), origin)
                             : Type{.kind = Kind::One, .parts = std::move(parts), .origin = origin};
    }

    Type read_constant() {
        Type constant = {.origin = in_.origin()};
        constant.text = in_.take("-") ? "-" : "";
        if (!in_.sees("(")) {
            constant.text += in_.word("a value");
        }
        if (constant.text.empty() || (!in_.at_line_end() && in_.sees("("))) {
            constant.text += in_.bracketed('(', ')');
        }
        return constant;
    }

    /// A constant, a range or an object, all of which start with words of C.
    Type read_c(unsigned depth) {
        Type type = read_constant();
        if (in_.take("..")) {
            const Origin origin = type.origin;
            return {
                .kind = Kind::Range, .parts = {std::move(type), read_constant()}, .origin = origin};
        }

        const bool has_prefix = std::ranges::count(type_prefixes, type.text) > 0;
        if (has_prefix) {
            type.text += " " + in_.word("the rest of the C type");
        }
        if (!has_prefix && !in_.sees("[") && !in_.sees("{")) {
            return type;
        }

        type.kind = Kind::Object;
        type.text += in_.sees("[") ? in_.bracketed('[', ']') : "";
        in_.expect("{", "and the fields of " + type.text);
        while (!in_.take("}")) {
            type.parts.push_back(read_field(depth));
            if (!in_.take(",") && !in_.sees("}")) {
                throw in_.expected(R"("," or "}")");
            }
        }
        return type;
    }

    Type read_field(unsigned depth) {
        std::string designator;
        while (in_.sees("[") || in_.sees(".")) {
            designator +=
                in_.take(".") ? "." + in_.word("a field's name") : in_.bracketed('[', ']');
        }
        if (!designator.empty()) {
            in_.expect("=", "after " + designator);
        }

        Type value = read_type(depth + 1);
        if (in_.sees("=")) {
            throw value.origin.error("a field's name starts with a dot, as in C");
        }
        value.field.designator = std::move(designator);
        return value;
    }

    const DescriptionFile& file_;
    size_t subsystem_;
    Descriptions& all_;
    const UseSubsystem& use_;
    Scanner in_;
    Scope scope_;
    std::set<std::string> own_names_;
    /// Of the current statement, with its named types written out.
    size_t parts_ = 0;
};

} // namespace

Scope parse_description(const DescriptionFile& file, size_t subsystem, Descriptions& all,
                        const UseSubsystem& use) {
    return Parser(file, subsystem, all, use).run();
}

} // namespace baton::fuzz
