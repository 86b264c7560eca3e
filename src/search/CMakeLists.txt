find_package(Threads REQUIRED)

baton_library(baton_search
    SOURCES aba.cpp auto.cpp bounded.cpp constraint_search.cpp constraints.cpp course.cpp
            exploration.cpp findings.cpp focus.cpp frontier.cpp hazards.cpp jobs.cpp leads.cpp
            minimiser.cpp order_search.cpp random.cpp replay.cpp resolver.cpp reversals.cpp rivals.cpp
            sampler.cpp shortlist.cpp steps.cpp strategy.cpp stress.cpp suspicion.cpp
            switch_holds.cpp systematic.cpp turns.cpp verification.cpp
    USES baton_target Threads::Threads)
