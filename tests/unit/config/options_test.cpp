#include "config/settings_file.h"
#include "support/text.h"

#include <gmock/gmock.h>

namespace baton {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// The keys of format 1, in the order in which Baton has always written them.
constexpr std::string_view released_keys = R"(target = "kernel"
executor = "sched-ext"
points = "all"
arguments = ["-n", ""]
environment = ["A=1"]
start-at = "thread"
laps = 2
max-syscalls = 9
fail-on-output = ""
fail-on-race = true
timeouts = "eager"
spurious-wakeups = true
interrupt-sleeps = true
input = "01ff"
fail-allocations = ["f"]
modules = ["./driver a=1", "loop"]
copy = ["data:input"]
disks = ["64M", "./a.img"]
devices = ["edu"]
append = "threadirqs"
setup = "a.sh"
)";

Settings settings_in(std::string_view text) {
    return read_settings(ValueReader("a.toml"), toml::parse(text));
}

TEST(Options, KeysAreWrittenAsTheyWereRead) {
    EXPECT_EQ(settings_lines(settings_in(released_keys)), released_keys);
    EXPECT_EQ(settings_lines(settings_in("timeouts = 'idle'\nfail-on-race = false")),
              "timeouts = \"idle\"\n");
}

TEST(Options, OverridingAKeyChangesThatKeyAlone) {
    const Settings all = settings_in(released_keys);
    for (const std::string_view line : lines_of(released_keys)) {
        const OptionKeys key = {split(line, ' ').front()};
        std::string others(released_keys);
        others.erase(others.find(line), line.size() + 1);

        EXPECT_EQ(overridden({}, all, key), settings_in(line)) << line;
        EXPECT_EQ(overridden(all, {}, key), settings_in(others)) << line;
    }
}

TEST(Options, RacesAndFailOnRaceAreOneSetting) {
    const Settings failing = settings_in("races = 'fail'");
    const Settings ignoring = settings_in("races = 'ignore'");

    EXPECT_EQ(settings_lines(failing), "fail-on-race = true\n");
    EXPECT_EQ(settings_lines(ignoring), "races = \"ignore\"\n");
    EXPECT_EQ(overridden(failing, ignoring, {"races"}), ignoring);
    EXPECT_EQ(overridden(ignoring, failing, {"fail-on-race"}), failing);
}

TEST(Options, AWrongValueIsToldWhatIsExpected) {
    for (const auto& [line, expected] : std::vector<std::pair<std::string, std::string>>{
             {"laps = 0", "a whole number from 1"},
             {"laps = 1.0", "a whole number from 1"},
             {"laps = 4294967296", "a whole number from 1"},
             {"timeouts = 'soon'", R"("idle" or "eager")"},
             {"fail-on-race = 1", "true or false"},
             {"input = 'xy'", "up to 16,384 bytes in hex"},
             {"devices = 'edu'", R"(a list, such as ["edu"])"}}) {
        const std::string text = "\n" + line;
        EXPECT_THAT([&] { settings_in(text); },
                    ThrowsMessage<Error>(HasSubstr("a.toml:2: expected " + expected)));
    }
}

TEST(Options, EachTargetRefusesWhatItCannotObey) {
    const auto refused_by = [](Option::Targets target) {
        std::string keys;
        for (const std::string_view line : lines_of(released_keys)) {
            try {
                refuse_unobeyed({settings_in(line)}, target);
            } catch (const Error&) {
                keys += line.substr(0, line.find('='));
            }
        }
        return keys;
    };

    EXPECT_EQ(refused_by(Option::Process), "points environment start-at laps max-syscalls "
                                           "interrupt-sleeps fail-allocations modules copy "
                                           "disks devices append setup ");
    EXPECT_EQ(refused_by(Option::KernelCase),
              "arguments environment start-at laps max-syscalls spurious-wakeups copy ");
    EXPECT_EQ(refused_by(Option::KernelProgram), "spurious-wakeups interrupt-sleeps input ");
}

TEST(Options, OnlyWhatDiffersFromTheDefaultsBecomesAFlag) {
    EXPECT_EQ(flags_for({}), "");
    EXPECT_EQ(flags_for({.settings = {.vm_config = {.modules = {{"loop", "a=1"}}}},
                         .kernel = "races",
                         .emulates = true,
                         .compiler_flags = {"-O2", "-g"},
                         .isolation = Isolation::Fork,
                         .run_time_out = 0.5}),
              " --kernel races --no-kvm --cflag=-O2 --cflag=-g --isolation fork --run-timeout 0.5"
              " --module 'loop a=1'");
}

TEST(Options, BareWordsAreNoPaths) {
    std::vector<std::string> paths;
    for (const NamedPath& named : named_paths(settings_in(released_keys))) {
        paths.push_back(named.path);
    }
    EXPECT_THAT(paths, testing::ElementsAre("./driver", "data", "./a.img", "a.sh"));
}

TEST(Options, TheManualHasEveryFlagAndKey) {
    const std::string manual = read_file(BATON_TESTS_DIR "/../docs/commands.md");
    RunOptions options;
    for (const Option& option : option_table(options)) {
        EXPECT_TRUE(contains(manual, "`" + std::string(option.flag))) << option.flag;
        EXPECT_TRUE(option.key.empty() || contains(manual, "`" + std::string(option.key) + "`"))
            << option.key;
    }
}

} // namespace
} // namespace baton
