#pragma once

#include "cli/test_options.h"

#include <map>

namespace baton {

/// Tells when a test has to be built anew: after a change to its source, headers or libraries, to
/// what equips its VM, or to its kernel's source.
class TestWatcher {
public:
    explicit TestWatcher(TestOptions options) : options_(std::move(options)) {}

    /// Opens the test's target, and notes the state of its files.
    std::unique_ptr<Target> open(Progress& progress);

    /// Whether any of them differs from what it was at the last open().
    bool has_changed(Progress& progress) const;

private:
    /// For each file, a text that changes whenever the file does.
    using Stamps = std::map<fs::path, std::string>;

    Stamps take_stamps() const;

    TestOptions options_;
    std::vector<fs::path> code_files_;
    /// Nothing if the files could not be listed.
    std::optional<Stamps> stamps_;
    bool is_on_kernel_ = false;
};

} // namespace baton
