#pragma once

#include <httplib.h>

namespace baton::ui {

/// An HTTP server that only the user who started it can use.
class LocalServer {
public:
    /// Returns JSON. It is called on any of several threads.
    using Answer = std::function<std::string(const httplib::Request&)>;

    /// `page` makes what "/" gives.
    explicit LocalServer(std::string (*page)());
    LocalServer(const LocalServer&) = delete;
    LocalServer& operator=(const LocalServer&) = delete;
    ~LocalServer();

    void get(const char* path, Answer answer) { http_.Get(path, answering(std::move(answer))); }
    void post(const char* path, Answer answer) { http_.Post(path, answering(std::move(answer))); }

    /// Returns the page's address, which has the token in it. Port 0 takes a free one.
    std::string start(uint16_t wanted);

private:
    /// Returns whether the request may be answered.
    bool admit(const httplib::Request& request, httplib::Response& response) const;
    httplib::Server::Handler answering(Answer answer) const;

    std::string token_;
    httplib::Server http_;
    std::thread listener_;
};

} // namespace baton::ui
