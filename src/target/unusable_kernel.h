#pragma once

#include "support/error.h"

namespace baton {

/// The kernel under test does not get as far as a test. Baton and this machine may well be sound,
/// so a bisection skips that commit and goes on.
class UnusableKernel : public Error {
public:
    using Error::Error;

    explicit UnusableKernel(const std::string& cause)
        : Error(ExitStatus::Broken, cause,
                "Check the patches and options that the kernel was built with.") {}
};

} // namespace baton
