#include "export/selftest.h"

#include "report/columns.h"
#include "support/embedded.h"
#include "support/text.h"
#include "target/test/source_file.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <set>

namespace baton {
namespace {

constexpr size_t comment_width = 72;

/// Octal, as a hexadecimal escape would run on into the next letter.
std::string literal(const std::optional<std::string>& text) {
    if (!text) {
        return "NULL";
    }

    std::string result = "\"";
    for (const char letter : *text) {
        const auto byte = static_cast<uint8_t>(letter);
        if (letter == '\n') {
            result += "\\n";
        } else if (letter == '"' || letter == '\\' || letter == '?') {
            result += {'\\', letter};
        } else {
            result +=
                byte < ' ' || byte > '~' ? fmt::format("\\{:03o}", byte) : std::string{letter};
        }
    }
    return result + "\"";
}

std::string paragraph(std::string_view words) {
    const std::string plain = one_line(words);
    std::string text;
    size_t length = 0;

    for (const std::string_view word : split(plain, ' ')) {
        if (length > 0) {
            const bool fits = length + 1 + word.size() <= comment_width;
            text += fits ? " " : "\n";
            length = fits ? length + 1 : 0;
        }
        text += word;
        length += word.size();
    }
    return text + "\n";
}

std::string comment(std::string text) {
    for (const char* mark : {"*/", "/*", "??"}) {
        for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) {
            text.insert(at + 1, " ");
        }
    }

    std::string result = "/*\n";
    for (const std::string_view line : lines_of(text)) {
        result += line.empty() ? " *\n" : fmt::format(" * {}\n", line);
    }
    return result + " */\n";
}

class Sources {
public:
    explicit Sources(const Selftest& selftest) {
        folders_.push_back(fs::absolute(selftest.test).parent_path());
        for (const std::string& flag : selftest.compiler_flags) {
            if (flag.starts_with("-I") && flag.size() > 2) {
                folders_.emplace_back(flag.substr(2));
            }
        }
    }

    /// Only a file's own guards can say whether it counts twice, so all but a cycle is copied.
    std::string text_of(const fs::path& path) {
        const fs::path own = fs::canonical(path);
        if (!open_.insert(own).second) {
            return "";
        }

        const std::string contents = read_input_file(path, "test");
        std::string text;
        bool once = false;

        for (const std::string_view line : lines_of(without_byte_order_mark(contents))) {
            if (trim(line) == "#pragma once") {
                once = true;
            } else {
                text += header_for(line, own.parent_path()).value_or(std::string(line) + "\n");
            }
        }

        if (!once) {
            open_.erase(own);
        }
        return text;
    }

private:
    std::optional<std::string> header_for(std::string_view line, const fs::path& beside) {
        const std::string_view included = included_by(line);
        if (included.size() < 2) {
            return std::nullopt;
        }

        const std::string name(included.substr(1));
        std::vector<fs::path> folders = folders_;
        if (included.front() == '"') {
            folders.insert(folders.begin(), beside);
        }
        for (const fs::path& folder : folders) {
            if (std::error_code ignored; fs::is_regular_file(folder / name, ignored)) {
                return text_of(folder / name);
            }
        }

        for (const EmbeddedFile& file : embedded_files()) {
            if (file.name == "include/" + name) {
                return std::string(file.contents);
            }
        }
        return std::nullopt;
    }

    std::vector<fs::path> folders_;
    std::set<fs::path> open_;
};

std::string definitions(const Selftest& selftest) {
    std::string text = "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n";
    for (std::string flag : selftest.compiler_flags) {
        if (!flag.starts_with("-D") || flag.size() == 2) {
            continue;
        }

        const size_t equals = flag.find('=');
        if (equals == std::string::npos) {
            flag += " 1";
        } else {
            flag[equals] = ' ';
        }
        text += flag.starts_with("-D_GNU_SOURCE ") ? "" : "#define " + flag.substr(2) + "\n";
    }
    return text;
}

/// KTAP ends a test's name at a '#'.
std::string name_of(const Selftest& selftest) {
    std::string name = one_line(selftest.test.stem().string());
    std::ranges::replace(name, '#', '_');
    return name;
}

std::string introduction(const Selftest& selftest) {
    std::string build = "Build it with cc -pthread";
    for (const std::string& flag : selftest.compiler_flags) {
        build += flag.starts_with("-D") || flag.starts_with("-I") ? "" : " " + shell_word(flag);
    }

    return paragraph(name_of(selftest) + ": " + selftest.title) + "\n" + selftest.diagram + "\n" +
           paragraph("Baton forced that order. This program can only try for it, by sweeping a "
                     "delay, so a pass does not show that the race is gone. " +
                     selftest.hit_rate) +
           "\n" +
           paragraph(build +
                     ". It tries for 30 seconds, or as long as -t says, and stops at the first "
                     "failure unless -k is given." +
                     (selftest.on_kernel ? " It may crash a kernel that has the bug." : "") +
                     (selftest.needs.empty()
                          ? ""
                          : " First give the machine what Baton did with" + selftest.needs));
}

std::string settings(const Selftest& selftest) {
    std::string threads;
    for (size_t number = 1; number <= selftest.thread_count; ++number) {
        threads += fmt::format("\ttest_thread{},\n", number);
    }

    return fmt::format("#include <stddef.h>\n\n"
                       "static const char *const sweep_name = {};\n"
                       "static void (*const sweep_setup)(void) = {};\n"
                       "static void (*const sweep_end)(void) = {};\n"
                       "static void (*const sweep_threads[])(void) = {{\n{}}};\n"
                       "static const size_t sweep_preempted = {};\n\n"
                       "/* What is a failure, besides a signal or an exit status. */\n"
                       "static const char *sweep_pattern = {};\n"
                       "static const char *sweep_outcome = {};\n"
                       "static const int sweep_watches_kernel = {:d};\n"
                       "static const int sweep_hang_seconds = {:.0f};\n",
                       literal(name_of(selftest)), selftest.has_setup ? "test_setup" : "NULL",
                       selftest.has_end ? "test_end" : "NULL", threads, selftest.preempted,
                       literal(selftest.pattern), literal(selftest.outcome), selftest.on_kernel,
                       std::ceil(selftest.hang_seconds));
}

} // namespace

std::string format_selftest(const Selftest& selftest) {
    std::string source = Sources(selftest).text_of(selftest.test);

    // The kernel's tools look for the licence on the first line.
    std::string licence;
    if (const std::string first = source.substr(0, source.find('\n') + 1);
        first.starts_with("// SPDX-") || (first.starts_with("/* SPDX-") && contains(first, "*/"))) {
        licence = first;
        source.erase(0, first.size());
    }

    return fmt::format("{}{}{}\n{}\n{}\n{}", licence, comment(introduction(selftest)),
                       definitions(selftest), source, settings(selftest),
                       embedded_file("selftest/sweep.c"));
}

void HitRate::add(std::string_view output) {
    for (const std::string_view line : lines_of(output)) {
        attempts += line == "# trying" ? 1 : 0;
        hits += line.starts_with("# attempt ") ? 1 : 0;
    }
}

} // namespace baton
