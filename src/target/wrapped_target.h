#pragma once

#include "target/target.h"

#include <memory>

namespace baton {

/// A target that leaves all but execute() to another.
class WrappedTarget : public Target {
public:
    explicit WrappedTarget(std::unique_ptr<Target> inner) : inner_(std::move(inner)) {}

    bool can_work_ahead() const override { return inner_->can_work_ahead(); }
    void begin(const Plan& plan) override { inner_->begin(plan); }
    void start_afresh() override { inner_->start_afresh(); }
    void set_input(const std::string& bytes, InputChange change) override {
        inner_->set_input(bytes, change);
    }
    std::string build_identity() const override { return inner_->build_identity(); }
    const CodeMap& code() const override { return inner_->code(); }
    bool sees_every_wait() const override { return inner_->sees_every_wait(); }
    void debug(const Plan& plan) override { inner_->debug(plan); }
    Account account() const override { return inner_->account(); }

protected:
    Target& inner() const { return *inner_; }

private:
    std::unique_ptr<Target> inner_;
};

} // namespace baton
