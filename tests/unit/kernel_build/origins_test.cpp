#include "fake_kernel.h"
#include "support/process.h"

namespace baton {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class KernelOrigins : public FakeKernel {
protected:
    ListedKernel listed() const { return list_kernels(cache).at(0); }

    std::string git(std::vector<std::string> arguments) const {
        arguments.insert(arguments.begin(),
                         {"git", "-c", "user.name=A", "-c", "user.email=a@example.org"});
        const CommandResult result = run_command({.arguments = arguments, .directory = source});
        EXPECT_TRUE(result.succeeded) << result.output;
        return result.output;
    }

    std::string commit() const {
        git({"add", "."});
        git({"commit", "--message=Change"});
        return git({"rev-parse", "HEAD"}).substr(0, 40);
    }
};

TEST_F(KernelOrigins, AUseRebuildsAfterAnEditAndOnlyThen) {
    build();
    write_file(source / "fs/file.c", "file\n");
    write_file(source / "fs/file.o", "a product");
    EXPECT_EQ(listed().state, KernelState::Ready);

    write_file(source / "fs/file.c", "mend\n");
    EXPECT_EQ(listed().state, KernelState::Changed);
    EXPECT_THAT(vmlinux(), StartsWith("mend\nopen\n"));
    EXPECT_EQ(listed().state, KernelState::Ready);

    fs::remove(source / "fs/open.c");
    EXPECT_THAT(vmlinux(), StartsWith("mend\nhooks\n"));
}

TEST_F(KernelOrigins, AnEditOutsideVmlinuxOutdatesOnlyTheModules) {
    build();
    const fs::path derived = open().derived;
    write_file(derived / "snapshot", "");
    write_file(derived / "modules/modules.order", "");

    write_file(source / "fs/module.h", "mend\n");
    open();
    EXPECT_TRUE(fs::exists(derived / "snapshot"));
    EXPECT_FALSE(fs::exists(derived / "modules"));
}

TEST_F(KernelOrigins, WhoHasAKernelOpenCanOpenItAgainAfterAnEdit) {
    build();
    const Kernel first = open();
    write_file(source / "fs/file.c", "mend\n");
    EXPECT_EQ(reopen_kernel(request.name, progress, cache).id, first.id);
}

TEST_F(KernelOrigins, AnEditThatDoesNotCompileNeverLeavesTheOldKernelInUse) {
    build();
    write_file(source / "fs/file.c", "#error\n");
    expect_error(ExitStatus::BadInput, "on purpose", [&] { open(); });
    expect_error(ExitStatus::BadInput, "on purpose", [&] { open(); });

    write_file(source / "fs/file.c", "mended\n");
    EXPECT_THAT(vmlinux(), StartsWith("mended\n"));
}

TEST_F(KernelOrigins, FollowsPatchesFragmentsAndTheBaseConfig) {
    request.patches = {file_patch("first")};
    request.fragments = {user_file("mine.config", "CONFIG_ONE=y\n")};
    request.base_config = user_file("base", "CONFIG_OLD=y\n");
    build();

    write_file(request.fragments[0], "CONFIG_TWO=y\n");
    EXPECT_THAT(vmlinux(), HasSubstr("CONFIG_TWO=y"));
    write_file(request.base_config, "CONFIG_NEW=y\n");
    EXPECT_THAT(vmlinux(), HasSubstr("CONFIG_NEW=y"));
    fs::rename(file_patch("second"), request.patches[0]);
    EXPECT_THAT(vmlinux(), StartsWith("second\n"));

    write_file(request.patches[0], "Dear maintainer,\n");
    expect_error(ExitStatus::BadInput, "does not apply", [&] { open(); });
}

TEST_F(KernelOrigins, KeepsItsCopiesOfWhatIsGone) {
    request.base_config = user_file("base", "CONFIG_OLD=y\n");
    build();
    EXPECT_FALSE(open().source_gone);

    fs::remove_all(source);
    fs::remove(request.base_config);
    EXPECT_TRUE(open().source_gone);
    EXPECT_TRUE(listed().source_gone);

    change_runtime();
    EXPECT_THAT(vmlinux(), HasSubstr("CONFIG_OLD=y"));
}

TEST_F(KernelOrigins, NamesTheCommitAndWhetherTheTreeWasDirty) {
    build();
    EXPECT_EQ(open().checkout.commit, "");

    git({"init"});
    const std::string first = commit();
    EXPECT_EQ(open().checkout.label(), first.substr(0, 12));

    write_file(source / "fs/new.c", "new\n");
    EXPECT_EQ(open().checkout.label(), first.substr(0, 12) + "-dirty");

    write_file(open().derived / "snapshot", "");
    const std::string second = commit();
    EXPECT_EQ(open().checkout.label(), second.substr(0, 12));
    EXPECT_TRUE(fs::exists(open().derived / "snapshot"));
}

} // namespace
} // namespace baton
