#pragma once

// Each option that says how to run a test is one row of the table in option_table.cpp. The flags
// and their help, a schedule's keys, the merging of the two, the refusal of what a target cannot
// obey, and the printed replay command are all loops over that table.

#include "config/run_options.h"

#include <any>
#include <set>

namespace baton {

/// How an option's value is parsed and spelled. It is tied to the variable that holds that value.
struct OptionValue {
    /// Its type in TOML. The flag of a Boolean takes no word.
    enum class Type : uint8_t {
        Boolean,
        Number,
        Text,
        List,
    };
    enum class Source : uint8_t {
        FromFlag,
        FromKey,
    };

    Type type = Type::Text;
    /// Stands for the value in the help.
    std::string placeholder;
    /// For the message about a wrong value in a schedule: what is expected, or a List's example.
    std::string expected;
    bool repeats = type == Type::List;
    /// Its words are another program's arguments, which may be empty or start with a dash.
    bool is_verbatim = false;
    /// Returns what is wrong with a word, or nothing. May be null.
    std::function<std::string(const std::string&)> check;
    /// Whether a schedule may have a word that has passed `check`. May be null.
    std::function<bool(const std::string&)> fits_schedule;
    /// The parts of the value that name files of this machine. May be null.
    std::function<std::vector<std::string*>()> paths;

    /// Sets the variable from a checked word, or adds the word to a List.
    std::function<void(const std::string&, Source)> parse;
    /// The value as a schedule spells it: one word, or one for each entry of a List.
    std::function<std::vector<std::string>()> spell;
    /// Points to the variable. `assign` copies that of the same row in another table.
    std::any variable;
    std::function<void(const OptionValue&)> assign;
};

// Each returns what is wrong with the word, or nothing.
std::string check_whole_number(const std::string& word, uint64_t least, uint64_t most);
std::string check_seconds(const std::string& word);
std::string check_not_empty(const std::string& word);

struct Option {
    enum Targets : uint8_t {
        Process = 1 << 0,
        KernelCase = 1 << 1,
        KernelProgram = 1 << 2,
        Kernel = KernelCase | KernelProgram,
        Anywhere = Process | Kernel,
    };

    enum Trait : uint8_t {
        /// It only says how a kernel is to control the test, so --user drops a schedule's value.
        DroppedByUser = 1 << 0,
        /// A suite may mix both kinds of test, so `baton test` gives it only to those in a VM.
        SkipsLocalTests = 1 << 1,
        /// An exported selftest cannot do this, as it runs without Baton.
        NotExported = 1 << 2,
    };

    /// Either may be empty, for an option that only a schedule or only the command line can give.
    std::string_view flag;
    std::string_view key;
    std::string_view help;
    OptionValue value;
    /// The Targets that can obey it. The others refuse any value but the default.
    unsigned targets = Anywhere;
    unsigned traits = 0;

    std::string_view name() const { return flag.empty() ? key : flag; }
};

/// The rows read and write the members of `options`, which has to outlive them.
std::vector<Option> option_table(RunOptions& options);

/// The rows whose values are not the defaults.
std::vector<Option> options_in_use(RunOptions& options);

/// Picks out some settings by their keys in a schedule.
using OptionKeys = std::set<std::string_view>;

OptionKeys keys_where(const std::function<bool(const Option&)>& is_wanted);
OptionKeys keys_with(Option::Trait trait);

/// `settings`, with the values that `other` has for `keys`, be they empty or defaults.
Settings overridden(const Settings& settings, const Settings& other, const OptionKeys& keys);

/// An option that the target cannot obey is bad input.
void refuse_unobeyed(RunOptions options, Option::Targets target);

/// The flags that give these values, for a shell, each with a space before it.
std::string flags_for(RunOptions options);

// Some settings name files. In memory their paths are absolute.

/// A file or folder of this machine's, and the key of the setting that names it.
struct NamedPath {
    std::string_view key;
    fs::path path;
};

std::vector<NamedPath> named_paths(const Settings& settings);

/// With the paths absolute that a schedule file in `folder` has. A path that leads up and is not
/// there is looked for from each folder above, so a schedule can be moved within its project.
Settings anchored(Settings settings, const fs::path& folder);

/// The reverse: as a schedule file in `folder` spells them.
Settings relative_to(const Settings& settings, const fs::path& folder);

} // namespace baton
