#include "target/kernel/vm/qmp.h"

#include "support/error.h"
#include "support/interrupt.h"

#include <array>
#include <cstring>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>

namespace baton {
namespace {

using nlohmann::json;

/// QEMU answers in milliseconds, even on a busy machine.
constexpr int answer_time_out_ms = 60'000;

bool send_line(const Descriptor& socket, std::string line, const Descriptor* attachment) {
    iovec data = {line.data(), line.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control = {};
    msghdr message = {.msg_iov = &data, .msg_iovlen = 1};

    if (attachment != nullptr) {
        message.msg_control = control.data();
        message.msg_controllen = control.size();

        const int number = attachment->get();
        cmsghdr* header = CMSG_FIRSTHDR(&message);
        header->cmsg_len = CMSG_LEN(sizeof number);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        std::memcpy(CMSG_DATA(header), &number, sizeof number);
    }

    return sendmsg(socket.get(), &message, MSG_NOSIGNAL) == std::ssize(line);
}

} // namespace

Qmp::Qmp(Descriptor socket, std::function<void()> on_end)
    : socket_(std::move(socket)), on_end_(std::move(on_end)) {
    receive();
    execute("qmp_capabilities");
}

void Qmp::report_end() const {
    on_end_();
    throw broken("QEMU has ended");
}

json Qmp::receive() {
    size_t end = 0;
    while ((end = pending_.find('\n')) == std::string::npos) {
        pollfd readable = {socket_.get(), POLLIN, 0};
        const int ready = poll(&readable, 1, answer_time_out_ms);
        check_interrupt();
        if (ready == 0) {
            throw broken("QEMU does not answer");
        }
        if (ready < 0) {
            continue;
        }

        std::array<char, 4096> buffer;
        const ssize_t count = read(socket_.get(), buffer.data(), buffer.size());
        if (count <= 0) {
            report_end();
        }
        pending_.append(buffer.data(), static_cast<size_t>(count));
    }

    json message = json::parse(pending_.substr(0, end), nullptr, false);
    pending_.erase(0, end + 1);
    if (!message.is_object()) {
        throw broken("QEMU's monitor sent something that is not JSON");
    }

    if (message.value("event", "") == "MIGRATION") {
        migration_status_ = message["data"].value("status", "");
    }
    return message;
}

json Qmp::execute(const std::string& command, const json& arguments, const Descriptor* attachment) {
    const json request = {{"execute", command}, {"arguments", arguments}};
    if (!send_line(socket_, request.dump() + "\n", attachment)) {
        report_end();
    }

    for (;;) {
        json answer = receive();
        if (answer.contains("return")) {
            return answer["return"];
        }
        if (answer.contains("error")) {
            throw broken(
                fmt::format("QEMU refused {}: {}", command, answer["error"].value("desc", "")));
        }
    }
}

void Qmp::execute(const std::string& command) {
    execute(command, json::object());
}

void Qmp::migrate(const std::string& command, const std::string& uri) {
    json capabilities = json::array();
    for (const char* name : {"x-ignore-shared", "events"}) {
        capabilities.push_back({{"capability", name}, {"state", true}});
    }
    execute("migrate-set-capabilities", {{"capabilities", capabilities}});

    migration_status_.clear();
    execute(command, {{"uri", uri}});
    while (migration_status_ != "completed") {
        if (migration_status_ == "failed" || migration_status_ == "cancelled") {
            throw broken("QEMU could not transfer the VM's state");
        }
        receive();
    }
}

void Qmp::save_state(const Descriptor& file) {
    execute("getfd", {{"fdname", "snapshot"}}, &file);
    migrate("migrate", "fd:snapshot");

    // QEMU announces the end a moment before it lets the VM go on.
    while (execute("query-status", json::object()).value("status", "") == "finish-migrate") {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void Qmp::load_state(const Descriptor& file) {
    migrate("migrate-incoming", fmt::format("fd:{}", file.get()));
}

} // namespace baton
