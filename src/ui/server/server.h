#pragma once

#include "ui/workbench.h"

namespace baton::ui {

/// Serves the web page on the loopback interface until a signal comes. Port 0 takes a free one.
/// `announce` gets the page's address, which has the token in it.
void serve(Workbench& bench, uint16_t port,
           const std::function<void(const std::string&)>& announce);

/// The same for the page of a campaign, which may be running.
void serve_campaign(const fs::path& folder, uint16_t port,
                    const std::function<void(const std::string&)>& announce);

} // namespace baton::ui
