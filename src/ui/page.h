#pragma once

#include <string>

namespace baton::ui {

class Workbench;

/// The web page with its script and styles in it. It asks the server that sent it for the rest.
std::string live_page();

/// The same for a campaign.
std::string campaign_page();

/// The page with the run that is shown in it too, so that it needs nothing else.
std::string report_page(Workbench& bench);

/// 32 hex digits that nobody can guess.
std::string random_token();

} // namespace baton::ui
