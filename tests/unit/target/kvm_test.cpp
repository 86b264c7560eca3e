#include "target/kernel/vm/kvm.h"

#include <gmock/gmock.h>

namespace baton {
namespace {

using testing::HasSubstr;
using testing::Optional;

TEST(Kvm, EachObstacleHasItsCause) {
    const TemporaryDirectory folder;
    const fs::path processors = folder.path() / "cpuinfo";
    const fs::path device = folder.path() / "kvm";

    write_file(processors, "flags\t\t: fpu svm_lock\n");
    EXPECT_THAT(obstacle_to_kvm(processors, device), Optional(HasSubstr("neither VT-x nor AMD-V")));

    write_file(processors, "flags\t\t: fpu svm\n");
    EXPECT_THAT(obstacle_to_kvm(processors, device), Optional(HasSubstr("load the module")));
    EXPECT_THAT(obstacle_to_kvm(processors, folder.path()), Optional(HasSubstr("Is a directory")));

    write_file(device, "");
    EXPECT_EQ(obstacle_to_kvm(processors, device), std::nullopt);
}

TEST(Kvm, HostsOfOneModelNameDifferByTheirFeaturesAndNotByTheirLoad) {
    const std::string name = "model name\t: Some Processor\n";
    const std::string host = identify_kvm_host(name + "cpu MHz\t: 2000\nflags\t: avx\n");

    EXPECT_EQ(identify_kvm_host(name + "cpu MHz\t: 3100\nflags\t: avx\n"), host);
    EXPECT_NE(identify_kvm_host(name + "cpu MHz\t: 2000\nflags\t: avx avx512f\n"), host);
}

TEST(Kvm, ItsErrorsAreToldFromTheGuestsOwnWords) {
    EXPECT_EQ(kvm_error_in("Hypervisor detected: KVM\n"), std::nullopt);
    EXPECT_EQ(kvm_error_in("Booting\nKVM internal error. Suberror: 1\nRAX=0\n"),
              "KVM internal error. Suberror: 1");
}

} // namespace
} // namespace baton
