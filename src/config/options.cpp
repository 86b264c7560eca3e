#include "config/options.h"

#include "support/error.h"
#include "support/text.h"

#include <fmt/core.h>

namespace baton {
namespace {

Error refusal(const Option& option, Option::Targets target) {
    const char* test = target == Option::Process      ? "runs as a local process"
                       : target == Option::KernelCase ? "is a test case on a kernel"
                                                      : "is a program on a kernel";
    const char* way_out = target == Option::Process ? ", or add --kernel default"
                          : (option.targets & Option::Process) != 0
                              ? ", or give --user and no --kernel"
                              : "";
    return bad_input(fmt::format("this test {}, and so cannot take {}", test, option.name()),
                     fmt::format("Leave that out of the command and the schedule{}.", way_out));
}

} // namespace

std::vector<Option> options_in_use(RunOptions& options) {
    RunOptions defaults;
    const std::vector<Option> usual = option_table(defaults);
    std::vector<Option> table = option_table(options);

    std::vector<Option> in_use;
    for (size_t row = 0; row < table.size(); ++row) {
        if (table[row].value.spell() != usual[row].value.spell()) {
            in_use.push_back(std::move(table[row]));
        }
    }
    return in_use;
}

OptionKeys keys_where(const std::function<bool(const Option&)>& is_wanted) {
    RunOptions defaults;
    OptionKeys keys;
    for (const Option& option : option_table(defaults)) {
        if (!option.key.empty() && is_wanted(option)) {
            keys.insert(option.key);
        }
    }
    return keys;
}

OptionKeys keys_with(Option::Trait trait) {
    return keys_where([trait](const Option& option) { return (option.traits & trait) != 0; });
}

Settings overridden(const Settings& settings, const Settings& other, const OptionKeys& keys) {
    RunOptions result = {settings};
    RunOptions source = {other};
    const std::vector<Option> to = option_table(result);
    const std::vector<Option> from = option_table(source);

    for (size_t row = 0; row < to.size(); ++row) {
        if (keys.contains(to[row].key)) {
            to[row].value.assign(from[row].value);
        }
    }
    return result.settings;
}

void refuse_unobeyed(RunOptions options, Option::Targets target) {
    for (const Option& option : options_in_use(options)) {
        if ((option.targets & target) == 0) {
            throw refusal(option, target);
        }
    }
}

std::string flags_for(RunOptions options) {
    std::string flags;
    for (const Option& option : options_in_use(options)) {
        const OptionValue& value = option.value;
        for (const std::string& word : value.spell()) {
            flags += value.type == OptionValue::Type::Boolean
                         ? fmt::format(" {}{}", option.flag, word == "true" ? "" : "=false")
                         : fmt::format(" {}{}{}", option.flag, value.is_verbatim ? '=' : ' ',
                                       shell_word(word));
        }
    }
    return flags;
}

} // namespace baton
