#include "target/process/traps/modules.h"

#include "target/process/traps/finder.h"
#include "target/process/uncontrolled.h"

#include <algorithm>

namespace baton {

bool ModuleTraps::update() {
    const uint32_t earlier_count = trap_count_;

    for (; module_count_ < mailbox_.module_count(); ++module_count_) {
        const fs::path path =
            module_count_ == 0 ? executable_ : fs::path(mailbox_.module(module_count_).path);
        const LibraryKind kind = module_count_ == 0 ? LibraryKind::Other : kind_of_library(path);
        if (kind == LibraryKind::OfC) {
            continue;
        }

        auto [traps, callee] = find_unhooked_code(ElfFile(try_read_file(path).value_or("")));
        if (!callee.empty()) {
            plain_callees_.push_back(std::move(callee));
        }
        if (traps.size() > BATON_MAX_TRAPS - trap_count_) {
            traps.resize(BATON_MAX_TRAPS - trap_count_);
            has_overflowed_ = true;
        }

        // The C++ library's atomics are those of its headers, and it orders nothing in other ways.
        for (baton_trap& trap : traps) {
            trap.is_checked = kind == LibraryKind::OfCxx ? 1 : 0;
        }

        std::ranges::copy(traps, mailbox_->traps + trap_count_);
        mailbox_->modules[module_count_].first_trap = trap_count_;
        mailbox_->modules[module_count_].trap_count = static_cast<uint32_t>(traps.size());
        trap_count_ += static_cast<uint32_t>(traps.size());
    }
    return trap_count_ > earlier_count;
}

} // namespace baton
