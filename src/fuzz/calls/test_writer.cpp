#include "fuzz/calls/test_writer.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/encoder.h"
#include "fuzz/calls/helpers.h"
#include "fuzz/calls/layouts.h"
#include "fuzz/calls/memory_writer.h"
#include "fuzz/calls/preparations.h"
#include "support/text.h"
#include "target/test/test_case.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>

namespace baton::fuzz {
namespace {

constexpr size_t line_width = 92;

constexpr size_t longest_quotation = 160;

/// A trial reports through this copy of descriptor 1, which the program may close.
constexpr int spare_output = 1000;

/// The C library's headers may not know those from here on.
constexpr uint64_t first_recent_syscall = 440;

constexpr std::string_view ignored_signals = "\t/* In some orders a call raises one of these. */\n"
                                             "\tsignal(SIGPIPE, SIG_IGN);\n"
                                             "\tsignal(SIGHUP, SIG_IGN);\n"
                                             "\tsignal(SIGIO, SIG_IGN);\n\n";

/// The sleep is shorter than the usual --max-delay, so the search may end it at any point.
constexpr std::string_view pause_before_end =
    "\t/* Work that the calls have deferred may run before the program's end, or after. */\n"
    "\tusleep(500000);\n";

/// `start`, the items and `end`, on as few lines as the width allows.
std::string wrapped(const std::string& start, const std::vector<std::string>& items,
                    std::string_view end) {
    std::string text = "\t" + start;
    size_t column = start.size();

    for (size_t index = 0; index < items.size(); ++index) {
        const std::string item = items[index] + (index + 1 < items.size() ? "," : "");
        if (index > 0 && column + item.size() + end.size() >= line_width) {
            text += "\n\t\t";
            column = 8;
        } else if (index > 0) {
            text += ' ';
        }
        text += item;
        column += item.size() + 1;
    }
    return fmt::format("{}{}\n", text, end);
}

/// A backslash at the end of a comment would make the next line part of it.
std::string quotation(std::string_view text) {
    const std::string line = one_line(text.substr(0, longest_quotation));
    return fmt::format("\t// {}{}\n", line,
                       text.size() > longest_quotation || line.ends_with('\\') ? " ..." : "");
}

std::string function_of(size_t place) {
    return place == BATON_IN_SETUP ? "test_setup"
           : place == BATON_IN_END ? "test_end"
                                   : thread_function(place);
}

class Writer {
public:
    Writer(const Program& program, const Descriptions& all, bool is_trial)
        : program_(program), all_(all), is_trial_(is_trial),
          memory_([this](const Value& value) { return expression(value); }) {}

    std::string run() {
        size_t last_thread = BATON_IN_THREAD_2;
        for (size_t index = 0; index < program_.size(); ++index) {
            const size_t place = program_[index].place;
            last_thread = std::max(last_thread, place == BATON_IN_END ? 0 : place);
            write_call(index);
        }
        if (is_trial_) {
            report_errors();
        }
        bodies_[BATON_IN_SETUP].insert(0, std::string(ignored_signals) + preparation());

        std::string text = globals_;
        for (size_t place = 0; place < bodies_.size(); ++place) {
            std::string& lines = bodies_.at(place);
            lines.resize(lines.size() - (lines.ends_with("\n\n") ? 1 : 0));
            if (!lines.empty() || place <= last_thread) {
                text += fmt::format("\nvoid {}(void)\n{{\n{}}}\n", function_of(place), lines);
            }
        }

        const std::string helpers = helpers_for(text);
        return helpers.empty() ? text : helpers + "\n" + text;
    }

private:
    /// Only the calls that have no C types need any.
    std::string preparation() const {
        if (!all_.has_own_layouts) {
            return "";
        }

        std::string text = memory_.set_up();
        for (const std::string_view function : preparations_for(program_, Thoroughness::Full)) {
            text += fmt::format("\t{}();\n", function);
        }
        if (std::ranges::any_of(program_, std::identity(), &Call::failing_allocation)) {
            text += "\tallow_failing_allocations();\n";
        }
        return text + "\n";
    }

    void report_errors() {
        globals_ += fmt::format("#include <baton.h>\nstatic int errors[{}];\n", program_.size());
        bodies_[BATON_IN_SETUP] += fmt::format("\tdup2(1, {});\n", spare_output);
        bodies_[BATON_IN_END] +=
            fmt::format("\tfor (int call = 0; call < {}; call++)\n"
                        "\t\tdprintf({}, \"%s%d\\n\", call ? \"\" : \"\\n\", errors[call]);\n",
                        program_.size(), spare_output);
    }

    std::string unique(const std::string& stem) {
        return fmt::format("{}{}", stem, ++counts_[stem]);
    }

    std::string variable(uint64_t number) {
        const auto [entry, is_new] = variables_.try_emplace(number);
        if (is_new) {
            const Call& maker = program_[number / most_results];
            const Resource& resource = all_.resources[maker.results[number % most_results]];
            std::string stem = resource.name + "_";
            std::ranges::replace(stem, '$', '_');

            entry->second = unique(stem);
            globals_ += fmt::format("static long {} = {};\n", entry->second,
                                    static_cast<int64_t>(resource.fallback));
        }
        return entry->second;
    }

    /// Declares it, and returns a pointer to it.
    std::string object(const Value& value) {
        const size_t bracket = std::min(value.text.find('['), value.text.size());
        const size_t space = value.text.rfind(' ', bracket);
        const std::string type = value.text.substr(0, bracket);
        const std::string name =
            unique(value.text.starts_with("struct ") ? type.substr(space + 1) + "_" : "value_");

        std::vector<std::string> fields;
        for (const Value& field : value.fields) {
            const std::string& designator = field.field->designator;
            if (field.kind == Value::Kind::New) {
                results_ +=
                    fmt::format("\t\t{} = {}{};\n", variable(field.number), name, designator);
            } else if (field.kind != Value::Kind::Number || field.text != "0") {
                fields.push_back((designator.empty() ? "" : designator + " = ") + in_field(field));
            }
        }

        const std::string start = fmt::format("{} {}{} = ", type, name, value.text.substr(bracket));
        const bool is_scalar = !value.fields.empty() && value.fields[0].field->designator.empty();
        if (fields.empty()) {
            fields.emplace_back("0");
        }
        *statements_ +=
            is_scalar ? wrapped(start, fields, ";") : wrapped(start + "{", fields, "};");
        return bracket < value.text.size() ? name : "&" + name;
    }

    std::string in_field(const Value& value) {
        if (value.field->is_array) {
            return c_string(value.text);
        }

        std::string text = expression(value);
        if (value.field->is_pointer == value.is_memory()) {
            return text;
        }
        return fmt::format("({})({})", value.is_memory() ? "uintptr_t" : "void *", text);
    }

    std::string expression(const Value& value) {
        if (value.kind == Value::Kind::Number) {
            return value.text;
        }
        if (value.kind == Value::Kind::Use || value.kind == Value::Kind::New) {
            return variable(value.number) +
                   (value.divisor == 1 ? "" : fmt::format(" / {}ul", value.divisor)) +
                   (value.addend == 0 ? "" : fmt::format(" + {}ul", value.addend));
        }
        if (value.kind == Value::Kind::Placed) {
            memory_.write(value, *statements_, results_);
            return fmt::format("{:#x}", value.address);
        }
        if (value.kind == Value::Kind::Image) {
            std::string name = unique("image_");
            globals_ += image_definition(name, value.text);
            return name;
        }
        if (value.kind == Value::Kind::Object) {
            return object(value);
        }
        if (value.kind == Value::Kind::Text) {
            return c_string(value.text);
        }

        std::string name = unique("buffer_");
        globals_ +=
            fmt::format("static char {}[{}]{};\n", name, std::max<uint64_t>(value.number, 1),
                        value.text.empty() ? "" : " = " + c_string(value.text));
        return name;
    }

    /// The calls of other threads that this one waits for, as for a result that it uses. The
    /// fuzzer makes no such races.
    std::set<size_t> awaited_by(const Call& call) const {
        std::set<size_t> awaited;
        for (const Call* earlier = program_.data(); call.follows_all_threads && earlier != &call;
             ++earlier) {
            if (earlier->place != earlier[1].place && earlier->place != BATON_IN_SETUP) {
                awaited.insert(earlier - program_.data());
            }
        }
        for (const Variable used : uses_of(call)) {
            const baton_place place = program_[used.call].place;
            if (!call.text.empty() && place != call.place && place != BATON_IN_SETUP) {
                awaited.insert(used.call);
            }
        }
        return awaited;
    }

    /// The start of a call, up to its own arguments.
    std::pair<std::string, std::vector<std::string>> callee_of(const CallType& type) {
        const std::string name = type.syscall();
        if (is_one_of(name, {"clone", "clone3", "fork", "vfork"})) {
            throw bad_input(
                fmt::format("Baton does not follow {}, as a program has only one process", name),
                "Take it out of the program, or give the program's C reproducer instead.");
        }
        if (name.starts_with("syz_")) {
            if (arity_of_helper(name) != type.arguments.size()) {
                throw bad_input(
                    fmt::format("Baton does not have the pseudo-call {}{}", name,
                                arity_of_helper(name) ? " as this checkout describes it" : ""),
                    "Take it out of the program, or give the program's C reproducer instead.");
            }
            return {name + "(", {}};
        }

        const std::string fallback =
            fmt::format("#ifndef SYS_{0}\n#define SYS_{0} {1}\n#endif\n", name, type.number);
        globals_ +=
            type.number < first_recent_syscall || contains(globals_, fallback) ? "" : fallback;
        return {"syscall(", {"SYS_" + name}};
    }

    /// A mapping keeps its file open, so the program's end has to undo it. Returns its variable.
    std::string keep_mapping(const std::string& size) {
        std::string name = unique("mapping_");
        globals_ += fmt::format("static long {} = -1;\n", name);
        unmappings_ += fmt::format("\tsyscall(SYS_munmap, {}, {});\n", name, size);
        return name;
    }

    void write_call(size_t index) {
        const Call& call = program_[index];
        statements_ = &bodies_.at(call.place);
        *statements_ += call.text.empty() ? "" : quotation(call.text);
        *statements_ += is_trial_ ? "\tBATON_MARK(\"call\");\n" : "";
        for (const size_t maker : awaited_by(call)) {
            *statements_ += fmt::format("\tawait_call(&has_returned_{});\n", maker + 1);
        }
        *statements_ += call.follows_all_threads ? pause_before_end : "";
        *statements_ += call.type->name == exit_call_name ? unmappings_ : "";

        std::string result =
            call.type->returns_one ? variable(Variable{index, 0}.number()) + " = " : "";

        auto [callee, items] = callee_of(*call.type);
        for (const Value& value : arguments_of(program_, index, free_address_)) {
            // syscall() would not widen a negative int.
            const bool is_negative =
                value.kind == Value::Kind::Number && static_cast<int64_t>(value.number) < 0;
            const bool is_compound = value.text.find('|') != std::string::npos;
            items.push_back(!is_negative  ? expression(value)
                            : is_compound ? "(long)(" + value.text + ")"
                                          : "(long)" + value.text);
        }

        if (!call.text.empty() && call.type->syscall() == "mmap" && !uses_of(call).empty()) {
            result.insert(0, keep_mapping(items.at(2)) + " = ");
        }
        if (call.failing_allocation != 0) {
            *statements_ += fmt::format("\tfail_nth(\"{}\");\n", call.failing_allocation);
        }
        if (results_.empty() && !is_trial_) {
            *statements_ += wrapped(result + callee, items, ");");
        } else {
            *statements_ += wrapped((result.empty() ? "if (" : "if ((" + result) + callee, items,
                                    result.empty() ? ") != -1) {" : ")) != -1) {");
            *statements_ += std::exchange(results_, "") + "\t}";
            *statements_ += is_trial_ ? fmt::format(" else errors[{}] = errno;\n", index) : "\n";
        }
        *statements_ += call.failing_allocation != 0 ? "\tfail_nth(\"0\");\n" : "";
        if (std::ranges::any_of(program_,
                                [&](auto& one) { return awaited_by(one).contains(index); })) {
            globals_ += fmt::format("static int has_returned_{};\n", index + 1);
            *statements_ += fmt::format("\tend_call(&has_returned_{});\n", index + 1);
        }
        *statements_ += call.text.empty() ? "" : "\n";
    }

    const Program& program_;
    const Descriptions& all_;
    bool is_trial_;
    MemoryWriter memory_;
    uint64_t free_address_ = free_memory_begin;
    std::string globals_;
    std::array<std::string, BATON_IN_END + 1> bodies_;
    std::map<uint64_t, std::string> variables_;
    std::map<std::string, unsigned> counts_;
    std::string unmappings_;

    /// Of the current call: where it goes, and what is to be fetched from its objects.
    std::string* statements_ = nullptr;
    std::string results_;
};

} // namespace

std::vector<Header> headers_of(const Program& program, const Descriptions& all) {
    std::vector<Header> headers;
    for (const Call& call : completed(program, all)) {
        for (const Header& header : all.subsystems[call.type->subsystem].headers) {
            if (std::ranges::count(headers, header.name, &Header::name) == 0) {
                headers.push_back(header);
            }
        }
    }
    return headers;
}

std::string write_test_case(const Program& program, const Descriptions& all,
                            std::string_view remark) {
    std::string text = fmt::format("// {}\n{}\n", remark, c_prelude);
    for (const Header& header : headers_of(program, all)) {
        text += fmt::format("#include {}\n", header.name);
    }
    return text + "\n" + Writer(completed(program, all), all, false).run();
}

std::string write_trial(const Program& program, const Descriptions& all) {
    return std::string(c_prelude) + Writer(program, all, true).run();
}

} // namespace baton::fuzz
