#include "failure/given_report.h"

#include "fixtures/checks.h"

namespace baton {
namespace {

constexpr std::string_view raw_kasan = R"([    4.100000] ordinary message
[    4.200000] ==================================================================
[    4.200001] BUG: KASAN: slab-use-after-free in ring_poll+0x11c/0x170 [ring]
[    4.200002] Read of size 4 at addr ffff888003c1e400 by task test/61
[    4.200003] Call Trace:
[    4.200004]  <TASK>
[    4.200005]  dump_stack_lvl+0x5b/0xe0
[    4.200006]  kasan_report+0x46/0x90
[    4.200007]  ring_poll.isra.0+0x11c/0x170 [ring]
[    4.200008]  ? ring_open+0x3d/0xa0 [ring]
[    4.200009]  do_poll+0x6/0x50
[    4.200010]  __x64_sys_poll+0x6/0x50
[    4.200011]  do_syscall_64+0xa2/0x1e0
[    4.200012] RIP: 0033:0x41a2bd
[    4.200013]  </TASK>
[    4.200014] Allocated by task 60:
[    4.200015]  __kasan_kmalloc+0x30/0x50
[    4.200016]  ring_open+0x5d/0x90 [ring]
[    4.200017] Freed by task 62:
[    4.200018]  kfree+0xba/0x140
[    4.200019]  ring_resize+0x11c/0x170 [ring]
[    4.200020] ==================================================================
[    4.200021] Call Trace:
[    4.200022]  another_report+0x1/0x2
)";

constexpr std::string_view symbolised_kasan = R"(
BUG: KASAN: slab-use-after-free in ring_head drivers/ring.h:12 [inline]
BUG: KASAN: slab-use-after-free in ring_poll+0x11c/0x170 drivers/ring.c:80
Read of size 4 at addr ffff888003c1e400 by task test/61
Call Trace:
 __dump_stack lib/dump_stack.c:94 [inline]
 kasan_report+0x46/0x90 mm/kasan/report.c:601
 atomic_read include/linux/atomic/atomic-instrumented.h:32 [inline]
 ring_head drivers/ring.h:12 [inline]
 ring_poll+0x11c/0x170 drivers/ring.c:80
)";

constexpr std::string_view kcsan = R"(
BUG: KCSAN: data-race in ring_poll / ring_resize

write to 0xffff888003c1e400 of 8 bytes by task 62 on cpu 1:
 ring_resize+0x11c/0x170 drivers/ring.c:40

read (marked) to 0xffff888003c1e400 of 8 bytes by task 61 on cpu 0:
 ring_poll+0x1c/0x170 drivers/ring.c:80

Reported by Kernel Concurrency Sanitizer on:
)";

constexpr std::string_view oops = R"(
BUG: kernel NULL pointer dereference, address: 0000000000000008
Oops: 0000 [#1] SMP
RIP: 0010:ring_poll+0x11c/0x170
Call Trace:
 do_poll+0x6/0x50
---[ end trace 0000000000000000 ]---
RIP: 0010:ring_poll+0x11c/0x170
)";

/// Such as "access: inner:12 outer; free: other".
std::string stacks_of(std::string_view text) {
    constexpr std::array uses = {"access:", "free:", "allocation:", "other:"};
    std::string result;
    for (const GivenReport::Stack& stack : parse_given_report(text, "report").stacks) {
        result += (result.empty() ? "" : "; ") + std::string(uses.at(size_t(stack.use)));
        for (const GivenReport::Frame& frame : stack.frames) {
            result +=
                " " + frame.function + (frame.line == 0 ? "" : ":" + std::to_string(frame.line));
        }
    }
    return result;
}

bool is_match(std::string_view given, const std::string& kind, std::string_view found) {
    return matches(parse_given_report(given, "report"), {kind, "", std::string(found)});
}

TEST(GivenReports, KeepTheStacksOfTheFirstReportWithoutTheirPlumbing) {
    EXPECT_EQ(stacks_of(raw_kasan),
              "access: ring_poll do_poll; allocation: ring_open; free: ring_resize");
    EXPECT_EQ(stacks_of(symbolised_kasan), "access: ring_head:12 ring_poll:80");
    EXPECT_EQ(stacks_of(kcsan), "access: ring_resize:40; access: ring_poll:80");
    EXPECT_EQ(stacks_of(oops), "access: ring_poll do_poll");
}

TEST(GivenReports, HaveAKindAndATitle) {
    const GivenReport report = parse_given_report(raw_kasan, "report");

    EXPECT_EQ(report.kind, "use-after-free");
    EXPECT_EQ(report.title, "KASAN: slab-use-after-free in ring_poll");
    EXPECT_EQ(parse_given_report(kcsan, "report").kind, "data-race");
}

TEST(GivenReports, MayComeFromAMailOrALog) {
    for (const char* prefix : {"> > ", "\t", "Dec 24 10:00:00 box kernel: ",
                               "[Thu Dec 24 10:00:00 2026] ", "<3>[    4.2][   T61] "}) {
        EXPECT_EQ(stacks_of(indent(kcsan, prefix)), stacks_of(kcsan)) << prefix;
    }
}

TEST(GivenReports, ABareStackWillDo) {
    EXPECT_EQ(stacks_of("ring_poll+0x1/0x2\r\ndo_poll+0x1/0x2"), "access: ring_poll do_poll");
}

TEST(GivenReports, OneWithNoFunctionIsRefused) {
    for (const char* text : {"", "it crashed",
                             "==1==ERROR: AddressSanitizer: SEGV\n"
                             "    #0 0x4011d6  (/tmp/test+0x11d6)\n"}) {
        EXPECT_CONTAINS(bad_input_of([&] { parse_given_report(text, "bug.txt"); }),
                        "bug.txt has no stack that names a function");
    }
}

TEST(GivenReports, MatchTheSameSortOfFailureInTheSameFunction) {
    EXPECT_TRUE(is_match(raw_kasan, "use-after-free", symbolised_kasan));
    EXPECT_TRUE(is_match(symbolised_kasan, "use-after-free", raw_kasan));
    EXPECT_TRUE(is_match(oops, "wild-access", symbolised_kasan));
    EXPECT_TRUE(is_match(kcsan, "null-dereference", oops));

    EXPECT_FALSE(is_match(raw_kasan, "null-dereference", oops));
    EXPECT_FALSE(is_match(raw_kasan, "use-after-free", " do_poll+0x1/0x2\n"));
    EXPECT_FALSE(is_match(raw_kasan, "use-after-free", " ring_resize+0x1/0x2\n"));
}

} // namespace
} // namespace baton
