#include "target/process/mailbox.h"

#include "support/error.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace baton {

ProgramMailbox::ProgramMailbox(uint64_t capacity, RuntimeOptions options)
    : capacity_(capacity), options_(options),
      size_(sizeof(baton_posix_mailbox) + capacity * sizeof(baton_record)),
      file_(memfd_create("baton", MFD_CLOEXEC)) {
    if (!file_ || ftruncate(file_.get(), static_cast<off_t>(size_)) != 0) {
        throw system_failure("create memory to share with the program");
    }

    void* memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (memory == MAP_FAILED) {
        throw system_failure("map memory to share with the program");
    }
    contents_ = static_cast<baton_posix_mailbox*>(memory);
}

ProgramMailbox::~ProgramMailbox() {
    munmap(contents_, size_);
}

void ProgramMailbox::post(const Plan& plan, std::string_view input) {
    if (contents_->status.has_ending != 0) {
        contents_->ending = {};
    }
    contents_->status = {};
    contents_->capacity = capacity_;
    contents_->options = plan.ends_sleeps ? BATON_LATE_THREADS : 0;
    if (options_.spurious_wake_ups == true) {
        contents_->options |= BATON_SPURIOUS_WAKE_UPS;
    } else if (!options_.spurious_wake_ups && plan.may_be_spurious) {
        contents_->options |= BATON_ONE_SPURIOUS_EVENT;
    }
    contents_->max_delay_ns = options_.max_delay_ns;
    encode(plan, contents_->plan);
    encode(input, contents_->input);
}

Run ProgramMailbox::collect() const {
    const baton_posix_status status = contents_->status;
    const auto* const records = reinterpret_cast<const baton_record*>(contents_ + 1);

    Run run = {.context_count = std::clamp<size_t>(status.context_count, 1, BATON_MAX_CONTEXTS),
               .records = {records, records + std::min(status.trace.count, capacity_)},
               .losses = losses_in(status.trace),
               .semantics = process_semantics,
               .input_read = std::min<uint32_t>(contents_->input.read, BATON_MAX_INPUT)};
    drop_damaged_records(run);
    return run;
}

size_t ProgramMailbox::module_count() const {
    return std::min<size_t>(contents_->module_count, BATON_MAX_MODULES);
}

ProgramMailbox::Module ProgramMailbox::module(size_t index) const {
    const baton_module& entry = contents_->modules[index];
    return {.path = {entry.path, strnlen(entry.path, sizeof entry.path)},
            .base = entry.base,
            .end = entry.end,
            .instrumented = entry.instrumented != 0};
}

} // namespace baton
