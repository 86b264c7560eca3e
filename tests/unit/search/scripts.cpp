#include "scripts.h"

#include <array>
#include <fmt/core.h>
#include <random>

namespace baton {
namespace {

using Kind = Instruction::Kind;

constexpr unsigned word_count = 3;
constexpr unsigned most_locks = 2;
constexpr int held_alone = -1;

class Generator {
public:
    Generator(unsigned seed, unsigned locks) : random_(seed), locks_(locks) {}

    std::vector<Instruction> block(unsigned statements, unsigned least_lock) {
        std::vector<Instruction> code;
        for (unsigned count = 1 + random_() % statements; count > 0; --count) {
            add_statement(code, least_lock);
        }
        return code;
    }

private:
    unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

    void add_statement(std::vector<Instruction>& code, unsigned least_lock) {
        const unsigned choice = below(10);
        std::vector<Instruction> body;

        if (choice < 3 && least_lock < locks_) {
            const unsigned lock = least_lock + below(locks_ - least_lock);
            const std::array kinds = {Kind::Lock, Kind::Lock, Kind::SharedLock, Kind::TryLock};
            body = block(2, lock + 1);
            body.push_back({Kind::Unlock, lock});
            code.push_back({kinds.at(below(4)), lock, static_cast<unsigned>(body.size())});
        } else if (choice < 5) {
            body = block(1, least_lock);
            code.push_back({Kind::Read, below(word_count), static_cast<unsigned>(body.size())});
        } else if (choice < 7) {
            code.push_back({Kind::Read, below(word_count)});
        } else {
            code.push_back({Kind::Write, below(word_count), 1 + below(3)});
        }
        code.insert(code.end(), body.begin(), body.end());
    }

    std::mt19937 random_;
    unsigned locks_;
};

struct ModelThread {
    size_t place = 0;
    uint64_t reading = 0;
    bool is_blocked = false;
    std::string output;

    auto operator<=>(const ModelThread&) const = default;
};

struct Model {
    std::vector<ModelThread> threads;
    std::array<uint64_t, word_count> words = {};
    /// How many share each, or held_alone.
    std::array<int, most_locks> locks = {};

    auto operator<=>(const Model&) const = default;

    void step(ModelThread& thread, const Instruction& next) {
        size_t skipped = 0;
        if (next.kind == Kind::Read) {
            thread.reading = words.at(next.object);
            thread.output += std::to_string(thread.reading) + " ";
            skipped = thread.reading % 2 == 1 ? next.operand : 0;
        } else if (next.kind == Kind::Write) {
            words.at(next.object) = thread.reading + next.operand;
        } else if (next.kind == Kind::Unlock) {
            int& lock = locks.at(next.object);
            lock = lock == held_alone ? 0 : lock - 1;
        } else if (can_take(next)) {
            locks.at(next.object) =
                next.kind == Kind::SharedLock ? locks.at(next.object) + 1 : held_alone;
            thread.is_blocked = false;
        } else if (next.kind == Kind::TryLock) {
            thread.output += "busy ";
            skipped = next.operand;
        } else {
            thread.is_blocked = true;
            return;
        }
        thread.place += 1 + skipped;
    }

    bool can_take(const Instruction& call) const {
        const int lock = locks.at(call.object);
        return lock == 0 || (lock > 0 && call.kind == Kind::SharedLock);
    }
};

class Enumeration {
public:
    explicit Enumeration(const Script& script) : script_(script) {}

    void visit(const Model& model, size_t last, unsigned preemptions) {
        if (!visited_.emplace(model, last, preemptions).second) {
            return;
        }

        const bool goes_on =
            last < script_.size() && can_run(model, last) && !model.threads[last].is_blocked;
        bool is_over = true;
        for (size_t thread = 0; thread < script_.size(); ++thread) {
            const unsigned cost = goes_on && thread != last ? 1 : 0;
            is_over &= !can_run(model, thread);
            if (can_run(model, thread) && cost <= preemptions) {
                Model next = model;
                next.step(next.threads[thread], script_[thread][model.threads[thread].place]);
                visit(next, thread, preemptions - cost);
            }
        }
        if (is_over) {
            outputs.insert(output_of(model));
        }
    }

    std::set<std::string> outputs;

private:
    bool can_run(const Model& model, size_t number) const {
        const ModelThread& thread = model.threads[number];
        return thread.place < script_[number].size() &&
               (!thread.is_blocked || model.can_take(script_[number][thread.place]));
    }

    static std::string output_of(const Model& model) {
        std::string output;
        for (const ModelThread& thread : model.threads) {
            output += thread.output + "| ";
        }
        for (unsigned word = 0; word < word_count; ++word) {
            output += fmt::format("w{}={};", word, model.words.at(word));
        }
        return output;
    }

    const Script& script_;
    std::set<std::tuple<Model, size_t, unsigned>> visited_;
};

bool is_at(const ScriptPoint& point, size_t thread, const Instruction& instruction) {
    const auto access = [](Kind kind) {
        return kind == Kind::SharedLock || kind == Kind::TryLock ? Kind::Lock : kind;
    };
    return point.thread == thread && access(point.kind) == access(instruction.kind) &&
           point.object == instruction.object;
}

/// Tries every step that no constraint forbids, until all the later points have been passed.
class Reachability {
public:
    /// For each constraint, how often the instructions of its two points have been carried out.
    using Counts = std::vector<std::pair<unsigned, unsigned>>;

    Reachability(const Script& script, const std::vector<ScriptConstraint>& constraints)
        : script_(script), constraints_(constraints) {}

    bool visit(const Model& model, const Counts& counts) {
        bool is_done = true;
        for (size_t index = 0; index < counts.size(); ++index) {
            const auto& [first, then] = constraints_[index];
            if (counts[index].second >= then.count && counts[index].first < first.count) {
                return false;
            }
            is_done &= counts[index].second >= then.count;
        }
        if (is_done || !visited_.emplace(model, counts).second) {
            return is_done;
        }

        for (size_t thread = 0; thread < script_.size(); ++thread) {
            if (model.threads[thread].place < script_[thread].size() &&
                step(model, counts, thread)) {
                return true;
            }
        }
        return false;
    }

private:
    bool step(Model model, Counts counts, size_t thread) {
        const Instruction& next = script_[thread][model.threads[thread].place];
        model.step(model.threads[thread], next);
        if (model.threads[thread].is_blocked) {
            return false;
        }

        for (size_t index = 0; index < counts.size(); ++index) {
            counts[index].first += is_at(constraints_[index].first, thread, next) ? 1 : 0;
            counts[index].second += is_at(constraints_[index].second, thread, next) ? 1 : 0;
        }
        model.threads[thread].output.clear();
        return visit(model, counts);
    }

    const Script& script_;
    const std::vector<ScriptConstraint>& constraints_;
    std::set<std::pair<Model, Counts>> visited_;
};

void perform(Toy& toy, const std::vector<Instruction>& code, unsigned lock_flags) {
    uint64_t reading = 0;
    for (size_t place = 0; place < code.size(); ++place) {
        const Instruction& next = code[place];
        const std::string word = "w" + std::to_string(next.object);
        const std::string lock = "L" + std::to_string(next.object);

        if (next.kind == Kind::Read) {
            reading = toy.read(word);
            toy.print(std::to_string(reading) + " ");
            place += reading % 2 == 1 ? next.operand : 0;
        } else if (next.kind == Kind::Write) {
            toy.write(word, reading + next.operand);
        } else if (next.kind == Kind::Unlock) {
            toy.unlock(lock);
        } else if (next.kind != Kind::TryLock) {
            toy.lock(lock, lock_flags | (next.kind == Kind::SharedLock ? BATON_SHARED : 0));
        } else if (!toy.lock(lock, lock_flags | BATON_TRY)) {
            toy.print("busy ");
            place += next.operand;
        }
    }
    toy.print("| ");
}

} // namespace

Script generate_script(unsigned seed, unsigned threads, unsigned locks) {
    Generator generator(seed, locks);
    Script script;
    while (script.size() < threads) {
        script.push_back(generator.block(threads == 2 ? 4 : 2, 0));
    }
    return script;
}

std::string to_string(const Script& script) {
    constexpr std::array names = {"read", "write", "lock", "share", "try", "unlock"};
    std::string text;
    for (const std::vector<Instruction>& code : script) {
        for (const Instruction& one : code) {
            text += fmt::format("{} {} {}; ", names.at(static_cast<size_t>(one.kind)), one.object,
                                one.operand);
        }
        text += "\n";
    }
    return text;
}

ToyProgram toy_for(const Script& script, unsigned lock_flags) {
    ToyProgram program = {.shown = {"w0", "w1", "w2"}, .has_end_points = true};
    for (const std::vector<Instruction>& code : script) {
        program.threads.emplace_back(
            [code, lock_flags](Toy& toy) { perform(toy, code, lock_flags); });
    }
    return program;
}

std::set<std::string> enumerate_outputs(const Script& script, unsigned preemptions) {
    Enumeration enumeration(script);
    enumeration.visit({.threads = std::vector<ModelThread>(script.size())}, script.size(),
                      preemptions);
    return std::move(enumeration.outputs);
}

ScriptPoint point_at(const Script& script, size_t thread, size_t place) {
    ScriptPoint point = {thread, script[thread][place].kind, script[thread][place].object, 0};
    for (size_t index = 0; index <= place; ++index) {
        point.count += is_at(point, thread, script[thread][index]) ? 1 : 0;
    }
    return point;
}

std::string name_of(const ScriptPoint& point) {
    constexpr std::array accesses = {"read w", "write w", "lock L", "lock L", "lock L", "unlock L"};
    return fmt::format("thread {}: main: {}{} #{}", point.thread + 1,
                       accesses.at(static_cast<size_t>(point.kind)), point.object, point.count);
}

bool can_meet(const Script& script, const std::vector<ScriptConstraint>& constraints) {
    return Reachability(script, constraints)
        .visit({.threads = std::vector<ModelThread>(script.size())},
               Reachability::Counts(constraints.size()));
}

} // namespace baton
