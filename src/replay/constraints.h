#pragma once

#include "schedule/schedule.h"

namespace baton {

/// Where the two points of a constraint are in one run. Either may be no_record.
struct ConstraintRecords {
    RecordIndex first = no_record;
    RecordIndex then = no_record;
};

/// A point's own record, and its Arrive if the plan has actions there. Else no_record.
RecordIndex find_point(const Trace& trace, ContextId context, PointHash point);
RecordIndex find_arrival(const Trace& trace, ContextId context, PointHash point);

/// Whether it is a short form that names no thread.
bool leaves_thread_open(const Name& written);

/// A constraint's points in any run. `found` is the constraint as it was found in some run, with
/// the hashes `first` and `then`. Its names may count the accesses of this run differently, and its
/// threads may differ where `written` leaves them open.
ConstraintRecords locate(const CallTree& calls, const Constraint& written, const Constraint& found,
                         PointHash first, PointHash then);

/// The record with which a point is over, or no_record. That is the point's own, but a call that
/// waits for a lock is over only once it returns.
RecordIndex end_of_point(const Trace& trace, RecordIndex point);

/// Whether `first` was over before `then` began. A run that fails after `first`, with `then` still
/// to come, meets the constraint too: that is how a use before an initialisation ends.
bool is_met(const Constraint& constraint, const ConstraintRecords& records, const Trace& trace);

} // namespace baton
