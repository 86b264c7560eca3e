#pragma once

#include "ui/workbench.h"

#include <nlohmann/json_fwd.hpp>

namespace baton::ui {

// The view model as the web page takes it. web/src/model.ts has the same shapes.

/// `is_other` asks for the run that is compared with.
nlohmann::json rows_json(const Workbench& bench, bool is_other, size_t first, size_t count);
nlohmann::json timeline_json(const Outline& outline);

/// The details of the selected row, and what its call did on each line.
nlohmann::json selection_json(const Outline& outline);

/// The lines from `first` up to `end`, which count from 1.
nlohmann::json source_json(const SourceLines& source, size_t first = 1, size_t end = SIZE_MAX);

/// The output, console, report and diagram of the run that is shown.
nlohmann::json texts_json(const Workbench& bench);

/// All the rest.
nlohmann::json state_json(const Workbench& bench);

std::string dump(const nlohmann::json& value);

} // namespace baton::ui
