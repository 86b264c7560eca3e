#include "cli/fuzz_calls.h"

#include "cli/syz_test.h"
#include "fuzz/calls/arrangement.h"
#include "fuzz/calls/encoder.h"
#include "fuzz/calls/seeds.h"
#include "support/text.h"
#include "target/process/build/program.h"
#include "target/test/source_file.h"

#include <fmt/format.h>

namespace baton {
namespace {

void describe_seed(const fuzz::Program& seed, const std::string& path, const std::string& left_out,
                   Progress& progress) {
    progress.say(printable(fmt::format("Took {} from {}.{}", counted(seed.size(), "call"), path,
                                       left_out.empty() ? "" : " Left out: " + left_out + ".")));
}

} // namespace

CampaignCalls::CampaignCalls(const TestOptions& test, std::span<const std::string> only,
                             std::span<const fs::path> files, Progress& progress) {
    if (test.syzkaller.empty()) {
        own_ = fuzz::load_descriptions(only, files, test.compiler_flags);
        return;
    }
    if (!files.empty()) {
        throw bad_input("a campaign takes its calls from --descriptions or from --syzkaller",
                        "Leave one out. Calls of your own can be added to the checkout.");
    }

    of_syzkaller_ = std::make_unique<fuzz::FuzzedCalls>(test.syzkaller, only);
    progress.say(fmt::format("Took {} of syzkaller's, and skipped {} that Baton does not make.",
                             counted(descriptions().calls.size(), "call"),
                             of_syzkaller_->skipped()));
    for (const std::string& mistake : of_syzkaller_->mistakes()) {
        progress.say("Warning: " + printable(mistake));
    }
}

const fuzz::Descriptions& CampaignCalls::descriptions() const {
    return of_syzkaller_ ? of_syzkaller_->descriptions() : own_;
}

fuzz::Notation CampaignCalls::notation() {
    return of_syzkaller_ ? of_syzkaller_->notation() : fuzz::notation_of_calls(own_);
}

fuzz::Program CampaignCalls::program_of_syz_file(const std::string& path, Progress& progress) {
    std::vector<std::string> left_out;
    fuzz::Program seed = of_syzkaller_->read_seed(path, left_out);
    if (seed.empty()) {
        throw bad_input("Baton makes none of the calls of the seed " + path + " when it fuzzes",
                        "Leave it out, or search it with `baton explore`.");
    }

    describe_seed(seed, path, fmt::to_string(fmt::join(left_out, ", ")), progress);
    return seed;
}

fuzz::Program CampaignCalls::program_of_test_case(TestOptions test, Progress& progress) const {
    if (kind_of_test(test.test, test.compiler_flags) != TestKind::TestCase) {
        throw bad_input(test.test + " is a program, and a seed has to be a test case",
                        "Give it alone, without --kernel, to fuzz the bytes that it reads.");
    }

    test.target.logs_calls = true;
    test.isolation = Isolation::Snapshot;
    const Run run = open_target(test, progress)->execute({});
    fuzz::Seed seed = fuzz::fit_calls(run.calls, own_);
    if (seed.program.empty() || !fuzz::encode(seed.program, own_)) {
        throw bad_input("no description fits the calls of the seed " + test.test,
                        "Add their subsystem to --only, or describe them with --descriptions.");
    }

    const std::string left_out =
        seed.unknown.empty() ? ""
                             : fmt::format("system calls number {}", fmt::join(seed.unknown, ", "));
    describe_seed(seed.program, test.test, left_out, progress);
    return std::move(seed.program);
}

std::vector<std::string> CampaignCalls::inputs_from_seed(const TestOptions& test,
                                                         Progress& progress) {
    if (is_syz_program(test.test) != (of_syzkaller_ != nullptr)) {
        throw of_syzkaller_ ? bad_input(test.test + " is no .syz program, as a seed has to be here",
                                        "Leave it out, or leave --syzkaller out.")
                            : bad_input(test.test + " is a seed for the calls of syzkaller",
                                        "Name a checkout of it with --syzkaller DIR.");
    }

    fuzz::Program seed = of_syzkaller_ ? program_of_syz_file(test.test, progress)
                                       : program_of_test_case(test, progress);
    const fuzz::Notation stored = notation();
    std::vector<std::string> inputs;
    for (const fuzz::Program& race :
         fuzz::is_race(seed) ? std::vector<fuzz::Program>{seed} : fuzz::races_of_neighbours(seed)) {
        inputs.push_back(stored.write(race));
    }
    for (fuzz::Call& call : seed) {
        call.place = BATON_IN_THREAD_1;
    }
    inputs.insert(inputs.begin(), stored.write(seed));
    return inputs;
}

} // namespace baton
