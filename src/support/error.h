#pragma once

#include <stdexcept>
#include <string>

namespace baton {

enum class ExitStatus {
    Pass = 0,
    Failure = 1,
    BadInput = 2,
    Broken = 3,
    Inconclusive = 4,
};

/// Something that ends a command: its cause, what the user can do about it, and the exit status.
class Error : public std::runtime_error {
public:
    Error(ExitStatus status, const std::string& cause, std::string remedy);

    ExitStatus status() const { return status_; }
    const std::string& remedy() const { return remedy_; }

private:
    ExitStatus status_;
    std::string remedy_;
};

/// The call or one of the user's files is wrong.
Error bad_input(const std::string& cause, std::string remedy);

/// Baton or its environment broke.
Error broken(const std::string& cause, std::string remedy = {});

Error full_disk(const std::string& cause);

/// Whether that is why another program has failed, by what it printed.
bool reports_full_disk(std::string_view output);

/// A system call failed: `action` reads like "write /some/file", and errno gives the rest.
Error system_failure(const std::string& action);

} // namespace baton
