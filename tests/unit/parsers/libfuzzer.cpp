// usage: parser_fuzzer --parser=NAME CORPUS_FOLDER [LIBFUZZER_OPTION...], or with files to check.

#include "parsers/parsers.h"
#include "support/files.h"

#include <fmt/core.h>

namespace {

const baton::Parser* chosen = nullptr;

} // namespace

// libFuzzer ignores what starts with two dashes.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    std::string names;
    for (const baton::Parser* parser : baton::all_parsers()) {
        names += fmt::format("{}\n", parser->name);
        if (*count > 2 && (*arguments)[1] == fmt::format("--parser={}", parser->name)) {
            chosen = parser;
        }
    }
    if (*count == 2 && (*arguments)[1] == std::string_view("--list")) {
        fmt::print("{}", names);
        std::exit(0);
    }
    if (chosen == nullptr) {
        fmt::print(stderr, "usage: parser_fuzzer --parser=NAME CORPUS_FOLDER\nnames:\n{}", names);
        std::exit(2);
    }

    if (const baton::fs::path corpus = (*arguments)[2]; !is_regular_file(corpus)) {
        size_t number = 0;
        for (const std::string& sample : chosen->samples()) {
            baton::write_file(corpus / fmt::format("sample-{}", ++number), sample);
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    chosen->check({reinterpret_cast<const char*>(data), size});
    return 0;
}
