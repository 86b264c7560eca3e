#include "fixtures/checks.h"
#include "support/files.h"
#include "support/json_text.h"
#include "support/process.h"
#include "support/unicode.h"

#include <csignal>
#include <fcntl.h>
#include <sys/file.h>

namespace baton {
namespace {

using Pieces = std::vector<std::string_view>;

TEST(Text, SplitsIntoPiecesAndLines) {
    EXPECT_EQ(split(",a,,b", ','), (Pieces{"", "a", "", "b"}));
    EXPECT_EQ(lines_of("a\r\n\nb"), (Pieces{"a", "", "b"}));
    EXPECT_EQ(lines_of("a\n"), Pieces{"a"});
    EXPECT_EQ(lines_of(""), Pieces());
}

TEST(Text, TrimsIndentsAndTakesTheEnd) {
    EXPECT_EQ(trim(" \ta b\r\n"), "a b");
    EXPECT_EQ(trim(" \n"), "");
    EXPECT_EQ(indent("a\n\nb", "> "), "> a\n\n> b\n");
    EXPECT_EQ(last_lines("a\nb\nc\n", 2), "b\nc\n");
    EXPECT_EQ(last_lines("a", 2), "a");
    EXPECT_EQ(last_lines("a", 0), "");
}

TEST(Text, PrintableKeepsTextAndEscapesTheRest) {
    EXPECT_EQ(printable("größe €\t😀\n"), "größe €\t😀\n");
    EXPECT_EQ(printable("\x1b[2J\r\x7f"), R"(\x1b[2J\x0d\x7f)");
    EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");
    EXPECT_EQ(printable("\xe0\x80\xaf"), R"(\xe0\x80\xaf)");
    EXPECT_EQ(printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");
    EXPECT_EQ(printable("\xe2\x82"), R"(\xe2\x82)");
}

TEST(Text, PrintableShowsInvisibleCharacters) {
    EXPECT_EQ(printable("a\u202eb\u202c\u2066\u2069\u200f"), R"(a\u202eb\u202c\u2066\u2069\u200f)");
    EXPECT_EQ(printable("\u200b\u00ad\ufeff\u3164\u2028"), R"(\u200b\u00ad\ufeff\u3164\u2028)");
    EXPECT_EQ(printable("\U000e0041\uffff"), R"(\U000e0041\uffff)");
    EXPECT_EQ(printable("o\u0308 \u05d0 \u2764\ufe0f"), "o\u0308 \u05d0 \u2764\ufe0f");
}

TEST(Text, UnescapedUndoesOnlyEscapesBeyondAscii) {
    EXPECT_EQ(unescaped(R"(gr\u00f6\xc3\x9fe \U0001f600)"), "größe 😀");
    for (const char* text : {R"('\x41')", R"(\u00f)", R"(\ud800)", R"(\Uffffffff)", "\\"}) {
        EXPECT_EQ(unescaped(text), text);
    }
}

TEST(Text, IsMeasuredAndCutByColumns) {
    EXPECT_EQ(display_width("größe 数量 o\u0308"), 12);
    EXPECT_EQ(first_columns("数量", 3), "数");
    EXPECT_EQ(first_columns("o\u0308x", 1), "o\u0308");
    EXPECT_EQ(last_columns("数量", 3), "量");
    EXPECT_EQ(last_columns("o\u0308x", 1), "x");
    EXPECT_EQ(padded("数", 4), "数  ");
    EXPECT_EQ(without_last_character("a数"), "a");
}

TEST(Text, JsonKeepsInvisibleCharactersAsEscapes) {
    const Json value = "größe\u200b\x7f\U000e0041";
    EXPECT_EQ(json_text(value), "\"größe\\u200b\\u007f\\udb40\\udc41\"\n");
    EXPECT_EQ(Json::parse(json_text(value)), value);
}

TEST(Text, CountsInEnglish) {
    EXPECT_EQ(counted(0, "run"), "0 runs");
    EXPECT_EQ(counted(1, "run"), "1 run");
    EXPECT_EQ(counted(999, "switch"), "999 switches");
    EXPECT_EQ(counted(1234567, "access"), "1,234,567 accesses");
}

TEST(Text, AShellReadsAQuotedWordBack) {
    EXPECT_EQ(shell_word("out/failure-1.toml"), "out/failure-1.toml");

    for (const std::string word : {"", "a b", "it's", "$HOME", "*", "~", "a\\\"b"}) {
        const std::string script = "printf '[%s]' " + shell_word(word);
        EXPECT_EQ(run_command({.arguments = {"sh", "-c", script}}).output, "[" + word + "]\n");
    }
}

TEST(Files, WritingCreatesFoldersReplacesAndLeavesNoDraft) {
    const TemporaryDirectory folder;
    const fs::path path = folder.path() / "a" / "b" / "file";
    const std::string contents("x\0y", 3);

    write_file(path, std::string(100000, 'o'));
    EXPECT_EQ(read_file(path).size(), 100000);
    write_file(path, contents);

    EXPECT_EQ(read_file(path), contents);
    EXPECT_EQ(std::distance(fs::directory_iterator(path.parent_path()), {}), 1);
}

TEST(Files, AFailedWriteSaysWhereAndLeavesNoDraft) {
    const TemporaryDirectory folder;
    const fs::path path = folder.path() / "taken";
    fs::create_directory(path);

    EXPECT_CONTAINS(error_of(ExitStatus::Broken, [&] { write_file(path, "x"); }), path.string());
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AMissingOneIsBadInputOnlyIfTheUserNamedIt) {
    const TemporaryDirectory folder;
    const fs::path path = folder.path() / "none";

    EXPECT_FALSE(try_read_file(path));
    EXPECT_CONTAINS(error_of(ExitStatus::Broken, [&] { read_file(path); }), path.string());
    EXPECT_CONTAINS(bad_input_of([&] { read_input_file(path, "schedule"); }), "the schedule");
}

TEST(Files, ATemporaryFolderGoesWithAllThatItHolds) {
    fs::path path;
    {
        const TemporaryDirectory folder;
        path = folder.path();
        write_file(path / "a" / "b", "x");
    }

    EXPECT_FALSE(fs::exists(path));
}

TEST(Files, ALockLastsAsLongAsItsDescriptors) {
    const TemporaryDirectory folder;
    const fs::path path = folder.path() / "lock";
    const auto must_not_wait = [] {
        throw std::logic_error("it had to wait");
    };
    Descriptor first = lock_file(path, LockMode::Shared, must_not_wait);
    Descriptor second = lock_file(path, LockMode::Shared, must_not_wait);

    const Descriptor exclusive = lock_file(path, LockMode::Exclusive, [&] {
        first = {};
        second = {};
    });

    EXPECT_FALSE(first);
    EXPECT_NE(flock(open_file(path, O_RDONLY).get(), LOCK_SH | LOCK_NB), 0);
}

TEST(Processes, GiveBothStreamsAndHowTheyEnded) {
    const CommandResult result =
        run_command({.arguments = {"sh", "-c", "cat; echo out; printf err >&2; exit 3"}});

    EXPECT_EQ(result.output, "out\nerr\n");
    EXPECT_FALSE(result.succeeded);
    EXPECT_TRUE(run_command({.arguments = {"true"}}).succeeded);
}

TEST(Processes, StartInTheirFolderWithTheirEnvironment) {
    const TemporaryDirectory folder;
    write_file(folder.path() / "here", "found\n");

    const CommandResult result =
        run_command({.arguments = {"sh", "-c", "cat here; echo $KEPT ${DROPPED-unset}"},
                     .directory = folder.path(),
                     .environment = {"KEPT=a=b", "DROPPED=1", "DROPPED"}});

    EXPECT_EQ(result.output, "found\na=b unset\n");
}

TEST(Processes, AChildEndsWithItsObject) {
    pid_t pid = 0;
    {
        Child child({.arguments = {"sleep", "1000"}}, open_file("/dev/null", O_WRONLY));
        pid = child.pid();
        EXPECT_FALSE(child.poll());
    }

    EXPECT_NE(kill(pid, 0), 0);
}

TEST(Processes, AMissingProgramIsNamedWithItsPackage) {
    constexpr const char* name = "baton-no-such-program";

    EXPECT_TRUE(find_program("sh"));
    EXPECT_FALSE(find_program("/"));
    EXPECT_CONTAINS(error_of(ExitStatus::Broken, [] { run_command({.arguments = {name}}); }), name);
    EXPECT_CONTAINS(error_of(ExitStatus::Broken, [] { require_program(name, "some-package"); }),
                    "apt install some-package");
}

} // namespace
} // namespace baton
