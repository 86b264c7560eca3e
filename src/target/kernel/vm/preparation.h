#pragma once

#include "symbols/kernel_symbols.h"
#include "target/kernel/modules/modules.h"
#include "target/kernel/vm/snapshot.h"

namespace baton {

/// What came of the first request to a VM.
struct FirstReply {
    bool has_come = false;
    bool was_reset = false;
    std::string output;
};

/// Makes the request that the mailbox describes, and waits for up to `time_out` once it is taken
/// up.
FirstReply request_first_reply(Qemu& qemu, const SharedRam& shared, double time_out);

/// The set-up script and the host's mkfs programs that it names, with the libraries that are not
/// among `guest_libraries`. Nothing if `script` is empty.
std::vector<GuestFile> setup_files(const std::string& script,
                                   const std::vector<std::string>& guest_libraries);

/// What is done in a VM between its boot and its first test.
struct Preparation {
    std::vector<BuiltModule> modules;
    std::vector<Disk> disks;
    /// The script's path, for messages, and setup_files().
    std::string script;
    std::vector<GuestFile> files;
    double time_out = 0;
};

/// Does that, moves the snapshot on to the result, and adds the modules to `symbols`. A module
/// that does not load and a script that fails are bad input.
void prepare(Snapshot& snapshot, Preparation preparation, KernelSymbols& symbols);

} // namespace baton
