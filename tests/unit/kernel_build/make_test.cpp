#include "target/kernel/build/estimate.h"
#include "target/kernel/build/make.h"
#include "target/kernel/build/objects.h"

#include <gmock/gmock.h>

namespace baton {
namespace {

using testing::EndsWith;

TEST(BuildLog, TheFirstErrorIsFoundAmongWarnings) {
    const std::string error = "../fs/file.c:9:2: error: use of undeclared identifier 'x'\n"
                              "    9 |         x = 1;\n"
                              "      |         ^\n";

    EXPECT_EQ(first_error("a.o: warning: objtool: f+0x1: call to g() with UACCESS enabled\n"
                          "../a.c:1:1: warning: stack frame size (1056) exceeds limit (1024)\n"
                          "    1 | error: return;\n" +
                          error + "  CC      fs/open.o\nmake[3]: *** [fs/file.o] Error 1\n"),
              error);
}

TEST(BuildLog, AnUnknownFailureShowsWhatLedUpToIt) {
    const std::string start = "/bin/sh: 1: lz4: not found\nmake[1]: *** [x] Error 127\n";

    EXPECT_EQ(first_error(start + "make: *** [all] Error 2\n"), start);
    EXPECT_FALSE(machine_is_at_fault(start));
    EXPECT_TRUE(machine_is_at_fault("error: IO failure: No space left on device\n"));
}

TEST(BuildLog, TheRuntimeIsBlamedOnlyForItsOwnErrors) {
    EXPECT_TRUE(runtime_is_at_fault("../kernel/baton/linux/hooks/locks.c:9:1: error: static\n"));
    EXPECT_TRUE(runtime_is_at_fault("ld.lld: error: undefined symbol: mod_timer\n"
                                    ">>> referenced by kernel/baton/linux/deferred/timers.o\n"));

    EXPECT_FALSE(runtime_is_at_fault("../include/linux/fs.h:9:1: error: expected ';'\n"
                                     "../kernel/baton/linux/runtime.h:3:1: note: to match this\n"));
    EXPECT_FALSE(runtime_is_at_fault("../kernel/baton/a.c:7:2: error: Set CONFIG_PREEMPT=y\n"));
}

TEST(Objects, ThoseCutShortAreDiscarded) {
    const TemporaryDirectory folder;
    for (const char* name :
         {"fs/whole.o", "fs/cut.o", "fs/.cut.o.d", "tools/a.o", "tools/.a.o.d"}) {
        write_file(folder.path() / name, "");
    }
    discard_partial_objects(folder.path());

    EXPECT_FALSE(fs::exists(folder.path() / "fs/cut.o"));
    EXPECT_TRUE(fs::exists(folder.path() / "fs/whole.o"));
    EXPECT_TRUE(fs::exists(folder.path() / "tools/a.o"));
}

TEST(Estimate, GuessesFromTheOptionsThatAreBuiltIn) {
    ConfigValues config = {{"CONFIG_LOOP", "m"}, {"CONFIG_HZ", "100"}};
    for (int option = 0; option < 10; ++option) {
        config["CONFIG_" + std::to_string(option)] = "y";
    }

    EXPECT_EQ(guess_file_count(config), 16U);
}

TEST(Estimate, ExpectsOnlyTheFilesThatHaveNoObject) {
    const TemporaryDirectory folder;
    for (const char* name : {"fs/open.o", "fs/.open.o.cmd", "fs/ext4/inode.o"}) {
        write_file(folder.path() / name, "");
    }
    const size_t existing = count_objects(folder.path());

    EXPECT_THAT(BuildEstimate(10, existing, 2).status(0), EndsWith("(0 of 8 files)"));
    EXPECT_THAT(BuildEstimate(1, existing, 2).status(0), EndsWith("(0 of 0 files)"));
}

TEST(Estimate, FollowsThePaceOfTheBuild) {
    BuildEstimate estimate(1000, 0, 2);
    estimate.observe("  CC      /cache/tree/baton-build/tools/objtool/check.o", 0);
    for (int file = 0; file < 500; ++file) {
        estimate.observe("  CC      fs/file.o", file);
    }
    EXPECT_EQ(estimate.status(500), "48%, about 9 min left (500 of 1,000 files)");

    estimate.observe("  LD      vmlinux.o", 500);
    EXPECT_THAT(estimate.status(510), EndsWith("about 30 s left (linking)"));
}

TEST(Estimate, NoticesThatEverythingIsBeingCompiled) {
    BuildEstimate estimate(1000, 999, 2);
    for (int file = 0; file < 100; ++file) {
        estimate.observe("  CC      fs/file.o", file);
    }

    EXPECT_THAT(estimate.status(100), EndsWith("(100 of 1,000 files)"));
}

} // namespace
} // namespace baton
