#include "fake_kernel.h"

#include "support/process.h"

#include <cstdlib>
#include <fmt/core.h>

namespace baton {

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) {
        before_ = before;
    }
    setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
    if (before_) {
        setenv(name_, before_->c_str(), 1);
    } else {
        unsetenv(name_);
    }
}

void write_script(const fs::path& path, std::string_view body) {
    write_file(path, fmt::format("#!/bin/sh\n{}\n", body));
    fs::permissions(path, fs::perms::owner_all);
}

void write_llvm(const fs::path& folder, const std::string& suffix, int version) {
    write_script(folder / ("clang" + suffix), fmt::format("echo clang version {}.0.1", version));
    write_script(folder / ("ld.lld" + suffix), fmt::format("echo LLD {}.0.1", version));
    for (const char* tool : {"ar", "nm", "objcopy", "objdump", "readelf", "strip"}) {
        write_script(folder / fmt::format("llvm-{}{}", tool, suffix), "");
    }
}

void expect_error(ExitStatus status, std::string_view text, const std::function<void()>& work) {
    try {
        work();
        ADD_FAILURE() << "no error about " << text;
    } catch (const Error& error) {
        EXPECT_EQ(error.status(), status) << error.what();
        EXPECT_THAT(error.what() + ("\n" + error.remedy()), testing::HasSubstr(std::string(text)));
        EXPECT_NE(error.remedy(), "");
    }
}

FakeKernel::FakeKernel()
    : search_path("PATH", (folder.path() / "bin").string() + ":/usr/bin:/bin"),
      runtime{
          {"runtime/linux/hooks.c", "hooks\n"},
          {"runtime/linux/kbuild/Kbuild", "obj-y += linux/hooks.o\n"},
          {"runtime/linux/kbuild/default.config", "CONFIG_NET=y\n"},
          {"runtime/linux/kbuild/required.config", "CONFIG_SMP=y\n"},
          {"runtime/linux/kbuild/base.config", "# CONFIG_SIGNED is not set\nCONFIG_KEYS=\"\"\n"},
          {"runtime/linux/kbuild/built-in.config", "CONFIG_DISK=y\nCONFIG_LOOP=y\n"},
          {"runtime/linux/configs/checked.config", "CONFIG_CHECKED=y\n"},
          {"runtime/linux/configs/future.config", "CONFIG_UNKNOWN=y\n"},
          {"guest/init", "not for the kernel"}},
      cache{folder.path() / "cache", runtime, folder.path() / "stock.tar"},
      request{.source = source, .clang = "clang-99", .jobs = 1} {
    write_llvm(folder.path() / "bin", "-99", 99);
    for (const char* tool : {"gcc", "flex", "bison", "bc", "pahole", "python3"}) {
        write_script(folder.path() / "bin" / tool, "");
    }

    write_file(source / "Makefile", read_file(BATON_TESTS_DIR "/unit/kernel_build/fake-kbuild.mk"));
    for (const char* name : {"Kconfig", "arch/x86/Makefile", "arch/x86/kernel/cpu/Makefile",
                             "arch/x86/platform/pvh/Makefile", "kernel/Makefile", "mm/Makefile",
                             "kernel/locking/Makefile", "kernel/sched/Makefile",
                             "kernel/trace/Makefile", "lib/Makefile"}) {
        write_file(source / name, "# Stock.");
    }
    for (const char* name :
         {"kernel/sched/build_utility.c", "kernel/sched/core.c", "kernel/trace/trace_preemptirq.c",
          "lib/find_bit.c", "lib/list_debug.c", "lib/rbtree.c", "mm/slub.c", "mm/slab_common.c",
          "mm/page_alloc.c"}) {
        write_file(source / name, "/* Baton gives it flags. */");
    }
    write_file(source / "fs/file.c", "file\n");
    write_file(source / "fs/open.c", "open\n");
    write_file(source / "kernel/fork.c", "fork\n");
}

BuildReport FakeKernel::build() {
    return build_kernel(request, progress, cache).report;
}

Kernel FakeKernel::open() {
    return open_kernel(request.name, progress, cache);
}

std::string FakeKernel::vmlinux() {
    return read_file(open().vmlinux);
}

fs::path FakeKernel::user_file(const std::string& name, std::string_view contents) {
    write_file(folder.path() / name, contents);
    return folder.path() / name;
}

fs::path FakeKernel::file_patch(const std::string& line) {
    return user_file(line + ".patch",
                     "--- a/fs/file.c\n+++ b/fs/file.c\n@@ -1 +1 @@\n-file\n+" + line + "\n");
}

void FakeKernel::pack_stock_source() {
    ASSERT_TRUE(run_command({.arguments = {"tar", "-cf", cache.stock_source, source.filename()},
                             .directory = folder.path()})
                    .succeeded);
}

} // namespace baton
