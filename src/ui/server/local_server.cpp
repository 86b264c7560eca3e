// Whoever can use the page can run the test and write files, so every request needs the token. Host
// and Origin are checked besides, against a site that has its name point at this machine.

#include "ui/server/local_server.h"

#include "support/error.h"
#include "support/text.h"
#include "ui/page.h"
#include "ui/view_json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace baton::ui {
namespace {

using httplib::Request;
using httplib::Response;
using namespace std::chrono_literals;

constexpr const char* loopback = "127.0.0.1";
constexpr size_t largest_request = 64 << 10;

/// Each open page keeps one waiting for a change.
constexpr size_t thread_count = 32;

/// With any port, as an ssh tunnel has one of its own.
bool is_loopback(std::string_view host) {
    const size_t port = host.rfind(':');
    if (port != std::string_view::npos &&
        host.find_first_not_of("0123456789", port + 1) == std::string_view::npos) {
        host = host.substr(0, port);
    }
    return host == loopback || host == "localhost" || host == "[::1]";
}

/// Takes as long whichever character is wrong.
bool is_same_secret(std::string_view given, std::string_view secret) {
    unsigned difference = given.size() == secret.size() ? 0 : 1;
    for (size_t index = 0; index < std::min(given.size(), secret.size()); ++index) {
        difference |= static_cast<unsigned char>(given[index] ^ secret[index]);
    }
    return difference == 0;
}

void refuse(Response& response, int status, const std::string& why) {
    response.status = status;
    response.set_content(why + "\n", "text/plain; charset=utf-8");
}

} // namespace

LocalServer::LocalServer(std::string (*page)()) : token_(random_token()) {
    http_.new_task_queue = [] {
        return new httplib::ThreadPool(thread_count);
    };
    // The library's own choice would let another process share the port.
    http_.set_socket_options([](int socket) {
        const int yes = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http_.set_tcp_nodelay(true);
    http_.set_keep_alive_max_count(1000);
    http_.set_keep_alive_timeout(1);
    http_.set_payload_max_length(largest_request);
    http_.set_default_headers({{"Cache-Control", "no-store"},
                               {"X-Content-Type-Options", "nosniff"},
                               {"X-Frame-Options", "DENY"},
                               {"Referrer-Policy", "no-referrer"}});

    http_.Get("/", [this, page](const Request& request, Response& response) {
        if (admit(request, response)) {
            response.set_content(page(), "text/html; charset=utf-8");
        }
    });
}

LocalServer::~LocalServer() {
    http_.stop();
    if (listener_.joinable()) {
        listener_.join();
    }
}

std::string LocalServer::start(uint16_t wanted) {
    const int port = wanted == 0                            ? http_.bind_to_any_port(loopback)
                     : http_.bind_to_port(loopback, wanted) ? wanted
                                                            : -1;
    if (port < 0) {
        throw bad_input(fmt::format("cannot listen on port {} of {}", wanted, loopback),
                        "Give another --port, or leave it out to get a free one.");
    }

    listener_ = std::thread([this] { http_.listen_after_bind(); });
    while (!http_.is_running()) {
        std::this_thread::sleep_for(1ms);
    }
    return fmt::format("http://{}:{}/?token={}", loopback, port, token_);
}

bool LocalServer::admit(const Request& request, Response& response) const {
    const std::string host = request.get_header_value("Host");
    if (!is_loopback(host) ||
        (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)) {
        refuse(response, 403, "Baton answers only to localhost, and only to its own page.");
        return false;
    }

    const std::string token = request.path == "/" ? request.get_param_value("token")
                                                  : request.get_header_value("X-Baton-Token");
    if (!is_same_secret(token, token_)) {
        refuse(response, 403, "Open the address that `baton gui` printed, with its token.");
        return false;
    }
    return true;
}

httplib::Server::Handler LocalServer::answering(Answer answer) const {
    return [this, answer = std::move(answer)](const Request& request, Response& response) {
        if (!admit(request, response)) {
            return;
        }

        try {
            // The library would compress "application/json", which takes longer than sending it.
            response.set_content(answer(request), "application/json; charset=utf-8");
        } catch (const nlohmann::json::exception& problem) {
            refuse(response, 400, one_line(problem.what()));
        } catch (const std::invalid_argument& problem) {
            refuse(response, 400, one_line(problem.what()));
        } catch (const Error& error) {
            refuse(response, 500, one_line(error.what()));
        }
    };
}

} // namespace baton::ui
