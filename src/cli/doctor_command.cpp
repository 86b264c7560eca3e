#include "cli/flags.h"
#include "support/json_text.h"
#include "support/packages.h"
#include "support/text.h"
#include "target/prerequisites.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

using Purpose = Prerequisite::Purpose;

struct DoctorOptions {
    bool user = false;
    bool json = false;
};

std::string_view name_of(Purpose purpose) {
    if (purpose == Purpose::Optional) {
        return "optional";
    }
    return purpose == Purpose::Programs ? "programs" : "kernels";
}

bool is_lacking(const Prerequisite& one) {
    return !one.is_met && one.purpose != Purpose::Optional;
}

/// One command for all packages, and then the rest.
std::vector<std::string> remedies_for(const std::vector<Prerequisite>& all) {
    std::vector<std::string> packages;
    std::vector<std::string> remedies;
    for (const Prerequisite& one : all) {
        if (is_lacking(one)) {
            (one.packages.empty() ? remedies : packages)
                .push_back(one.packages.empty() ? one.remedy : one.packages);
        }
    }

    if (!packages.empty()) {
        remedies.insert(remedies.begin(), install_command(packages));
    }
    return remedies;
}

std::string as_json(const std::vector<Prerequisite>& all) {
    Json checks = Json::array();
    for (const Prerequisite& one : all) {
        checks.push_back({{"name", one.name},
                          {"for", name_of(one.purpose)},
                          {"ok", one.is_met},
                          {"details", one.details}});
    }

    const Json json = {{"format", json_format},
                       {"ready", std::ranges::none_of(all, is_lacking)},
                       {"checks", checks},
                       {"remedies", remedies_for(all)}};
    return json_text(json);
}

std::string line_for(const Prerequisite& one) {
    std::string details = one.details;
    if (!one.is_met && !is_lacking(one) && !one.packages.empty()) {
        details += "; " + install_command({one.packages});
    }

    const std::string_view if_unmet = is_lacking(one) ? "MISSING" : "no";
    return fmt::format("  {:8} {}{}{}\n", one.is_met ? "ok" : if_unmet, one.name,
                       details.empty() ? "" : ": ", details);
}

std::string as_text(const std::vector<Prerequisite>& all) {
    std::string text;
    std::optional<Purpose> heading;
    for (const Prerequisite& one : all) {
        if (std::exchange(heading, one.purpose) != one.purpose) {
            text += one.purpose == Purpose::Optional
                        ? "Optional\n"
                        : fmt::format("For {}\n", name_of(one.purpose));
        }
        text += line_for(one);
    }

    const std::vector<std::string> remedies = remedies_for(all);
    text += remedies.empty() ? "\nBaton has all that it needs.\n" : "\nTo mend that:\n";
    for (const std::string& remedy : remedies) {
        text += "  " + std::string(trim(indent(remedy, "  "))) + "\n";
    }
    return printable(text);
}

ExitStatus run_doctor(const DoctorOptions& options) {
    const std::vector<Prerequisite> all = check_prerequisites(!options.user);
    fmt::print("{}", options.json ? as_json(all) : as_text(all));
    return std::ranges::any_of(all, is_lacking) ? ExitStatus::Broken : ExitStatus::Pass;
}

} // namespace

void add_doctor_command(CLI::App& app, CommandBody& chosen) {
    const auto options = std::make_shared<DoctorOptions>();

    CLI::App* command =
        app.add_subcommand("doctor", "Check what Baton needs here, and say how to get the rest");
    command->footer("Example: baton doctor --user");
    command->add_flag("--user", options->user, "Check only what local programs need");
    command->add_flag("--json", options->json, "Print one JSON object");

    run_if_named(*command, chosen, options, run_doctor);
}

} // namespace baton
