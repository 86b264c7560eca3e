find_package(Threads REQUIRED)

baton_library(baton_search
    SOURCES adviser.cpp exploration.cpp explorer.cpp
            findings.cpp focus.cpp hazards.cpp jobs.cpp minimiser.cpp strategy.cpp
            observation.cpp planned_turns.cpp dpor/backtrack_points.cpp dpor/frontier.cpp dpor/systematic.cpp
            ranking/contenders.cpp ranking/report_hints.cpp ranking/suspect_queue.cpp
            ranking/suspects.cpp strategies/aba.cpp strategies/auto.cpp strategies/bounded.cpp
            strategies/random.cpp  strategies/sampler.cpp
            strategies/steps.cpp strategies/stress.cpp race_probes.cpp reported_race.cpp
    USES baton_target Threads::Threads)
