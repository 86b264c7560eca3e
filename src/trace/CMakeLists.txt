baton_library(baton_trace
    SOURCES call_tree.cpp clocks.cpp code_map.cpp communication.cpp data_races.cpp divergence.cpp
            fields.cpp happens_before.cpp histories.cpp lock_sets.cpp name.cpp race_report.cpp
            bit_locks.cpp events.cpp readiness.cpp reversible.cpp run.cpp shared_memory.cpp trace.cpp
    USES baton_failure baton_symbols baton_support)
