#include "fake_kernel.h"

#include "target/kernel/build/tool_versions.h"

namespace baton {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using KernelBuild = FakeKernel;

TEST_F(KernelBuild, InstrumentsACopyAndLeavesTheSourceAlone) {
    EXPECT_EQ(build().compiled_files, 4U);

    EXPECT_EQ(open().release, "6.12.0");
    EXPECT_EQ(read_file(tree() / "kernel/Makefile"), "# Stock.\nobj-y += baton/\n");
    EXPECT_EQ(read_file(tree() / "kernel/baton/Kbuild"), "obj-y += linux/hooks.o\n");
    EXPECT_EQ(read_file(source / "kernel/Makefile"), "# Stock.");
    EXPECT_EQ(fs::hard_link_count(source / "fs/file.c"), 1U);
    EXPECT_FALSE(fs::exists(source / "baton-build"));
}

TEST_F(KernelBuild, ARuntimeThatDoesNotFitIsFoundFirstAndIsNotTheUsersFault) {
    runtime.front().contents = "#error\n";

    expect_error(ExitStatus::Broken, "This is a limit of Baton's", [&] { build(); });
    EXPECT_FALSE(fs::exists(tree() / "baton-build/fs/file.o"));
}

TEST_F(KernelBuild, AFileThatGetsFlagsMustNotHaveMoved) {
    fs::rename(source / "mm/slub.c", source / "mm/slab.c");

    expect_error(ExitStatus::Broken, "which has no mm/slub.c", [&] { build(); });
}

TEST_F(KernelBuild, ToolsAreComparedWithWhatTheTreeAsksFor) {
    const fs::path requirements = source / "Documentation/process/changes.rst";
    write_script(folder.path() / "bin/pahole", "echo v1.9");
    write_script(folder.path() / "bin/bison", "echo 'bison (GNU Bison) 3.10.1'");

    write_file(requirements, "Clang/LLVM (optional)  100.0.1  clang --version\n");
    expect_error(ExitStatus::Broken, "asks for clang 100.0.1 (this is 99.0.1)", [&] { build(); });

    write_file(requirements, "Clang/LLVM (optional)  99.0.1   clang --version\n"
                             "bison                  3.9.x    bison --version\n"
                             "pahole                 1.26     pahole --version\n");
    EXPECT_TRUE(build().built);
    EXPECT_EQ(
        describe_old_tools(find_old_tools(read_file(requirements), find_toolchain("clang-99"))),
        "pahole 1.26 (this is 1.9)");
}

TEST_F(KernelBuild, DoesNothingWhenOnlyTimesChanged) {
    build();
    const Kernel in_use = open();
    write_file(in_use.derived / "snapshot", "");
    write_file(source / "fs/file.c", "file\n");

    EXPECT_FALSE(build().built);
    EXPECT_TRUE(fs::exists(in_use.derived / "snapshot"));
}

TEST_F(KernelBuild, CompilesAChangedFileHoweverOldItLooks) {
    build();
    const std::string first_id = open().id;
    write_file(open().derived / "snapshot", "");

    write_file(source / "fs/file.c", "FILE\n");
    fs::last_write_time(source / "fs/file.c",
                        fs::last_write_time(source / "Makefile") - std::chrono::hours(1));

    EXPECT_EQ(build().compiled_files, 1U);
    EXPECT_THAT(vmlinux(), StartsWith("FILE\n"));
    EXPECT_NE(open().id, first_id);
    EXPECT_TRUE(fs::is_empty(open().derived));
}

TEST_F(KernelBuild, DroppingAPatchUndoesAllThatItDid) {
    build();
    const std::string first_id = open().id;

    request.patches = {file_patch("fixed"),
                       user_file("more.patch",
                                 "--- /dev/null\n+++ b/fs/new.c\n@@ -0,0 +1 @@\n+new\n"
                                 "--- a/fs/open.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-open\n")};
    EXPECT_EQ(build().compiled_files, 2U);
    EXPECT_THAT(vmlinux(), StartsWith("fixed\nnew\nhooks\n"));

    request.patches.clear();
    EXPECT_EQ(build().compiled_files, 2U);
    EXPECT_EQ(open().id, first_id);
}

TEST_F(KernelBuild, AppliesPatchesInOrderWithRenamesAndCrlf) {
    request.patches = {
        file_patch("fixed"),
        user_file("crlf.patch",
                  "--- a/fs/file.c\r\n+++ b/fs/file.c\r\n@@ -1 +1 @@\r\n-fixed\r\n+better\r\n"),
        user_file("rename.patch", "diff --git a/fs/open.c b/fs/a.c\nsimilarity index 100%\n"
                                  "rename from fs/open.c\nrename to fs/a.c\n")};
    build();

    EXPECT_THAT(vmlinux(), StartsWith("open\nbetter\nhooks\n"));
}

TEST_F(KernelBuild, ABadPatchLeavesTheKernelAsItWas) {
    build();
    const std::string first_id = open().id;

    request.patches = {file_patch("one"), file_patch("two")};
    expect_error(ExitStatus::BadInput, "two.patch does not apply", [&] { build(); });
    request.patches = {file_patch("one"), file_patch("one")};
    expect_error(ExitStatus::BadInput, "has this change already", [&] { build(); });
    request.patches = {user_file("empty.patch", "")};
    expect_error(ExitStatus::BadInput, "is empty", [&] { build(); });
    request.patches = {user_file("prose.patch", "Dear maintainer,\n")};
    expect_error(ExitStatus::BadInput, "unified diff", [&] { build(); });

    EXPECT_EQ(list_kernels(cache).at(0).state, KernelState::Ready);
    EXPECT_EQ(open().id, first_id);
}

TEST_F(KernelBuild, ARefusedFirstBuildLeavesNothing) {
    request.patches = {file_patch("one"), file_patch("two")};
    expect_error(ExitStatus::BadInput, "does not apply", [&] { build(); });

    EXPECT_TRUE(list_kernels(cache).empty());
}

TEST_F(KernelBuild, AFailedBuildIsNeverOpenedAndTheNextCarriesOn) {
    build();

    request.patches = {file_patch("#error")};
    expect_error(ExitStatus::BadInput, "../fs/file.c:1:2: error: on purpose", [&] { build(); });
    EXPECT_EQ(list_kernels(cache).at(0).state, KernelState::Unfinished);
    expect_error(ExitStatus::BadInput, "build.log", [&] { open(); });

    request.patches.clear();
    EXPECT_EQ(build().compiled_files, 1U);
}

TEST_F(KernelBuild, TheUserIsNotBlamedForTheStockSource) {
    request.source.clear();
    expect_error(ExitStatus::Broken, "apt install linux-source-6.12", [&] { build(); });

    write_file(source / "fs/file.c", "#error\n");
    pack_stock_source();
    expect_error(ExitStatus::Broken, "on purpose", [&] { build(); });
}

TEST_F(KernelBuild, OnlyTheDefaultKernelIsBuiltOnFirstUse) {
    pack_stock_source();
    EXPECT_THAT(vmlinux(), StartsWith("file\n"));

    request.name = "other";
    expect_error(ExitStatus::BadInput, "no kernel named other", [&] { open(); });
}

TEST_F(KernelBuild, OpeningAReadyKernelRunsNoProgram) {
    build();
    const ScopedVariable no_programs("PATH", "/nonexistent");

    EXPECT_EQ(open().release, "6.12.0");
}

TEST_F(KernelBuild, ANewRuntimeNeedsNoneOfTheOriginalFiles) {
    request.patches = {file_patch("fixed")};
    request.fragments = {user_file("mine.config", "CONFIG_MINE=y\n")};
    build();
    fs::remove_all(source);
    fs::remove(request.patches[0]);
    fs::remove(request.fragments[0]);

    change_runtime();
    EXPECT_EQ(list_kernels(cache).at(0).state, KernelState::Outdated);

    EXPECT_THAT(vmlinux(), StartsWith("fixed\nopen\nnew hooks\n"));
    EXPECT_THAT(vmlinux(), HasSubstr("CONFIG_MINE=y"));
    EXPECT_EQ(read_file(KernelFolder(cache, "default").log()),
              "  CC      kernel/baton/linux/hooks.o\n  LD      vmlinux.o\n");
}

TEST_F(KernelBuild, ATamperedVmlinuxIsLinkedAgain) {
    build();
    const std::string good = vmlinux();
    write_file(open().vmlinux, "cut");

    EXPECT_EQ(vmlinux(), good);
}

TEST_F(KernelBuild, ReportsDroppedAndOverriddenOptionsEveryTime) {
    request.fragments = {user_file("mine.config", "CONFIG_UNKNOWN=y\nCONFIG_SMP=n\nCONFIG_NET=n")};
    build();
    const ConfigReport report = build().config;

    ASSERT_EQ(report.dropped.size(), 1U);
    EXPECT_EQ(report.dropped[0].wanted.option, "CONFIG_UNKNOWN");
    ASSERT_EQ(report.overridden.size(), 1U);
    EXPECT_EQ(report.overridden[0].wanted.line, 2U);
    EXPECT_THAT(vmlinux(), HasSubstr("# CONFIG_NET is not set\nCONFIG_SMP=y\n"));
}

TEST_F(KernelBuild, StopsWhenARequiredOptionDoesNotHold) {
    request.fragments = {user_file("mine.config", "CONFIG_UNIPROCESSOR=y\n")};

    expect_error(ExitStatus::BadInput, "CONFIG_SMP=y, but it is not set", [&] { build(); });
    expect_error(ExitStatus::BadInput, "CONFIG_SMP=y, but it is not set", [&] { open(); });
}

TEST_F(KernelBuild, KeepsTheEnvironmentOut) {
    const ScopedVariable flags("KCFLAGS", "-O0");
    const ScopedVariable dry_run("MAKEFLAGS", "-n");
    build();

    EXPECT_THAT(vmlinux(), Not(HasSubstr("-O0")));
}

TEST_F(KernelBuild, ObjectsOfAnotherSeriesAreNotUsed) {
    build();
    std::string makefile = read_file(source / "Makefile");
    write_file(source / "Makefile", makefile.replace(makefile.find("= 12"), 4, "= 1"));

    EXPECT_EQ(build().compiled_files, 4U);
    EXPECT_EQ(open().release, "6.1.0");
}

TEST_F(KernelBuild, RefusesBadNamesAndCachePaths) {
    for (const char* name : {"", ".", "..", "a/b", "-x", "a b", ".locks"}) {
        request.name = name;
        expect_error(ExitStatus::BadInput, "cannot be the name", [&] { build(); });
        expect_error(ExitStatus::BadInput, "cannot be the name",
                     [&] { remove_kernel(name, progress, cache); });
    }

    request.name = "default";
    cache.root = folder.path() / "my cache";
    expect_error(ExitStatus::Broken, "XDG_CACHE_HOME", [&] { build(); });
}

TEST_F(KernelBuild, ADamagedManifestIsReportedAndBuiltOver) {
    build();
    write_file(KernelFolder(cache, "default").manifest(), "{\"format\": 1, \"rec");

    EXPECT_EQ(list_kernels(cache).at(0).state, KernelState::Damaged);
    expect_error(ExitStatus::Broken, "is damaged", [&] { open(); });
    EXPECT_TRUE(build().built);
}

TEST_F(KernelBuild, AManifestOfAnotherFormatIsLeftAlone) {
    build();
    write_file(KernelFolder(cache, "default").manifest(), "{\"format\": 2}");

    expect_error(ExitStatus::Broken, "has format 2", [&] { build(); });
    remove_kernel("default", progress, cache);
    EXPECT_TRUE(list_kernels(cache).empty());
}

TEST(Manifest, ReadsAndWritesTheSample) {
    const fs::path sample = BATON_TESTS_DIR "/unit/kernel_build/manifest-format-1.json";
    const Manifest manifest = read_manifest(sample).value_or(Manifest());
    EXPECT_EQ(manifest.release, "6.12.122");
    EXPECT_EQ(manifest.recipe.patches.at(0).origin, "/home/user/fix.patch");

    const TemporaryDirectory folder;
    write_manifest(folder.path() / "manifest.json", manifest);
    EXPECT_EQ(read_file(folder.path() / "manifest.json"), read_file(sample));
}

} // namespace
} // namespace baton
