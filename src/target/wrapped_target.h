#pragma once

#include "target/target.h"

#include <memory>

namespace baton {

/// A target that leaves all but execute() to another.
class WrappedTarget : public Target {
public:
    explicit WrappedTarget(std::unique_ptr<Target> inner) : inner_(std::move(inner)) {}

    void prefetch(const Plan& plan) override { inner_->prefetch(plan); }
    void start_afresh() override { inner_->start_afresh(); }
    Run check_start() override { return inner_->check_start(); }
    void set_input(const std::string& bytes, InputChange change) override {
        inner_->set_input(bytes, change);
    }
    void set_fails_on_races(bool fails) override { inner_->set_fails_on_races(fails); }
    const RaceFilter& race_filter() const override { return inner_->race_filter(); }
    const CodeMap& code() const override { return inner_->code(); }
    void debug(const Plan& plan) override { inner_->debug(plan); }
    TargetInfo info() const override { return inner_->info(); }

protected:
    Target& inner() const { return *inner_; }

private:
    std::unique_ptr<Target> inner_;
};

} // namespace baton
