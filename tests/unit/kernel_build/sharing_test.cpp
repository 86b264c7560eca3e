#include "fake_kernel.h"

#include "support/text.h"

#include <csignal>
#include <fcntl.h>
#include <future>
#include <sys/file.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace baton {
namespace {

using testing::StartsWith;

using SharedCache = FakeKernel;

bool can_lock_exclusively(const fs::path& path) {
    return flock(open_file(path, O_RDWR).get(), LOCK_EX | LOCK_NB) == 0;
}

TEST_F(SharedCache, ASecondKernelCompilesOnlyItsPatch) {
    build();
    const std::string first = vmlinux();
    write_file(open().derived / "snapshot", "");

    request.name = "second";
    request.patches = {file_patch("fixed")};
    const BuildReport report = build();

    EXPECT_EQ(report.donor, "default");
    EXPECT_EQ(report.compiled_files, 1U);
    EXPECT_THAT(vmlinux(), StartsWith("fixed\n"));
    EXPECT_TRUE(fs::is_empty(open().derived));

    const Kernel donor = open_kernel("default", progress, cache);
    EXPECT_EQ(read_file(donor.vmlinux), first);
    EXPECT_EQ(read_file(donor.source / "fs/file.c"), "file\n");
    EXPECT_EQ(read_file(donor.objects / "fs/file.o"), "file\n");
    EXPECT_TRUE(fs::equivalent(donor.source / "fs/open.c", tree() / "fs/open.c"));
}

TEST_F(SharedCache, TheDonorIsTheKernelWithTheSameConfig) {
    request.name = "a";
    build();
    request.name = "b";
    request.fragments = {user_file("mine.config", "CONFIG_MINE=y\n")};
    build();

    request.name = "c";
    EXPECT_EQ(build().donor, "b");
}

TEST_F(SharedCache, AKernelOutlivesItsDonor) {
    build();
    request.name = "second";
    build();
    remove_kernel("default", progress, cache);
    change_runtime();

    EXPECT_THAT(vmlinux(), StartsWith("file\nopen\nnew hooks\n"));
    expect_error(ExitStatus::BadInput, "no kernel named default",
                 [&] { remove_kernel("default", progress, cache); });
}

TEST_F(SharedCache, AMovedCacheKeepsItsObjects) {
    build();
    fs::rename(cache.root, folder.path() / "moved");
    cache.root = folder.path() / "moved";
    EXPECT_FALSE(build().built);

    request.patches = {file_patch("fixed")};
    EXPECT_EQ(build().compiled_files, 1U);
}

TEST_F(SharedCache, UsersShareAKernelAndKeepBuildersOut) {
    const KernelFolder place(cache, "default");
    {
        const Kernel built = build_kernel(request, progress, cache).kernel;
        EXPECT_FALSE(can_lock_exclusively(place.use_lock()));
        EXPECT_EQ(open().id, built.id);
    }
    EXPECT_TRUE(can_lock_exclusively(place.use_lock()));
}

TEST_F(SharedCache, TwoWhoFindAKernelOutdatedBothGetToUseIt) {
    build();
    change_runtime();

    const auto use = [&] {
        Progress own;
        return open_kernel("default", own, cache);
    };
    std::future<Kernel> other = std::async(std::launch::async, use);
    const Kernel ours = use();

    EXPECT_EQ(other.get().id, ours.id);
}

TEST_F(SharedCache, AKilledBuildTakesItsCompilersAlongAndCanBeResumed) {
    write_file(source / "fs/open.c", "#hang\n");
    const KernelFolder place(cache, "default");

    const pid_t baton = fork();
    if (baton == 0) {
        EXPECT_NO_THROW(build());
        _exit(0);
    }
    while (!fs::exists(place.objects() / "hanging")) {
        ASSERT_EQ(waitpid(baton, nullptr, WNOHANG), 0);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    const std::string compiler(trim(read_file(place.objects() / "hanging")));
    EXPECT_EQ(list_kernels(cache).at(0).state, KernelState::Building);

    kill(baton, SIGKILL);
    waitpid(baton, nullptr, 0);

    write_file(source / "fs/open.c", "open\n");
    EXPECT_EQ(build().compiled_files, 2U);

    // A zombie has no command line either.
    EXPECT_EQ(try_read_file("/proc/" + compiler + "/cmdline").value_or(""), "");
}

} // namespace
} // namespace baton
