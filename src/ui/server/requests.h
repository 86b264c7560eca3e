#pragma once

#include "ui/workbench.h"

#include <nlohmann/json_fwd.hpp>

namespace baton::ui {

/// Does what the page asks for, as `Request` in web/src/model.ts has it. Returns false only for a
/// save that would replace a file. A malformed request throws, and changes nothing.
bool carry_out(Workbench& bench, const nlohmann::json& request);

} // namespace baton::ui
