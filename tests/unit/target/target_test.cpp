// What all targets share: output, hangs and loading a test case.

#include "fixtures/checks.h"
#include "fixtures/toy_target.h"
#include "target/kernel/sched_ext.h"
#include "target/output_capture.h"
#include "target/test/test_case.h"

namespace baton {
namespace {

CapturedOutput capture(const std::string& pattern, std::string_view output, size_t piece = 4096) {
    const OutputPattern compiled(pattern);
    OutputCapture capture(&compiled);
    for (size_t start = 0; start < output.size(); start += piece) {
        capture.append(output.substr(start, piece));
    }
    return std::move(capture).finish();
}

bool matches(const std::string& pattern, const std::string& output) {
    return capture(pattern, output).match.has_value();
}

std::string log_lines(size_t count) {
    std::string text;
    for (size_t line = 0; line < count; ++line) {
        text += std::string(1023, '0') + "\n";
    }
    return text;
}

TEST(OutputPattern, MatchesWithinOneLine) {
    EXPECT_TRUE(matches(R"(^dup\(3\) = (3|5)$)", "first\ndup(3) = 3\r\nlast"));
    EXPECT_TRUE(matches("late", std::string("\0late", 5)));
    EXPECT_TRUE(matches("^a*b$", std::string(200000, 'a') + "b"));
    EXPECT_FALSE(matches("first.*last", "first\nlast\n"));
    EXPECT_FALSE(matches("x", ""));
}

TEST(OutputPattern, KnowsTheUsualClasses) {
    EXPECT_TRUE(matches(R"(^\w+\s\d+\D$)", "uid 10;"));
    EXPECT_TRUE(matches(R"(^[\d.]+$)", "1.5"));
    EXPECT_TRUE(matches(R"(^\\d$)", R"(\d)"));
    EXPECT_FALSE(matches(R"(\d)", "d"));
}

TEST(OutputPattern, KnowsThemInsideBracketsToo) {
    EXPECT_TRUE(matches(R"(^[\w.]+$)", "file_1.c"));
    EXPECT_TRUE(matches(R"(^a[\s,]b$)", "a b"));
    EXPECT_TRUE(matches(R"(^[[:alpha:]\d]+$)", "a1"));
}

TEST(OutputPattern, TakesBracketsAsGrepDoes) {
    EXPECT_TRUE(matches(R"([/\]\d+)", "a/12"));
    EXPECT_TRUE(matches(R"([/\]\d+)", R"(a\12)"));
    EXPECT_FALSE(matches(R"([/\]\d+)", "a/d"));
    EXPECT_TRUE(matches(R"(^[]\d]+$)", "1]2"));
    EXPECT_TRUE(matches(R"(^[^]\d]\d$)", "a1"));
    EXPECT_FALSE(matches(R"(^[^]\d]\d$)", "11"));
    EXPECT_TRUE(matches(R"(^[[.].]\d]+$)", "]7"));
    EXPECT_TRUE(matches(R"(^[[]\d$)", "[7"));
    EXPECT_TRUE(matches(R"(^\[\d\]$)", "[7]"));
    EXPECT_FALSE(matches(R"([\\d])", "7"));
}

TEST(OutputPattern, ReadsCharactersWhereALineIsUtf8) {
    EXPECT_TRUE(matches("caf[éè] bad", "café bad"));
    EXPECT_TRUE(matches("^caf. É{2}$", "café ÉÉ"));
    EXPECT_FALSE(matches("caf[éè]", "cafà"));
    EXPECT_TRUE(matches("a.*BAD", "a\xff BAD"));
    EXPECT_TRUE(matches("caf[éè] .* bad", "café \xff bad"));
    EXPECT_TRUE(matches("caf\xe9$", "caf\xe9"));
    EXPECT_FALSE(matches("caf\xe9$", "caf\xe8"));
    EXPECT_TRUE(matches("first\nsecond", "the second"));
}

TEST(OutputPattern, OneThatIsNoneIsBadInput) {
    EXPECT_CONTAINS(bad_input_of([] { matches("dup(3", ""); }), "no regular expression");
    EXPECT_CONTAINS(bad_input_of([] { matches("[[:a", ""); }), "no regular expression");
}

TEST(OutputCapture, MatchesALineThatItDrops) {
    const CapturedOutput output = capture("^BAD", log_lines(600) + "BAD 7\n" + log_lines(600));

    EXPECT_EQ(output.match.value_or(Failure()).report, "BAD 7\n");
    EXPECT_EQ(output.text.find("BAD"), std::string::npos);
}

TEST(OutputCapture, MatchesWithinALineOfAnyLength) {
    const std::string half((1 << 20) - 1, 'a');

    EXPECT_TRUE(matches("BAD", half + "BAD" + half));
    EXPECT_TRUE(matches("b$", half + half + half + "b"));
    EXPECT_FALSE(matches("^a|a$", "b" + half + half + half + "b\n"));
}

TEST(OutputCapture, KeepsTheSameTextHoweverTheOutputIsSplit) {
    const std::string output = "first\n" + log_lines(3000) + "last\n";
    const CapturedOutput kept = capture("BAD", output, 1000);

    EXPECT_TRUE(kept.text.starts_with("first\n") && kept.text.ends_with("\nlast\n"));
    EXPECT_LT(kept.text.size(), (1 << 20) + 100);
    for (const size_t piece : {size_t{65536}, size_t{1 << 20}, output.size()}) {
        const CapturedOutput other = capture("BAD", output, piece);
        EXPECT_TRUE(other.text == kept.text);
        EXPECT_EQ(other.dropped_bytes, kept.dropped_bytes);
    }
}

TEST(OutputCapture, TellsApartOutputsThatDifferOnlyInWhatItDrops) {
    EXPECT_FALSE(capture("BAD", log_lines(600) + "1\n" + log_lines(600)).text ==
                 capture("BAD", log_lines(600) + "2\n" + log_lines(600)).text);
}

TEST(Hang, SaysWhereEachUnfinishedThreadIs) {
    const ToyThread done = [](Toy& toy) {
        toy.write("x", 1);
    };
    const ToyThread stuck = [](Toy& toy) {
        toy.call("pipe_read", [&] { toy.sleep_on("pipe"); });
    };
    ToyTarget target({.threads = {done, stuck}});

    const Failure failure = target.execute({}).failure.value_or(Failure());

    EXPECT_EQ(failure.kind, "hang");
    EXPECT_EQ(failure.title, "hang in thread 2 (main)");
    EXPECT_CONTAINS(failure.report, "thread 2 sleeps in pipe_read");
    EXPECT_LACKS(failure.report, "thread 1");
}

class Loading : public testing::Test {
protected:
    static std::string threads(std::initializer_list<int> numbers) {
        std::string source;
        for (const int number : numbers) {
            source += "void test_thread" + std::to_string(number) + "(void) {}\n";
        }
        return source;
    }

    TestCase load(const std::string& name, const std::string& contents,
                  const std::vector<std::string>& flags = {}) const {
        write_file(folder_.path() / name, contents);
        return load_test_case(folder_.path() / name, flags);
    }

    std::string problem_in(const std::string& source) const {
        return bad_input_of([&] { load("t.c", source); });
    }

    TemporaryDirectory folder_;
};

TEST_F(Loading, TakesCWithItsHeadersAndFlagsAndTheSameWhenBuilt) {
    write_file(folder_.path() / "odd name" / "third.h", "void THIRD(void) {}\n");

    const TestCase test =
        load("odd name/t.c", threads({1, 2}) + "#include <third.h>\n", {"-DTHIRD=test_thread3"});

    EXPECT_EQ(test.thread_count, 3);
    EXPECT_FALSE(test.has_constructors);
    EXPECT_EQ(load("t.so", test.image).thread_count, 3);
}

TEST_F(Loading, TakesCxxWithoutExternCAndNoticesConstructors) {
    const TestCase test =
        load("t.cpp", threads({1, 2}) + "extern \"C\" int getpid();\nint pid = getpid();\n");

    EXPECT_EQ(test.thread_count, 2);
    EXPECT_TRUE(test.has_constructors);
}

TEST_F(Loading, ShowsWhyATestDoesNotCompileOrLink) {
    EXPECT_CONTAINS(problem_in("\nnot C at all"), "t.c:2");
    EXPECT_CONTAINS(problem_in(threads({1, 2}) + "void absent(void); void f(void) { absent(); }"),
                    "absent");
}

TEST_F(Loading, NamesTheThreadThatIsMissing) {
    EXPECT_CONTAINS(problem_in("static " + threads({1, 2})), "has no test_thread1");
    EXPECT_CONTAINS(problem_in(threads({1})), "has no test_thread2");
    EXPECT_CONTAINS(problem_in(threads({1, 2, 4})), "has no test_thread3");

    std::string crowd;
    for (int number = 1; number <= 65; ++number) {
        crowd += threads({number});
    }
    EXPECT_CONTAINS(problem_in(crowd), "has 65 threads");
}

TEST(SchedExt, AKernelWithoutItIsRefusedByName) {
    const TemporaryDirectory objects;
    write_file(objects.path() / ".config", "#\n# CONFIG_SCHED_CLASS_EXT is not set\n");
    const Kernel kernel = {.name = "old", .release = "6.1.0", .objects = objects.path()};
    Initramfs initramfs;

    EXPECT_CONTAINS(bad_input_of([&] { add_scheduler(initramfs, kernel); }),
                    "kernel old (Linux 6.1.0) has no sched_ext");
}

TEST_F(Loading, RefusesWhatIsNoTest) {
    EXPECT_CONTAINS(bad_input_of([&] { load("notes.txt", "hello"); }), "neither C or C++ source");
    EXPECT_CONTAINS(bad_input_of([&] { load("empty.so", ""); }), "neither C or C++ source");
    EXPECT_CONTAINS(bad_input_of([&] { load_test_case(folder_.path(), {}); }), "cannot read");
}

} // namespace
} // namespace baton
