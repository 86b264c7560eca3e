#include "support/error.h"

#include "support/text.h"

#include <cerrno>
#include <cstring>
#include <utility>

namespace baton {

Error::Error(ExitStatus status, const std::string& cause, std::string remedy)
    : std::runtime_error(cause), status_(status), remedy_(std::move(remedy)) {}

Error bad_input(const std::string& cause, std::string remedy) {
    return {ExitStatus::BadInput, cause, std::move(remedy)};
}

Error broken(const std::string& cause, std::string remedy) {
    return {ExitStatus::Broken, cause, std::move(remedy)};
}

Error full_disk(const std::string& cause) {
    return broken(cause, "Free some disk space and run the command again.");
}

bool reports_full_disk(std::string_view output) {
    return contains(output, "No space left on device") || contains(output, "Disk quota exceeded");
}

Error system_failure(const std::string& action) {
    const int code = errno;
    const std::string cause = "cannot " + action + ": " + std::strerror(code);
    return code == ENOSPC || code == EDQUOT ? full_disk(cause) : broken(cause);
}

} // namespace baton
