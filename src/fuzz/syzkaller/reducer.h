#pragma once

#include "fuzz/calls/program.h"
#include "fuzz/inputs.h"

namespace baton::fuzz {

/// Takes calls away from one race. An input lists the calls that are left, and is encoded as the
/// source of a test case.
class CallReducer final : public Reducer {
public:
    /// The descriptions must outlive it.
    CallReducer(Program race, const Descriptions& all) : race_(std::move(race)), all_(all) {}

    std::string whole() const;

    std::string encode(const std::string& input) const override;
    std::vector<std::string> simpler_than(const std::string& input) const override;
    std::string summary_of(const std::string& input) const override;
    Reproducer reproducer(const std::string& input, std::string_view title) const override;

private:
    Program program_of(const std::string& input) const;

    Program race_;
    const Descriptions& all_;
};

} // namespace baton::fuzz
