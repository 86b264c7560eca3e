// Which of a kernel's options a program needs. Each config fragment that Baton ships says which
// calls need it, in comments of the form "# Needed by PATTERN". A pattern is a glob for the call's
// summary:
//
//     ioctl$TIOCSETD(r, 0x5423, &0xf)
//     openat$tun(0xffffffffffffff9c, "/dev/net/tun", 0x0, 0x0) (fail_nth)

#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz {

struct Need {
    /// As --config takes it, and its text.
    std::string fragment;
    std::string_view settings;
    /// The name of the first call that needs it.
    std::string call;
};

std::vector<Need> needs_of_kernel(const Program& program);

} // namespace baton::fuzz
