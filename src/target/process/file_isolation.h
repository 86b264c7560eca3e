#pragma once

#include "support/process.h"
#include "target/process/mailbox.h"

namespace baton {

/// Keeps the files that a run changes from the next run, and from other jobs that run the same
/// test. runtime/posix/io/journal.h is the other half.
class FileIsolation {
public:
    /// `identity` is equal for all jobs of one test.
    FileIsolation(ProgramMailbox& mailbox, std::string_view identity);

    /// Calls `run`, and then undoes its changes, even if it throws. Unless the test is known to
    /// change no file, other jobs wait meanwhile.
    void isolate(const std::function<void()>& run);

private:
    void set_lock(short type) const;
    void undo();

    ProgramMailbox& mailbox_;
    TemporaryDirectory copies_;
    /// Each test has one byte of this file as its lock.
    Descriptor locks_;
    off_t lock_offset_;
    bool has_run_ = false;
    bool changes_files_ = false;
};

} // namespace baton
