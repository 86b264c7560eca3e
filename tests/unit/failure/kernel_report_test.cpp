#include "failure/kernel_report.h"

#include "fake_symbols.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

Failure read(std::string_view console, const Symbols& symbols) {
    return read_kernel_failure(console, symbols).value_or(Failure{});
}

TEST(KernelReport, ExpandsInlinedFramesAndLeavesOutBatons) {
    FakeSymbols symbols;
    symbols.add(0x1f, {{"check_access", "kernel/baton/linux/hooks.c", 7},
                       {"test_flag", "include/linux/flags.h", 3}});
    symbols.add(0x2f, {{"close_box", "fs/box.c", 90},
                       {"drop_item", "fs/box.c", 40},
                       {"__list_splice", "include/linux/list.h", 530},
                       {"note_frame", "kernel/baton/linux/frames.h", 5}});

    const Failure failure = read("BUG: KASAN: slab-use-after-free in check_access+0x20/0x80\n"
                                 "Call Trace:\n"
                                 " check_access+0x20/0x80\n"
                                 " ? close_box+0x30/0x100\n"
                                 " close_box+0x30/0x100\n"
                                 " unknown+0x1/0x2\n",
                                 symbols);

    EXPECT_EQ(failure.title, "use-after-free in drop_item");
    EXPECT_EQ(failure.report, "BUG: KASAN: slab-use-after-free in close_box+0x30/0x100\n"
                              "Call Trace:\n"
                              " __list_splice include/linux/list.h:530 [inline]\n"
                              " drop_item fs/box.c:40 [inline]\n"
                              " close_box+0x30/0x100 fs/box.c:90\n"
                              " unknown+0x1/0x2\n");
}

TEST(KernelReport, TakesRipAsItIsAndStackLinesAsReturnAddresses) {
    FakeSymbols symbols;
    symbols.add(0x0f, {{"walk", "fs/tree.c", 11}});
    symbols.add(0x10, {{"walk", "fs/tree.c", 12}});

    const Failure failure = read("kernel BUG at fs/tree.c:12!\n"
                                 "RIP: 0010:walk+0x10/0x40\n"
                                 "Call Trace:\n"
                                 " walk+0x10/0x40\n",
                                 symbols);

    EXPECT_EQ(failure.report, "kernel BUG at fs/tree.c:12!\n"
                              "RIP: 0010:walk+0x10/0x40 fs/tree.c:12\n"
                              "Call Trace:\n"
                              " walk+0x10/0x40 fs/tree.c:11\n");
}

TEST(KernelReport, SkipsWhatIsInlinedIntoAHelper) {
    FakeSymbols symbols;
    symbols.add(0x10, {{"lock_slowly", "kernel/locking/slow.c", 5},
                       {"task_is_running", "include/linux/sched.h", 9}});

    const Failure failure = read("BUG: kernel NULL pointer dereference, address: 0\n"
                                 "RIP: 0010:lock_slowly+0x10/0x40\n"
                                 "Call Trace:\n"
                                 " open_box+0x10/0x40\n",
                                 symbols);

    EXPECT_EQ(failure.title, "null dereference in open_box");
}

TEST(KernelReport, DoesNotTakeAModulesFunctionForTheKernels) {
    FakeSymbols symbols;
    symbols.add(0x10, {{"probe", "drivers/other.c", 5}});

    const Failure failure =
        read("kernel BUG at box.c:1!\nRIP: 0010:probe+0x10/0x40 [box]\n", symbols);

    EXPECT_EQ(failure.report, "kernel BUG at box.c:1!\nRIP: 0010:probe+0x10/0x40 [box]\n");
}

TEST(KernelReport, IsTitledByItsKindIfItsHeaderHasLostItsWords) {
    EXPECT_EQ(read(": 0000 [#1] PREEMPT SMP\n", FakeSymbols()).title, "oops");
}

TEST(KernelReport, BoundsAReportThatNeverEnds) {
    std::string console = "Kernel panic - not syncing: " + std::string(100'000, 'x') + '\n';
    for (int count = 0; count < 100'000; ++count) {
        console += "more\n";
    }

    const Failure failure = read(console, FakeSymbols());

    EXPECT_EQ(failure.kind, "panic");
    EXPECT_LT(failure.title.size(), 200U);
    EXPECT_LT(failure.report.size(), 20'000U);
}

} // namespace
} // namespace baton
