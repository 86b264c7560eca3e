#pragma once

#include "model/run.h"
#include "runtime/linux/mailbox.h"

#include <array>
#include <mutex>

namespace baton {

/// Plans know deferred work by its id, and the runtime by a key that derives from where it was
/// queued. This keeps an id for each key, so that it means the same in every run of a search, on
/// whichever of its targets.
class WorkKeys {
public:
    /// For each id that the runtime gave, the one that the run has.
    using Ids = std::array<uint8_t, BATON_MAX_CONTEXTS>;

    /// Returns how many there are.
    size_t write(baton_mailbox& mailbox) const;

    /// For a run that was given `known` keys and has only its threads counted: counts the rest, and
    /// learns their keys. Work that another run has brought in meanwhile gets the id from there.
    Ids learn(Run& run, size_t known);

    void forget();

private:
    mutable std::mutex mutex_;
    std::vector<uint64_t> keys_;
};

} // namespace baton
