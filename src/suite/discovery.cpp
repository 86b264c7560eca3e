#include "suite/discovery.h"

#include "config/allowed_folders.h"
#include "report/results.h"
#include "schedule/schedule_file.h"
#include "suite/ctest.h"
#include "suite/frameworks.h"
#include "suite/toml_text.h"
#include "support/text.h"
#include "symbols/tokens.h"
#include "target/test/source_file.h"

#include <algorithm>
#include <cctype>
#include <fmt/format.h>
#include <set>
#include <unistd.h>

namespace baton {
namespace {

bool has_known_extension(const fs::path& file) {
    return is_source(file) || is_syz_program(file) || file.extension() == ".so";
}

/// What a source file and the program that is built from it have in common.
std::string prefix_of(const fs::path& test) {
    return has_known_extension(test) ? test.stem() : test.filename();
}

/// `queue.toml` and `queue.full.toml` are named after `queue.c`.
bool is_named_after(const fs::path& schedule, const fs::path& test) {
    return schedule.filename().native().starts_with(prefix_of(test) + ".");
}

/// `queue.c` and the program `queue` are one test, but `queue.c` and `queue.cpp` are two.
bool is_same_test(const fs::path& one, const fs::path& other) {
    return is_source(one) && is_source(other) ? one.filename() == other.filename()
                                              : prefix_of(one) == prefix_of(other);
}

bool can_be_test(const fs::path& file) {
    return fs::is_regular_file(file) && file.extension() != ".toml" &&
           (has_known_extension(file) || access(file.c_str(), X_OK) == 0);
}

bool defines_entry_point(const std::string& source) {
    const SourceText text(source);
    for (std::ptrdiff_t index = 0; index < text.size(); ++index) {
        const std::string_view name = text[index].text;
        const std::string_view type = text[index - 1].text;
        if (text[index + 1].text == "(" && (name == "main" || name == "test_thread1") &&
            (type == "auto" || type == (name == "main" ? "int" : "void"))) {
            return true;
        }
    }
    return false;
}

/// Variants of one test often differ only in the macros that they set before they include it.
bool has_entry_point(const fs::path& source) {
    const std::string text = read_input_file(source, "test");
    const auto includes_one = [&](std::string_view line) {
        const std::string_view name = included_by(line);
        return name.starts_with('"') &&
               defines_entry_point(
                   try_read_file(source.parent_path() / name.substr(1)).value_or(""));
    };
    return defines_entry_point(text) || std::ranges::any_of(lines_of(text), includes_one);
}

std::vector<fs::path> contents_of(const fs::path& folder) {
    std::error_code problem;
    const fs::directory_iterator listing(folder.empty() ? "." : folder, problem);
    if (problem) {
        throw bad_input(
            fmt::format("cannot read the folder {}: {}", folder.string(), problem.message()),
            "Check its name and its permissions.");
    }

    std::vector<fs::path> paths;
    for (const fs::directory_entry& entry : listing) {
        if (!entry.path().filename().native().starts_with('.')) {
            paths.push_back((folder / entry.path().filename()).lexically_normal());
        }
    }
    std::ranges::sort(paths);
    return paths;
}

/// Other tools have TOML files too. One that may be a damaged schedule is not passed over.
bool is_meant_as_schedule(const fs::path& file, const std::vector<fs::path>& neighbours) {
    const std::optional<std::string> text = try_read_file(file);
    if (!text || contains(*text, std::string_view("\0", 1))) {
        return true;
    }

    const std::vector<Section> sections = sections_of(*text);
    const Assignment* format = sections.front().find("format");
    const auto is_order = [](const Section& section) {
        return section.name == "switch" || section.name == "constraint";
    };
    const auto is_its_source = [&](const fs::path& other) {
        return is_source(other) && is_named_after(file, other);
    };
    return (format != nullptr &&
            std::isdigit(static_cast<unsigned char>((*text)[format->value]))) ||
           std::ranges::any_of(sections, is_order) ||
           std::ranges::any_of(neighbours, is_its_source);
}

Entry read_entry(const fs::path& file) {
    try {
        return {.schedule_path = file, .schedule = read_schedule(file)};
    } catch (const Error& error) {
        return {.schedule_path = file, .error = error};
    }
}

std::vector<Entry> schedules_among(const std::vector<fs::path>& files) {
    std::vector<Entry> entries;
    for (const fs::path& file : files) {
        if (file.extension() == ".toml" && !fs::is_directory(file) &&
            is_meant_as_schedule(file, files)) {
            entries.push_back(read_entry(file));
        }
    }
    return entries;
}

bool is_for(const Entry& entry, const fs::path& test) {
    if (!entry.schedule || entry.schedule->test.empty()) {
        return is_named_after(entry.schedule_path, test);
    }
    return prefix_of(entry.schedule->test) == prefix_of(test);
}

/// The very file that the schedule names is best, then source, which cannot be out of date.
fs::path test_for(const Entry& entry, const std::vector<fs::path>& files) {
    const auto rank = [&](const fs::path& file) {
        const bool is_named = entry.schedule && file.filename() == entry.schedule->test;
        return std::tuple(is_named, prefix_of(file).size(), is_source(file));
    };

    fs::path best;
    for (const fs::path& file : files) {
        if (is_for(entry, file) && can_be_test(file) && (best.empty() || rank(file) > rank(best))) {
            best = file;
        }
    }
    return best;
}

Error lacks_test(const Entry& entry) {
    const std::string text = read_file(entry.schedule_path);
    const std::vector<Section> sections = sections_of(text);
    const Assignment* key = sections.front().find("test");
    const std::string_view before = std::string_view(text).substr(0, key ? key->begin : 0);
    const std::string cause = key == nullptr
                                  ? "it has no key \"test\", and is named after no test"
                                  : fmt::format("it is for {}, which is not beside it",
                                                entry.schedule ? entry.schedule->test : "");

    return bad_input(fmt::format("{}:{}: {}", entry.schedule_path.string(),
                                 std::ranges::count(before, '\n') + 1, cause),
                     "Set \"test\" to the test's file name. For a program that is built "
                     "elsewhere, run `baton test PROGRAM --schedules FOLDER`.");
}

/// A link beside a schedule could make any file of this machine its test, which a compiler's
/// message would then quote.
Entry with_checked_test(Entry entry) {
    if (entry.error || !fs::is_symlink(entry.test)) {
        return entry;
    }

    if (const AllowedFolders allowed(entry.test.parent_path()); !allowed.contains(entry.test)) {
        entry.error =
            bad_input(fmt::format("{}: its test {} {}", entry.schedule_path.string(),
                                  entry.test.string(), allowed.describe_escape(entry.test)),
                      "If you trust the schedule with that file, name the test on the "
                      "command line.");
    }
    return entry;
}

class Discovery {
public:
    explicit Discovery(const DiscoveryOptions& options) : options_(options) {}

    void add_path(const fs::path& path) {
        const size_t before = found_;
        if (!fs::exists(path)) {
            throw bad_input(path.string() + " does not exist",
                            "Give a test, a schedule, or a folder that holds them.");
        }

        // A source folder stays one, even if the project is built in it.
        if (is_ctest_folder(path) && !fs::exists(path / "CMakeLists.txt")) {
            for (const Entry& test : list_ctest_tests(path)) {
                add_test(test);
            }
        } else if (fs::is_directory(path)) {
            add_folder(path, path);
            if (const fs::path findings = path / "findings";
                found_ == before && options_.is_campaign(path) && fs::is_directory(findings)) {
                add_folder(findings, findings);
            }
        } else if (path.extension() == ".toml") {
            add_with_test(read_entry(path), contents_of(path.parent_path()));
        } else {
            add_test({.test = path, .arguments = options_.arguments});
        }

        if (found_ == before && !options_.filter.empty()) {
            throw bad_input(fmt::format("no test in {} matches {}", path.string(), options_.filter),
                            "Leave out --filter, and add --list to see their names.");
        }
        if (found_ == before) {
            throw bad_input("there is no test in " + path.string(),
                            "A folder is searched for schedules, and for C and C++ files that "
                            "define main or test_thread1.");
        }
    }

    std::vector<Entry> take_entries() { return std::move(entries_); }

private:
    void add(Entry entry) {
        ++found_;
        const auto identity = [](const fs::path& path) {
            return path.empty() ? path : fs::weakly_canonical(path);
        };
        if (seen_
                .emplace(identity(entry.test), identity(entry.schedule_path),
                         entry.schedule_path.empty() ? entry.name : "")
                .second) {
            const auto last =
                std::ranges::find(entries_.rbegin(), entries_.rend(), entry.test, &Entry::test);
            entries_.insert(last == entries_.rend() ? entries_.end() : last.base(),
                            std::move(entry));
        }
    }

    static bool has_arguments(const Entry& entry,
                              const std::optional<std::vector<std::string>>& wanted) {
        return !wanted || !entry.schedule || entry.schedule->settings.arguments == wanted;
    }

    void add_with_test(Entry entry, const std::vector<fs::path>& files) {
        entry.test = test_for(entry, files);
        if (entry.test.empty() && !entry.error) {
            entry.error = lacks_test(entry);
        }
        add(with_checked_test(std::move(entry)));
    }

    /// The tests of a program's framework. If it is given the arguments of one, that is the only.
    std::vector<Entry> parts_of(const Entry& whole) const {
        std::vector<Entry> parts;
        if (!options_.may_list || (whole.arguments && !whole.name.empty())) {
            return parts;
        }

        for (FrameworkTest& test : list_tests(whole.test, whole.surroundings)) {
            if (!whole.arguments || whole.arguments == std::vector{test.argument}) {
                Entry& part = parts.emplace_back(whole);
                part.name = std::move(test.name);
                part.arguments = {{std::move(test.argument)}};
                part.skip_reason = test.is_disabled ? "It is disabled." : "";
            }
        }
        return parts;
    }

    /// The schedules of a test, and any that may be.
    std::vector<Entry> schedules_of(const Entry& whole) {
        const fs::path& test = whole.test;
        const std::vector<fs::path> files =
            contents_of(options_.schedules.empty() ? test.parent_path() : options_.schedules);

        std::vector<Entry> found;
        for (Entry& entry : schedules_among(files)) {
            const fs::path owner = test_for(entry, files);
            const bool is_ours =
                is_for(entry, test) && (owner.empty() || is_same_test(owner, test));
            if (is_ours && has_arguments(entry, whole.arguments)) {
                entry.test = test;
                entry.surroundings = whole.surroundings;
                found.push_back(std::move(entry));
            } else if (!is_ours && owner.empty() && may_be_for(entry, test)) {
                add_with_test(std::move(entry), files);
            }
        }
        return found;
    }

    void add_if_wanted(Entry entry) {
        if (entry.name.empty() || passes_filter(entry.name, options_.filter)) {
            add(std::move(entry));
        }
    }

    void add_test(const Entry& whole) {
        if (whole.error || !whole.skip_reason.empty()) {
            add_if_wanted(whole);
            return;
        }

        const size_t before = found_;
        std::vector<Entry> schedules = schedules_of(whole);
        std::vector<Entry> parts = parts_of(whole);
        if (parts.empty() && (!whole.name.empty() || (schedules.empty() && found_ == before))) {
            parts.push_back(whole);
        }

        // A schedule stands in for its test. One whose test is gone is still run, and fails.
        for (Entry& entry : schedules) {
            const auto part = std::ranges::find_if(parts, [&](const Entry& one) {
                return entry.schedule && has_arguments(entry, one.arguments);
            });
            entry.name = part == parts.end() ? "" : part->name;
            entry.skip_reason = part == parts.end() ? "" : part->skip_reason;
            add_if_wanted(entry);
        }
        for (const Entry& part : parts) {
            if (std::ranges::count(schedules, part.name, &Entry::name) == 0) {
                add_if_wanted(part);
            }
        }
    }

    /// A schedule that is damaged, or whose test was renamed, must not drop out without a word.
    static bool may_be_for(const Entry& entry, const fs::path& test) {
        return entry.error || is_named_after(entry.schedule_path, test);
    }

    /// `top` is the folder that the user named.
    void add_folder(const fs::path& folder, const fs::path& top) {
        const std::vector<fs::path> files = contents_of(folder);
        std::vector<Entry> schedules =
            schedules_among(options_.schedules.empty() ? files : contents_of(options_.schedules));
        std::erase_if(schedules, [&](const Entry& entry) {
            return !has_arguments(entry, options_.arguments);
        });
        for (Entry& entry : schedules) {
            entry.test = test_for(entry, files);
        }

        for (const fs::path& file : files) {
            const size_t before = found_;
            for (const Entry& entry : schedules) {
                if (entry.test == file) {
                    add(with_checked_test(entry));
                }
            }
            if (found_ == before && is_source(file) && fs::is_regular_file(file) &&
                has_entry_point(file)) {
                add({.test = file});
            }
        }

        for (Entry& entry : schedules) {
            if (entry.test.empty() && (options_.schedules.empty() || entry.error) &&
                !is_saved_result(entry.schedule_path)) {
                add_with_test(std::move(entry), files);
            }
        }
        for (const fs::path& file : files) {
            if (is_worth_searching(file) && !is_finding_below(top, file)) {
                add_folder(file, top);
            }
        }
    }

    /// A campaign's findings are tests only for someone who names their folder.
    bool is_finding_below(const fs::path& top, const fs::path& path) const {
        const fs::path group = path.parent_path();
        return (group.filename() == "findings" || group.filename() == "unconfirmed") &&
               fs::exists(path / "report.txt") && options_.is_campaign(group.parent_path()) &&
               !fs::equivalent(group, top);
    }

    /// Not Baton's own results, nor a build folder, which has CMake's probes in it.
    bool is_worth_searching(const fs::path& path) const {
        return fs::is_directory(path) && !fs::is_symlink(path) && path.filename() != "baton-out" &&
               !fs::exists(path / "CMakeCache.txt") && path.filename() != "CMakeFiles" &&
               (options_.schedules.empty() || !fs::equivalent(path, options_.schedules));
    }

    const DiscoveryOptions& options_;
    std::vector<Entry> entries_;
    std::set<std::tuple<fs::path, fs::path, std::string>> seen_;
    /// Counts an entry each time that it is found.
    size_t found_ = 0;
};

} // namespace

std::string name_of(const Entry& entry) {
    std::vector<std::string> parts = {entry.test, entry.name,
                                      entry.test.empty() ? entry.schedule_path
                                                         : entry.schedule_path.filename()};
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, ": "));
}

std::vector<Entry> discover(const std::vector<fs::path>& paths, const DiscoveryOptions& options) {
    Discovery discovery(options);
    for (const fs::path& path : paths) {
        discovery.add_path(path);
    }
    return discovery.take_entries();
}

} // namespace baton
