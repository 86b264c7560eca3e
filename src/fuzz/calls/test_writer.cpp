#include "fuzz/calls/test_writer.h"

#include "fuzz/calls/encoder.h"
#include "fuzz/calls/layouts.h"
#include "fuzz/calls/values.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>

namespace baton::fuzz {
namespace {

constexpr size_t line_width = 92;

/// By baton_place.
constexpr std::array<const char*, 4> functions = {"test_setup", "test_thread1", "test_thread2",
                                                  "test_end"};

constexpr std::string_view ignored_signals = "\t/* In some orders a call raises one of these. */\n"
                                             "\tsignal(SIGPIPE, SIG_IGN);\n"
                                             "\tsignal(SIGHUP, SIG_IGN);\n"
                                             "\tsignal(SIGIO, SIG_IGN);\n\n";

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

class Writer {
public:
    Writer(const Program& program, const Descriptions& all) : program_(program), all_(all) {}

    std::string run() {
        for (size_t index = 0; index < program_.size(); ++index) {
            write_call(index);
        }

        std::string text = globals_;
        for (size_t place = 0; place < functions.size(); ++place) {
            std::string lines = place == BATON_IN_SETUP ? std::string(ignored_signals) : "";
            lines += bodies_.at(place);
            if (lines.ends_with("\n\n")) {
                lines.pop_back();
            }
            if (!lines.empty() || place != BATON_IN_END) {
                text += fmt::format("\nvoid {}(void)\n{{\n{}}}\n", functions.at(place), lines);
            }
        }
        return text;
    }

private:
    std::string unique(const std::string& stem) {
        return fmt::format("{}{}", stem, ++counts_[stem]);
    }

    std::string variable(uint64_t number) {
        const auto [entry, is_new] = variables_.try_emplace(number);
        if (is_new) {
            const CallType& maker = *program_[number / most_results].type;
            entry->second = unique(all_.resources[maker.results[number % most_results]].name + "_");
            globals_ += fmt::format("static long {} = -1;\n", entry->second);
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
        if (value.kind == Value::Kind::Use) {
            return variable(value.number);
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

    void write_call(size_t index) {
        const CallType& type = *program_[index].type;
        statements_ = &bodies_.at(program_[index].place);
        const std::string result =
            type.returns_one ? variable(Variable{index, 0}.number()) + " = " : "";

        std::vector<std::string> items = {"SYS_" + type.syscall()};
        for (const Value& value : arguments_of(program_, index)) {
            // syscall() would not widen a negative int.
            const bool is_negative =
                value.kind == Value::Kind::Number && static_cast<int64_t>(value.number) < 0;
            const bool is_compound = value.text.find('|') != std::string::npos;
            items.push_back(!is_negative  ? expression(value)
                            : is_compound ? "(long)(" + value.text + ")"
                                          : "(long)" + value.text);
        }

        if (results_.empty()) {
            *statements_ += wrapped(result + "syscall(", items, ");");
        } else {
            *statements_ += wrapped(result.empty() ? "if (syscall(" : "if ((" + result + "syscall(",
                                    items, result.empty() ? ") != -1) {" : ")) != -1) {");
            *statements_ += std::exchange(results_, "") + "\t}\n";
        }
    }

    const Program& program_;
    const Descriptions& all_;
    std::string globals_;
    std::array<std::string, functions.size()> bodies_;
    std::map<uint64_t, std::string> variables_;
    std::map<std::string, unsigned> counts_;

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
    return text + "\n" + Writer(completed(program, all), all).run();
}

} // namespace baton::fuzz
