// Whoever can use the page can run the test and write files, so every request needs the token. Host
// and Origin are checked besides, against a site that has its name point at this machine.

#include "ui/server/server.h"

#include "support/interrupt.h"
#include "ui/page.h"
#include "ui/server/requests.h"
#include "ui/view_json.h"

#include <charconv>
#include <fmt/core.h>
#include <httplib.h>
#include <nlohmann/json.hpp>

namespace baton::ui {
namespace {

using httplib::Request;
using httplib::Response;
using nlohmann::json;
using namespace std::chrono_literals;

constexpr const char* loopback = "127.0.0.1";
constexpr size_t largest_request = 64 << 10;
constexpr size_t most_rows_at_once = 1000;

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

size_t number_in(const Request& request, const char* name) {
    const std::string text = request.get_param_value(name);
    size_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

void refuse(Response& response, int status, const std::string& why) {
    response.status = status;
    response.set_content(why + "\n", "text/plain; charset=utf-8");
}

class Server {
public:
    explicit Server(Workbench& bench) : bench_(bench) {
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
        add_routes();
    }

    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;

    ~Server() {
        {
            const std::scoped_lock lock(mutex_);
            is_ending_ = true;
        }
        has_changed_.notify_all();
        http_.stop();
        if (listener_.joinable()) {
            listener_.join();
        }
    }

    /// Returns the page's address.
    std::string start(uint16_t wanted) {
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

    void poll() {
        const std::scoped_lock lock(mutex_);
        if (bench_.poll()) {
            note_change();
        }
    }

private:
    using Answer = std::function<json(const Request&, std::unique_lock<std::mutex>&)>;

    void note_change() {
        ++version_;
        has_changed_.notify_all();
    }

    json state() const {
        json state = state_json(bench_);
        state["version"] = version_;
        return state;
    }

    /// Returns whether the request may be answered.
    bool admit(const Request& request, Response& response) const {
        const std::string host = request.get_header_value("Host");
        if (!is_loopback(host) || (request.has_header("Origin") &&
                                   request.get_header_value("Origin") != "http://" + host)) {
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

    httplib::Server::Handler answering(Answer answer) {
        return [this, answer = std::move(answer)](const Request& request, Response& response) {
            if (!admit(request, response)) {
                return;
            }

            try {
                std::unique_lock lock(mutex_);
                // The library would compress "application/json", which takes longer than sending
                // it.
                response.set_content(dump(answer(request, lock)),
                                     "application/json; charset=utf-8");
            } catch (const json::exception& problem) {
                refuse(response, 400, one_line(problem.what()));
            } catch (const std::invalid_argument& problem) {
                refuse(response, 400, one_line(problem.what()));
            }
        };
    }

    void add_routes() {
        http_.Get("/", [this](const Request& request, Response& response) {
            if (admit(request, response)) {
                response.set_content(live_page(), "text/html; charset=utf-8");
            }
        });

        http_.Get("/api/state", answering([this](const Request& request, auto& lock) {
                      const size_t known = number_in(request, "after");
                      has_changed_.wait_for(lock, 10s,
                                            [&] { return version_ > known || is_ending_; });
                      return state();
                  }));
        http_.Post("/api/request", answering([this](const Request& request, auto&) {
                       const json reply = carry_out(bench_, json::parse(request.body));
                       note_change();
                       return json{{"reply", reply}, {"state", state()}};
                   }));

        http_.Get("/api/rows", answering([this](const Request& request, auto&) {
                      return rows_json(bench_, request.has_param("other"),
                                       number_in(request, "first"),
                                       std::min(number_in(request, "count"), most_rows_at_once));
                  }));
        http_.Get("/api/timeline", answering([this](const Request& request, auto&) {
                      return timeline_json(request.has_param("other") ? bench_.other_outline()
                                                                      : bench_.outline());
                  }));
        http_.Get("/api/texts",
                  answering([this](const Request&, auto&) { return texts_json(bench_); }));
        http_.Get("/api/diagram", answering([this](const Request&, auto&) {
                      return json(bench_.shown().view->diagram());
                  }));

        // It takes no name: the file is the one that the selected row is in.
        http_.Get("/api/source", answering([this](const Request&, auto&) {
                      const std::string file = source_pane_of(bench_.outline()).file;
                      json source = source_json(
                          file.empty() ? SourceLines()
                                       : bench_.sources().lines_of(*bench_.shown().view, file));
                      source["file"] = one_line(file);
                      return source;
                  }));
    }

    Workbench& bench_;
    const std::string token_ = random_token();

    std::mutex mutex_;
    std::condition_variable has_changed_;
    size_t version_ = 1;
    bool is_ending_ = false;

    httplib::Server http_;
    std::thread listener_;
};

} // namespace

void serve(Workbench& bench, uint16_t port,
           const std::function<void(const std::string&)>& announce) {
    Server server(bench);
    announce(server.start(port));

    for (;;) {
        std::this_thread::sleep_for(10ms);
        check_signals();
        server.poll();
    }
}

} // namespace baton::ui
