baton_library(baton_fuzz
    SOURCES byte_inputs.cpp campaign.cpp casebook.cpp database.cpp feedback.cpp journal.cpp ledger.cpp
            ledger_json.cpp store.cpp summary.cpp triage.cpp
            calls/call_inputs.cpp calls/company.cpp calls/costs.cpp calls/description.cpp calls/encoder.cpp
            calls/arrangement.cpp calls/generator.cpp calls/layouts.cpp calls/meetings.cpp calls/parser.cpp calls/program.cpp
            calls/race_queue.cpp calls/scanner.cpp calls/seeds.cpp calls/test_writer.cpp
            calls/stems.cpp calls/values.cpp
    USES baton_report PkgConfig::sqlite)
