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

constexpr std::string_view decoded_kasan = R"(
BUG: KASAN: slab-use-after-free in ring_poll (drivers/ring.h:12 drivers/ring.c:80) ring
Read of size 4 at addr ffff888003c1e400 by task test/61
CPU: 1 PID: 61 Comm: test Not tainted 6.12.0 #1 PREEMPT
Call Trace:
dump_stack_lvl (lib/dump_stack.c:107 (discriminator 1))
? ring_open (drivers/ring.c:20) ring
ring_poll.isra.0 (./drivers/ring.h:12 (discriminator 2) drivers/ring.c:80 (discriminator 1)) ring
ring_wait (??:?)
do_poll+0x6/0x50 (fs/select.c:900)
Freed by task 62:
kfree (mm/slub.c:4598)
ring_resize (./include/linux/list.h:150
drivers/ring.c:40)
)";

constexpr std::string_view warning = R"(
WARNING: CPU: 0 PID: 61 at drivers/ring.c:80 ring_poll+0x11c/0x170
RIP: 0010:ring_poll+0x11c/0x170
 #0: ffff888003c1e400 (&ring->lock){+.+.}-{3:3}, at: ring_lock+0x8/0x20
hardirqs last  enabled at (12): [<ffffffff81000010>] ring_unlock+0x8/0x20
Call Trace:
 [<ffffffff81000020>] ? ring_open+0x3d/0xa0
 [<ffffffff81000030>] do_poll+0x6/0x50
)";

constexpr std::string_view tsan = R"(==================
WARNING: ThreadSanitizer: data race (pid=7)
  Write of size 4 at 0x7b0400000010 by thread T1:
    #0 print_total /my work/bank.c:17:3 (bank+0x9acb) (BuildId: 0a1b)
    #1 Bank::open()::{lambda()#1}::operator()() const bank.cc:23 (bank+0x9b00)
    #2 <null> <null> (libtsan.so.2+0x29b3d)

  Previous read of size 4 at 0x7b0400000010 by main thread:
    #0 audit <null> (bank+0x55ef)

  As if synchronized via sleep:
    #0 nap bank.c:5 (bank+0x5000)

SUMMARY: ThreadSanitizer: data race /my work/bank.c:17:3 in print_total
    #0 another_report bank.c:1 (bank+0x1)
)";

constexpr std::string_view asan = R"(
==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010 at pc 0x4011d6
READ of size 4 at 0x602000000010 thread T1
    #0 0x4011d6 in int Cache::peek<(lambda at /src/a.cc:3:1)>(int) const /src/cache.cc:12:5
    #1 0x4012d6 in reader (/tmp/test+0x12d6)

freed by thread T2 here:
    #0 0x7f0000 in operator delete(void*) ../../src/libsanitizer/asan/asan_new_delete.cpp:160
    #1 0x4013d6 in Cache::evict() cache.cc:21
)";

constexpr std::string_view own = R"(It failed: use-after-free in print_price.

  Used by thread 2:
    print_price my tests/shop.cpp:31
    Shop::operator() my tests/shop.cpp:40

  Freed by thread 3:
    Cache::~Cache shop.cpp:21

Warning: A data race: free entry in Cache::evict (shop.cpp:21) against read x in f (shop.cpp:31).
It failed: double free in another.
  Freed again by thread 2:
    another shop.cpp:50
)";

constexpr std::array all_forms = {
    raw_kasan, symbolised_kasan, decoded_kasan, kcsan, oops, warning, tsan, asan, own};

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

/// All that is read from a report.
std::string reading_of(std::string_view text) {
    const GivenReport report = parse_given_report(text, "report");
    std::string result = report.kind + "; " + report.title + "; " + stacks_of(text);
    for (const GivenReport::Stack& stack : report.stacks) {
        for (const GivenReport::Frame& frame : stack.frames) {
            result += "; " + frame.file;
        }
    }
    return result;
}

std::string with_each_line_between(std::string_view before, std::string_view text,
                                   std::string_view after) {
    std::string result;
    for (const std::string_view line : lines_of(text)) {
        result.append(before).append(line).append(after);
    }
    return result;
}

std::string refusal_of(const std::string& text) {
    return bad_input_of([&] { parse_given_report(text, "bug.txt"); });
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

TEST(GivenReports, ADecodedFrameHasTheLineOfItsOwnFunction) {
    EXPECT_EQ(stacks_of(decoded_kasan),
              "access: ring_poll:80 ring_wait do_poll:900; free: ring_resize");
}

TEST(GivenReports, AFunctionThatIsOnlyMentionedIsNoFrame) {
    EXPECT_EQ(stacks_of(warning), "access: ring_poll do_poll");
    EXPECT_EQ(stacks_of("The bug must be near drivers/ring.c:80\n ring_poll+0x1/0x2\n"),
              "access: ring_poll");
}

TEST(GivenReports, OfSanitizersAndOfBaton) {
    EXPECT_EQ(reading_of(tsan), "data-race; ThreadSanitizer: data race; access: print_total:17 "
                                "Bank::open::{lambda}::operator():23; access: audit; other: nap:5; "
                                "/my work/bank.c; bank.cc; ; bank.c");
    EXPECT_EQ(reading_of(asan), "use-after-free; AddressSanitizer: heap-use-after-free; access: "
                                "Cache::peek:12 reader; free: Cache::evict:21; /src/cache.cc; ; "
                                "cache.cc");
    EXPECT_EQ(reading_of(own), "use-after-free; use-after-free in print_price; access: "
                               "print_price:31 Shop::operator():40; free: Cache::~Cache:21; "
                               "my tests/shop.cpp; my tests/shop.cpp; shop.cpp");
}

TEST(GivenReports, AFrameThatAMailHasWrappedKeepsItsFunction) {
    EXPECT_EQ(stacks_of(">   #0 deposit\n> /src/bank.c:17 (bank+0x9acb)\n>   #1 main bank.c:30\n"),
              "access: deposit main:30");
}

TEST(GivenReports, AnyTextMayComeBeforeEachLine) {
    for (const char* prefix : {"> > ",
                               ">",
                               "\t",
                               "# ",
                               "12: ",
                               "+",
                               "Dec  4 10:00:00 box kernel: ",
                               "Dec 24 10:00:00 box test[61]: ",
                               "[Thu Dec 24 10:00:00 2026] ",
                               "<3>[    4.2][   T61] ",
                               "kern  :warn  : [  +0.000012] ",
                               "2026-12-24T10:00:00.1234567Z ",
                               "app-1  | ",
                               "#12 3.456 ",
                               "[pod/bank-7d9/test] ",
                               "test (tsan)\tRun /bin/test\t10:00:00 ",
                               "E1224 10:00:00.123 61 runner.cc:12] ",
                               "DEBUG: ",
                               "    main_test.go:42: ",
                               "[1,0]<stderr>:",
                               "größe │ "}) {
        for (const std::string_view report : all_forms) {
            EXPECT_EQ(reading_of(with_each_line_between(prefix, report, "\n")), reading_of(report))
                << prefix;
        }
    }
}

TEST(GivenReports, ColoursAndLineEndsDoNotCount) {
    const std::pair<const char*, const char*> stylings[] = {{"\x1b[1m\x1b[31m", "\x1b[0m\x1b[K\n"},
                                                            {"\x1b[38;5;196m", "\x1b[m\r\r\n"},
                                                            {"^[[1;31m", "^[[0m\r"},
                                                            {"#033[31m", "#033[0m \n"},
                                                            {"\\x1b[31m", "\\x1b[0m\n"},
                                                            {"[1m", "[0m\n"},
                                                            {"\u00a0", "\u00a0\n"}};

    for (const auto& [before, after] : stylings) {
        for (const std::string_view report : all_forms) {
            EXPECT_EQ(reading_of(with_each_line_between(before, report, after)), reading_of(report))
                << printable(before);
        }
    }
}

TEST(GivenReports, AnEarlierMentionOfABugIsNoHeader) {
    for (const char* line : {"test.c:3: // BUG: this can race\n", "Failure: 1 of 3 tests\n",
                             "SUMMARY: AddressSanitizer: SEGV a.c:1 in f\n"}) {
        EXPECT_EQ(reading_of(line + std::string(tsan)), reading_of(tsan));
        EXPECT_EQ(reading_of(line + std::string(kcsan)), reading_of(kcsan));
    }
}

TEST(GivenReports, AnEncodedMailIsRefused) {
    const std::string declaration = "Content-Transfer-Encoding: quoted-printable\n\n";
    const std::string broken_frame =
        "> [   41.100003][  T301]  shelf_put+0x11c/0x170 drivers/misc/shelves/shelf.c:4=\n8\n";

    for (const std::string& text :
         {declaration + "x =3D 1;\n" + std::string(kcsan), std::string(kcsan) + broken_frame,
          "=3D=3D=3D=3D\n" + std::string(kcsan), std::string("=09ring_poll+0x1/0x2\n")}) {
        EXPECT_CONTAINS(refusal_of(text), "bug.txt is a mail in the quoted-printable encoding");
    }
    EXPECT_CONTAINS(refusal_of("Content-Transfer-Encoding: base64\n\nQlVHOg==\n"), "base64");
    EXPECT_CONTAINS(refusal_of(std::string("B\0U\0G\0", 6)), "UTF-16");
}

TEST(GivenReports, ALogThatOnlyLooksEncodedIsRead) {
    for (const std::string& start : {std::string("Content-Transfer-Encoding: quoted-printable\n\n"),
                                     "make jobs=20\n" + std::string(70, 'x') + " =\n  1;\n"}) {
        EXPECT_EQ(reading_of(start + std::string(kcsan)), reading_of(kcsan));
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
