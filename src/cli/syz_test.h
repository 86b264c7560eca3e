#pragma once

#include "cli/test_options.h"
#include "fuzz/syzkaller/threads.h"

namespace baton {

/// A program of syzkaller's, which runs as the test case that is written from it.
class SyzTest {
public:
    /// Reads `options.test`, with the checkout that the options or the environment name.
    SyzTest(TestOptions options, Progress& progress);

    const fuzz::ProgramFile& file() const { return file_; }

    /// With what every such program needs.
    const TestOptions& options() const { return options_; }

    /// The calls that the options say are async. Empty if they say nothing.
    fuzz::AsyncCalls given_async_calls() const;

    std::unique_ptr<Target> open_race(const fuzz::AsyncCalls& async);

    /// `source` has been written from the program, or from some of it.
    std::unique_ptr<Target> open_source(std::string_view source);

    /// Once a target has been opened: what its kernel lacks, as a clause. Empty if it has all.
    const std::string& lack() const { return lack_; }

private:
    void check_kernel();

    TestOptions options_;
    Progress& progress_;
    fuzz::ProgramFile file_;
    std::vector<std::string> warnings_;
    std::string lack_;
    bool has_opened_ = false;
};

/// The race that the options or the program itself ask for.
std::unique_ptr<Target> open_syz_test(const TestOptions& options, Progress& progress);

} // namespace baton
