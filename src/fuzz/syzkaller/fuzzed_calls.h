#pragma once

#include "fuzz/calls/program.h"
#include "fuzz/syzkaller/compiler.h"

#include <set>

namespace baton::fuzz {

/// The calls of a checkout of syzkaller that a campaign makes.
class FuzzedCalls {
public:
    /// Each of `only` is a file of descriptions, without its .txt, or a glob for the names of
    /// calls. With none, all are taken. One that fits nothing is bad input.
    FuzzedCalls(const fs::path& checkout, std::span<const std::string> only);

    /// Reads a .syz file, whose calls are made from then on too. Those that the fuzzer cannot make
    /// are left out, and their names are added to `left_out`.
    Program read_seed(const fs::path& path, std::vector<std::string>& left_out);

    const Descriptions& descriptions() const { return all_; }

    /// It must outlive the result.
    Notation notation();

    /// How many of the calls that were asked for the fuzzer does not make.
    size_t skipped() const { return skipped_; }

    /// What is not understood in the descriptions of some of those, each with its file and line.
    const std::set<std::string>& mistakes() const { return mistakes_; }

private:
    bool can_make(const syzlang::Declaration& call) const;
    bool add(std::string_view name);
    std::string result_of(std::string_view name);
    void add_makers();
    Program read(std::string_view text);

    syzlang::Checkout checkout_;
    Descriptions all_;
    syzlang::Compiler compiler_{checkout_, all_};
    std::map<std::string, const CallType*, std::less<>> calls_;
    size_t skipped_ = 0;
    std::set<std::string> mistakes_;
};

} // namespace baton::fuzz
