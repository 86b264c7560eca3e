#pragma once

#include "cli/test_options.h"
#include "fuzz/calls/program.h"
#include "fuzz/syzkaller/fuzzed_calls.h"

namespace baton {

/// The calls that a campaign makes: those of `.calls` files, or with --syzkaller that tool's.
class CampaignCalls {
public:
    CampaignCalls(const TestOptions& test, std::span<const std::string> only,
                  std::span<const fs::path> files, Progress& progress);

    const fuzz::Descriptions& descriptions() const;
    fuzz::Notation notation();

    /// The inputs that a campaign starts with for a seed, which is `test.test`.
    std::vector<std::string> inputs_from_seed(const TestOptions& test, Progress& progress);

private:
    fuzz::Program program_of_test_case(TestOptions test, Progress& progress) const;
    fuzz::Program program_of_syz_file(const std::string& path, Progress& progress);

    fuzz::Descriptions own_;
    std::unique_ptr<fuzz::FuzzedCalls> of_syzkaller_;
};

} // namespace baton
