#include "schedule/schedule_file.h"
#include "support/error.h"
#include "support/text.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

TEST(Settings, ParametersStartAtTheFirstWordWithAValue) {
    EXPECT_EQ(parse_module("./my driver"), (Module{"./my driver", ""}));
    EXPECT_EQ(parse_module("./my driver a=1  b"), (Module{"./my driver", "a=1  b"}));
    EXPECT_EQ(parse_module("./a=b"), (Module{"./a=b", ""}));
}

class SavedVmConfig : public testing::Test {
protected:
    void SetUp() override {
        write_file(root / "tests/driver/driver.c", "");
        write_file(root / "tests/setup.sh", "");
        schedule.settings.vm_config = {.modules = {{root / "tests/driver", "a=1"}, {"loop", ""}},
                                       .setup = root / "tests/setup.sh",
                                       .boot_arguments = "a=\"b c\"",
                                       .devices = {"e1000,romfile="},
                                       .disks = {"64M"}};
    }

    TemporaryDirectory folder;
    fs::path root = fs::canonical(folder.path());
    Schedule schedule;
};

TEST_F(SavedVmConfig, HasPathsRelativeToItsFile) {
    const std::string text = format_schedule(schedule, root / "tests");
    write_file(root / "tests/a.toml", text);

    EXPECT_TRUE(contains(text, R"(modules = ["./driver a=1", "loop"])")) << text;
    EXPECT_EQ(read_schedule(root / "tests/a.toml"), schedule);
}

TEST_F(SavedVmConfig, MayHaveSeparatorsInItsPaths) {
    const fs::path module = root / "tests/my build=2/driver";
    const fs::path log = root / "tests/12:30";
    write_file(module / "driver.c", "");
    write_file(log, "");
    schedule.settings.vm_config = {.modules = {{module, "a=1 b=/tmp"}},
                                   .copies = {{log, ""}, {log, "/at:noon"}, {module, "a:b"}}};

    write_file(root / "tests/a.toml", format_schedule(schedule, root / "tests"));
    EXPECT_EQ(read_schedule(root / "tests/a.toml"), schedule);
}

TEST_F(SavedVmConfig, IsFoundAfterItsFileHasMoved) {
    write_file(root / "tests/deep/down/a.toml", format_schedule(schedule, root / "baton-out"));
    EXPECT_EQ(read_schedule(root / "tests/deep/down/a.toml"), schedule);
}

TEST_F(SavedVmConfig, IsRewrittenOnlyForACopyElsewhere) {
    const std::string text = "# A note.\n" + format_schedule(schedule, root / "tests");
    write_file(root / "tests/a.toml", text);

    EXPECT_EQ(copy_of_schedule(root / "tests/a.toml", root / "tests"), text);
    EXPECT_EQ(copy_of_schedule(root / "tests/a.toml", root), format_schedule(schedule, root));
}

TEST(Settings, TheSampleWithDeferredWorkOpensWhole) {
    const Schedule schedule = read_schedule(BATON_TESTS_DIR "/formats/schedule-1-deferred.toml");
    const VmConfig vm_config = {.modules = {{"loop", "max_loop=2"}},
                                .boot_arguments = "threadirqs",
                                .devices = {"e1000"},
                                .disks = {"64M"}};

    EXPECT_EQ(schedule.settings.vm_config, vm_config);
    EXPECT_EQ(schedule.settings.failing_allocations, std::vector<std::string>{"sender_open"});
    ASSERT_EQ(schedule.switches.size(), 2);
    EXPECT_EQ(schedule.switches[0].before.access, RecordKind::Cancel);

    const std::string text = format_schedule(schedule);
    EXPECT_TRUE(contains(text, R"("rcu 4" = "work 3: sender_transmit: queue")")) << text;
    EXPECT_TRUE(contains(text, R"(to = "work 3")")) << text;
    EXPECT_EQ(parse_schedule(text, "a.toml"), schedule);
}

TEST(Settings, TheSampleOfAProgramOnAKernelOpensWhole) {
    const Schedule schedule = read_schedule(BATON_TESTS_DIR "/formats/schedule-1-guest.toml");
    const Copy copy = {fs::weakly_canonical(BATON_TESTS_DIR "/formats/schedule-1.toml"), "input"};
    const Settings settings = {.arguments = {"-n", "2"},
                               .vm_config = {.copies = {copy}},
                               .executor = Executor::SchedExt,
                               .grain = Grain::SyscallsAndLocks,
                               .on_kernel = true,
                               .environment = {"DEBUG=1"},
                               .bounds = {.laps = 1, .syscalls = 100}};

    EXPECT_EQ(schedule.settings, settings);
    EXPECT_EQ(schedule.label(schedule.switches.at(0).to), "task 2");
    EXPECT_EQ(schedule.switches.at(0).before.access, RecordKind::Call);
    EXPECT_EQ(parse_schedule(format_schedule(schedule), "a.toml"), schedule);
}

TEST(Settings, WrongValuesAreBadInput) {
    for (const char* line :
         {"modules = \"loop\"", "disks = [64]", "devices = [\" \"]", "laps = 0",
          "max-syscalls = \"9\"", "executor = \"bpf\"", "target = \"vm\"", "points = 1"}) {
        EXPECT_THROW(parse_schedule(std::string("format = 1\n") + line, "a.toml"), Error) << line;
    }
}

} // namespace
} // namespace baton
