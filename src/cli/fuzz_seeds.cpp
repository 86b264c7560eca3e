#include "cli/fuzz_seeds.h"

#include "fuzz/calls/encoder.h"
#include "fuzz/calls/seeds.h"
#include "support/text.h"
#include "target/process/build/program.h"

#include <fmt/format.h>

namespace baton {

std::vector<std::string> inputs_from_seed(TestOptions test, const fuzz::Descriptions& all,
                                          Progress& progress) {
    if (kind_of_test(test.test, test.compiler_flags) != TestKind::TestCase) {
        throw bad_input(test.test + " is a program, and a seed has to be a test case",
                        "Give it alone, without --kernel, to fuzz the bytes that it reads.");
    }

    test.target.logs_calls = true;
    test.isolation = Isolation::Snapshot;
    const Run run = open_target(test, progress)->execute({});
    fuzz::Seed seed = fuzz::fit_calls(run.calls, all);
    if (seed.program.empty() || !fuzz::encode(seed.program, all)) {
        throw bad_input("no description fits the calls of the seed " + test.test,
                        "Add their subsystem to --only, or describe them with --descriptions.");
    }

    const std::string rest =
        seed.unknown.empty()
            ? ""
            : fmt::format(" Left out: system calls number {}.", fmt::join(seed.unknown, ", "));
    progress.say(printable(
        fmt::format("Took {} from {}.{}", counted(seed.program.size(), "call"), test.test, rest)));

    std::vector<std::string> inputs;
    if (fuzz::is_race(seed.program)) {
        inputs.push_back(fuzz::to_text(seed.program));
    }
    for (fuzz::Call& call : seed.program) {
        call.place = BATON_IN_THREAD_1;
    }
    inputs.insert(inputs.begin(), fuzz::to_text(seed.program));
    return inputs;
}

} // namespace baton
