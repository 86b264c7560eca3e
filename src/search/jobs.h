#pragma once

#include "search/observation.h"

#include <functional>

namespace baton {

/// What hands out plans and takes their runs. One call ends before the next begins, on any thread.
class Dispatcher {
public:
    virtual ~Dispatcher() = default;

    /// Nothing if there is none for now. It is asked again after each run.
    virtual std::optional<Plan> next() = 0;

    /// Runs come in the order of their plans. `target` made this one, and is free for more until
    /// the call returns. False drops the plans that have not been started, and asks for no more.
    virtual bool take(const Observation& seen, Target& target) = 0;

    /// Work that `take` would do anyway, and that can be done for several runs at once.
    virtual void prepare(const Observation& seen) const = 0;
};

/// Another target for the same test. It is made, used and destroyed on one thread.
using AnotherTarget = std::function<std::unique_ptr<Target>()>;

/// Keeps `count` targets busy, `first` among them, until there is no plan and no run left. Which
/// plans there are does not depend on which target is quicker.
void run_jobs(Dispatcher& dispatcher, Target& first, unsigned count, const AnotherTarget& open);

} // namespace baton
