#include "model/run_file.h"

#include "fixtures/checks.h"
#include "fixtures/toy_target.h"
#include "report/diagram.h"
#include "report/json.h"
#include "report/text.h"

#include <nlohmann/json.hpp>
#include <zstd.h>

namespace baton {
namespace {

using nlohmann::json;

/// All that `baton show` can print of a run.
std::string everything_about(const Run& run, const CodeMap& code) {
    const Trace trace(run, code);
    const CallTree& calls = trace.calls();
    const ListOptions options = {.housekeeping = Housekeeping::Show, .everything = true};
    return run_json(calls, list_records(calls, options), Verdict::Pass, std::nullopt);
}

class RunFile : public testing::Test {
protected:
    RunFile() : target_(two_increments(0)) {
        run_ = target_.execute(
            {.actions = {target_.switch_before("thread 1: main > increment: write x", thread_2)}});
        run_.output = std::string("a\0\xff\n", 4);
        run_.console = "[0.1] \xfe\n";
        run_.failure = {.kind = "warning", .title = "WARNING in \xfd", .report = "a report\n"};
        run_.losses = {.records = 1, .time_outs = 2};

        const Trace trace(run_, target_.code());
        bytes_ = format_run(trace.calls(), "test.c");
    }

    /// The file, made anew with one entry changed.
    std::string with(const std::string& key, const json& value) const {
        std::vector<uint8_t> contents(ZSTD_getFrameContentSize(bytes_.data(), bytes_.size()));
        ZSTD_decompress(contents.data(), contents.size(), bytes_.data(), bytes_.size());

        json file = json::from_cbor(contents);
        file[key] = value;
        contents = json::to_cbor(file);

        std::string bytes(ZSTD_compressBound(contents.size()), '\0');
        bytes.resize(
            ZSTD_compress(bytes.data(), bytes.size(), contents.data(), contents.size(), 1));
        return bytes;
    }

    static std::string problem_in(const std::string& bytes) {
        return bad_input_of([&] { parse_run(bytes, "a.run"); });
    }

    ToyTarget target_;
    baton::Run run_;
    std::string bytes_;
};

TEST_F(RunFile, ShowsTheSameWithoutItsBuild) {
    const SavedRun saved = parse_run(bytes_, "a.run");

    EXPECT_EQ(everything_about(saved.run, *saved.code), everything_about(run_, target_.code()));
    EXPECT_EQ(saved.test, "test.c");
    EXPECT_EQ(saved.run.output, run_.output);
    EXPECT_EQ(saved.run.console, run_.console);
    EXPECT_EQ(saved.code->rules().size(), target_.code().rules().size());
}

TEST_F(RunFile, OneThatIsCutShortAnywhereIsRefused) {
    for (size_t size = 0; size < bytes_.size(); ++size) {
        EXPECT_CONTAINS(problem_in(bytes_.substr(0, size)), "a.run is not a saved run");
    }
}

TEST_F(RunFile, AFlippedByteNeverGivesAnotherRun) {
    const std::string expected = everything_about(run_, target_.code());

    for (size_t place = 0; place < bytes_.size(); ++place) {
        std::string damaged = bytes_;
        damaged[place] = static_cast<char>(~damaged[place]);

        try {
            const SavedRun saved = parse_run(damaged, "a.run");
            EXPECT_EQ(everything_about(saved.run, *saved.code), expected) << "byte " << place;
        } catch (const Error& error) {
            EXPECT_EQ(error.status(), ExitStatus::BadInput) << "byte " << place;
        }
    }
}

TEST_F(RunFile, RefusesWhatIsNoRun) {
    EXPECT_CONTAINS(problem_in("format = 1\n"), "does not start like one");
    EXPECT_CONTAINS(problem_in(with("kind", "shopping list")), "holds something else");
    EXPECT_CONTAINS(problem_in(with("symbols", 7)), "missing or damaged");
    EXPECT_CONTAINS(problem_in(with("contexts", 1)), "trace is damaged");
    EXPECT_CONTAINS(problem_in(with("records", json::binary({1, 2, 3}))), "trace is damaged");
}

TEST_F(RunFile, RefusesANewerFormatButNotAnAddedEntry) {
    EXPECT_CONTAINS(problem_in(with("format", run_format + 1)), "Use a newer Baton");
    EXPECT_EQ(parse_run(with("added", 1), "a.run").test, "test.c");
}

TEST(RunSample, OfFormat1OpensWhole) {
    const SavedRun saved = read_run(BATON_TESTS_DIR "/formats/run-1.run");
    const Trace trace(saved.run, *saved.code);
    const CallTree& calls = trace.calls();
    const std::string listing = listing_text(list_records(calls, {}));

    EXPECT_EQ(saved.test, "dup-vs-close.c");
    EXPECT_EQ(saved.run.output, "dup(3) = 3\n");
    EXPECT_EQ(saved.run.context_count, 2);
    EXPECT_EQ(saved.run.records.size(), 131);
    EXPECT_EQ(count_preemptions(saved.run), 1);
    EXPECT_FALSE(saved.run.failure);

    EXPECT_CONTAINS(listing, "__get_unused_fd_flags > alloc_fd: lock files->file_lock");
    EXPECT_CONTAINS(listing, "fs/file.c:499");
    EXPECT_CONTAINS(listing, "[common lock files->file_lock]");
    EXPECT_CONTAINS(draw_diagram(calls), "write fdt->fd[fd]");
}

} // namespace
} // namespace baton
