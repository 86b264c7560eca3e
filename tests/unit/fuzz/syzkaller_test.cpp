#include "fuzz/calls/defaults.h"
#include "fuzz/calls/helpers.h"
#include "fuzz/calls/test_writer.h"
#include "fuzz/calls/values.h"
#include "fuzz/syzkaller/needs.h"
#include "fuzz/syzkaller/reducer.h"
#include "fuzz/syzkaller/threads.h"
#include "support/process.h"
#include "support/text.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace baton::fuzz {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

ProgramFile read_syz(std::string_view text) {
    const TemporaryDirectory scratch;
    write_file(scratch.path() / "test.syz", text);
    return read_program_file(scratch.path() / "test.syz", BATON_TESTS_DIR "/syzlang");
}

std::vector<Value> values_of_last(const ProgramFile& file) {
    uint64_t free_address = free_memory_begin;
    return arguments_of(file.calls, file.calls.size() - 1, free_address);
}

/// What the first argument points to.
std::string bytes_of(std::string_view call) {
    const ProgramFile file = read_syz(call);
    EXPECT_THAT(file.warnings, IsEmpty());
    return to_hex(values_of_last(file).front().text);
}

std::string source_of(std::string_view program) {
    const ProgramFile file = read_syz(program);
    return write_test_case(file.calls, *file.descriptions, "A test");
}

std::string error_of(std::string_view program) {
    try {
        source_of(program);
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

std::string places_of(const ProgramFile& file, const AsyncCalls& async) {
    std::string places;
    for (const Call& call : in_threads(file, async)) {
        places += std::to_string(call.place);
    }
    return places;
}

TEST(SyzLayout, FieldsAreAlignedAndAPortIsBigEndian) {
    EXPECT_EQ(bytes_of("ioctl$padded(&AUTO={0x1, 0x2, 0x3})"), "01000000020000004e230000");
    EXPECT_EQ(bytes_of("ioctl$padded(&AUTO={0x1, 0x2, 0xffffffffffffffff})"),
              "010000000200000000000000");
}

TEST(SyzLayout, ABitFieldDoesNotCrossItsUnit) {
    EXPECT_EQ(bytes_of("ioctl$bits(&AUTO={0x1, 0x1f, 0xabc, 0x12})"), "f900bc0a1200");
}

TEST(SyzLayout, LengthsAreWorkedOutOnlyWhereTheProgramAsks) {
    EXPECT_EQ(bytes_of("ioctl$list(&AUTO={AUTO, AUTO, AUTO, [@number={AUTO, AUTO, 0x5}, "
                       "@text={AUTO, AUTO, 'a'}]})"),
              "10020300"
              "0601050000000000"
              "03026100");
    EXPECT_EQ(bytes_of("ioctl$list(&AUTO={0x63})"), "63000000");
}

TEST(SyzLayout, AConditionDecidesOnAFieldThatIsLeftOut) {
    EXPECT_EQ(bytes_of("ioctl$conditional(&AUTO={0x4})"), "040709");
    EXPECT_EQ(bytes_of("ioctl$conditional(&AUTO={0x3})"), "0309");
    EXPECT_EQ(bytes_of("ioctl$conditional(&AUTO={0x3, @value=0x8})"), "030809");
}

TEST(SyzLayout, StringsHaveTheirDefaultsAndSizes) {
    const std::string printed = to_hex("0x00000000000000ff");
    EXPECT_EQ(bytes_of("ioctl$strings(&AUTO={nil, 'x', 0xff})"),
              "61620078000000" + printed + "aa00aa00");
    EXPECT_EQ(bytes_of(R"(ioctl$strings(&AUTO={'ab', '\x79\n', 0xff, "01020304"}))"),
              "616200790a0000" + printed + "01020304");
}

TEST(SyzLayout, AUnionIsAsLargeAsItsLargestOption) {
    EXPECT_EQ(bytes_of(R"(ioctl$choice(&AUTO=[@short=0x1, @long="020304"]))"), "010000020304");
}

TEST(SyzLayout, AChecksumCoversItsPseudoHeader) {
    // The sum is 0x0001 + 0x0002 + 17 + 5 + 0x0102 + 0x0300.
    EXPECT_EQ(bytes_of(R"(ioctl$packet(&AUTO={0x1, 0x2, {0x0, "010203"}}))"),
              "0000000100000002fbe4010203");
}

TEST(SyzLayout, APointerHasTheAddressOfItsMemory) {
    EXPECT_EQ(bytes_of("ioctl$chain(&AUTO={&(0x7f0000000040)={0x0}, AUTO})"),
              "40000020000000001000000000000000");

    const std::vector<Value> pages =
        values_of_last(read_syz("munmap(&(0x7f0000001000/0x2000)=nil, AUTO)"));
    EXPECT_EQ(pages[0].number, given_memory_begin + 0x1000);
    EXPECT_EQ(pages[1].number, 0x2000);
}

TEST(SyzProgram, VariablesGoThroughMemoryBothWays) {
    const std::string source =
        source_of("r0 = socket(0x1, 0x1, 0x0)\n"
                  "ioctl$exchange(&(0x7f0000000000)={r0/0x2+0x1, <r1=>0x0})\n"
                  "write(r1, &(0x7f0000000100)=ANY=[@ANYBLOB='a', @ANYRESDEC=r1], 0x15)\n");
    EXPECT_THAT(source, HasSubstr("store_number(0x20000000, 4, sock_1 / 2ul + 1ul);"));
    EXPECT_THAT(source, HasSubstr("fd_1 = load_number(0x20000000, 4);"));
    EXPECT_THAT(source, HasSubstr(R"(store_printed(0x20000101, "%020lu", fd_1);)"));
}

TEST(SyzProgram, WhatTheKernelFillsIsNotWrittenBefore) {
    EXPECT_THAT(source_of(R"(read(0x3, &(0x7f0000000000)=""/64, 0x40))"), Not(HasSubstr("store")));
}

TEST(SyzProgram, AnArgumentThatDoesNotFitGetsItsDefaultAndAWarning) {
    const ProgramFile file = read_syz("\n# A remark\nclose(r7)\nioctl$choice(&AUTO=[@gone])\r\n");
    EXPECT_EQ(to_hex(values_of_last(file).front().text), "000000000000");
    EXPECT_THAT(file.warnings.at(0), HasSubstr("see lines 3, 4"));
}

TEST(SyzProgram, AMistakeHasItsFileAndLine) {
    const std::vector<std::pair<std::string, std::string>> mistakes = {
        {"\nclose(0x1", R"-(test.syz:2: expected "," or ")", and found the end of the line)-"},
        {"write(0x1, &AUTO=\"xy\")", "test.syz:1: expected pairs of hexadecimal digits"},
        {"ioctl$elsewhere(0x0)", "describes no call ioctl$elsewhere"},
        {"ioctl$unclosed(0x0)", R"(mistakes.txt:3: expected "]")"},
        {"ioctl$unknown(0x0)", "mistakes.txt:4: no type is named no_such_type"},
        {"ioctl$endless(&AUTO)", "mistakes.txt:9: this type contains itself"},
        {"ioctl$broken_field(0x0)", "mistakes.txt:14: int8 has no 9 bits"},
        {"syz_mount_image(nil, nil, 0, nil, 0, 0, &AUTO=\"$AAAA\")", "image of a disk is damaged"},
        {"syz_usb_connect(0x0)", "does not have the pseudo-call syz_usb_connect"},
        {"# Nothing", "has no calls"}};
    for (const auto& [program, message] : mistakes) {
        EXPECT_THAT(error_of(program), HasSubstr(message));
    }
}

TEST(SyzProgram, ItsTextCannotBecomeCode) {
    const std::string source = source_of("close(0x1) # syz_open_dev( \\");
    EXPECT_THAT(source, HasSubstr("syz_open_dev( \\ ...\n"));
    // Before the set-up stand only Baton's helpers, which have a macro of several lines.
    EXPECT_THAT(source.substr(source.find("void test_setup")), Not(HasSubstr("\\\n")));
    EXPECT_THAT(source_of("close(0x1) # syz_open_dev("), Not(HasSubstr("static long syz_")));
}

TEST(SyzThreads, EachAsyncCallEndsAThread) {
    const ProgramFile file =
        read_syz("close(1)\nclose(2) (async)\nclose(3)\nclose(4) (fail_nth: 2, async)\nclose(5)\n");
    EXPECT_EQ(file.async_calls, (AsyncCalls{2, 4}));
    EXPECT_EQ(places_of(file, file.async_calls), "01223" + std::to_string(BATON_IN_END));
    EXPECT_EQ(places_of(file, {2, 4, end_of_program}), "012233");
    EXPECT_EQ(places_of(file, {end_of_program}), "000002");
    EXPECT_EQ(places_of(file, {5, 5}), "000012" + std::to_string(BATON_IN_END));

    EXPECT_EQ(places_of(file, {5}), "000012");
    EXPECT_EQ(in_threads(file, {5}).back().type->name, exit_call_name);
}

TEST(SyzThreads, ACallWaitsForTheResultOfAnotherThread) {
    const ProgramFile file = read_syz("r0 = socket(1, 1, 0)\nclose(r0)\n");
    const std::string source = write_test_case(in_threads(file, {1}), *file.descriptions, "");
    EXPECT_THAT(source, HasSubstr("1, 1, 0);\n\tend_call(&has_returned_1);"));
    EXPECT_THAT(source, HasSubstr("await_call(&has_returned_1);\n\tsyscall(SYS_close"));
}

TEST(SyzThreads, TheEndWaitsForEveryOtherThread) {
    const ProgramFile file = read_syz("close(1)\nclose(2)\nclose(3)\n");
    const auto source_with = [&](const AsyncCalls& async) {
        return write_test_case(in_threads(file, async), *file.descriptions, "");
    };

    const std::string three = source_with({1, 2, end_of_program});
    EXPECT_THAT(three.substr(three.find("void test_thread3")),
                testing::ContainsRegex("returned_1.*returned_2.*usleep.*SYS_close_range"));
    EXPECT_THAT(source_with({3}), Not(HasSubstr("await_call")));
}

TEST(SyzThreads, ACallIsTakenAwayWithThoseThatNeedIt) {
    const ProgramFile file = read_syz("r0 = socket(1, 1, 0)\nclose(r0)\nclose(5)\n");
    const CallReducer reducer(in_threads(file, {2}), *file.descriptions);
    EXPECT_EQ(reducer.simpler_than(reducer.whole()),
              (std::vector<std::string>{"+++-", "++-+", "+-++", "--++"}));
}

TEST(SyzNeeds, AFragmentIsFoundByANumberAStringOrAProperty) {
    const ProgramFile file = read_syz("socket(0x1, 0x1, 0x1f)\nsocket(0x1f, 0x1, 0x0)\n"
                                      "openat(0x0, &AUTO='/dev/net/tun\\x00') (fail_nth: 1)\n");
    std::vector<std::string> needs;
    for (const Need& need : needs_of_kernel(file.calls)) {
        needs.push_back(need.fragment + " for " + need.call);
    }
    EXPECT_THAT(needs, testing::UnorderedElementsAre("bluetooth for socket", "tun for openat",
                                                     "fault-injection for openat"));
}

TEST(SyzHelpers, EachCompilesWithJustWhatItCalls) {
    const TemporaryDirectory scratch;
    std::vector<std::string> command = {"cc", "-fsyntax-only", "-Wall", "-Werror",
                                        "-Wno-unused-function"};

    std::string helpers;
    for (const auto& file : fs::directory_iterator(BATON_TESTS_DIR "/../guest/helpers")) {
        helpers += read_file(file.path());
    }

    for (const std::string_view line : lines_of(helpers)) {
        if (line.starts_with("static ")) {
            const std::string_view head = line.substr(0, line.find('('));
            const std::string_view name = head.substr(head.find_last_of(" *") + 1);
            command.push_back(scratch.path() / fmt::format("{}.c", name));
            write_file(command.back(), fmt::format("{}{}void *used = {};\n", c_prelude,
                                                   helpers_for(fmt::format("{}(", name)), name));
        }
    }

    const CommandResult result = run_command({command});
    EXPECT_TRUE(result.succeeded) << result.output;
}

} // namespace
} // namespace baton::fuzz
