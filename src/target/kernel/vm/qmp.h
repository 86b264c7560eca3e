#pragma once

#include "support/files.h"

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace baton {

/// QEMU's machine protocol, over a connected socket. Whatever goes wrong is an Error.
class Qmp {
public:
    /// Waits for QEMU's greeting. When QEMU closes the socket, `on_end` may throw a better Error.
    Qmp(Descriptor socket, std::function<void()> on_end);

    /// Returns the command's result. `attachment`, if given, is sent along as a descriptor.
    nlohmann::json execute(const std::string& command, const nlohmann::json& arguments,
                           const Descriptor* attachment = nullptr);

    void execute(const std::string& command);

    /// Writes the devices' state, but none of the shared memory, at the file's current offset.
    void save_state(const Descriptor& file);

    /// The reverse, for a QEMU that was started with `-incoming defer` and has inherited the file.
    void load_state(const Descriptor& file);

private:
    [[noreturn]] void report_end() const;
    nlohmann::json receive();
    void migrate(const std::string& command, const std::string& uri);

    Descriptor socket_;
    std::function<void()> on_end_;
    std::string pending_;
    /// From the latest event on it.
    std::string migration_status_;
};

} // namespace baton
