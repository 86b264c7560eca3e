#pragma once

#include "fuzz/calls/program.h"
#include "fuzz/syzkaller/compiler.h"
#include "fuzz/syzkaller/program_text.h"

#include <set>

namespace baton::fuzz::syzlang {

/// Makes a program of written calls, by giving their arguments the types that are described.
class ProgramReader {
public:
    /// It must outlive the reader.
    explicit ProgramReader(Compiler& compiler) : compiler_(compiler) {}

    Call& add(const CallType& type, const WrittenCall& written, const Origin& origin);

    Program& calls() { return calls_; }

    /// Where an argument did not fit its type, and got its default.
    const std::set<unsigned>& misfit_lines() const { return misfit_lines_; }

private:
    Compiler& compiler_;
    Program calls_;
    std::map<std::string, Variable> variables_;
    std::set<unsigned> misfit_lines_;
};

} // namespace baton::fuzz::syzlang
