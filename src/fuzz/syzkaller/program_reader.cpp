#include "fuzz/syzkaller/program_reader.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/structure.h"
#include "fuzz/syzkaller/images.h"
#include "fuzz/syzkaller/program_text.h"

#include <algorithm>

namespace baton::fuzz::syzlang {
namespace {

using Variables = std::map<std::string, Variable>;

/// Gives each written argument of one call its type.
class Binder {
public:
    Binder(Compiler& compiler, const Variables& variables, size_t index, const Origin& origin)
        : compiler_(compiler), all_(compiler.descriptions()), variables_(variables), index_(index),
          origin_(origin) {}

    Call bind_call(const CallType& type, const WrittenCall& written) {
        call_ = {.type = &type,
                 .results = type.results,
                 .failing_allocation = written.failing_allocation};

        std::vector<Argument> arguments = bind_all(type.arguments, written.arguments);
        call_.arguments = std::move(arguments);
        settle(call_, all_);
        if (type.returns_one) {
            new_variables_[written.result] = {index_, 0};
        }
        return std::move(call_);
    }

    const Variables& new_variables() const { return new_variables_; }
    bool has_misfit() const { return has_misfit_; }

private:
    using Kind = Type::Kind;

    Argument misfit(const Type& type) {
        has_misfit_ = true;
        return default_argument(type, all_);
    }

    /// syzkaller leaves out the defaults at the end.
    std::vector<Argument> bind_all(std::span<const Type> types, std::span<const Written> written) {
        if (written.size() > types.size()) {
            has_misfit_ = true;
        }

        std::vector<Argument> arguments;
        arguments.reserve(types.size());
        for (size_t index = 0; index < types.size(); ++index) {
            arguments.push_back(index < written.size() ? bind(types[index], written[index])
                                                       : default_argument(types[index], all_));
        }
        return arguments;
    }

    Argument bind_number(const Type& type, uint64_t number) {
        if (type.kind == Kind::Use) {
            return {.type = &type, .extent = number};
        }
        return type.kind <= Kind::Pointer ? Argument{.type = &type, .choice = number, .extent = 0}
                                          : misfit(type);
    }

    Argument bind_automatic(const Type& type) {
        Argument argument = default_argument(type, all_);
        argument.is_automatic |= type.kind == Kind::Length || type.kind == Kind::Offset;
        if (type.kind == Kind::Structure) {
            for (Argument& field : argument.parts) {
                field = bind_automatic(*field.type);
            }
        }
        return argument;
    }

    Argument bind_variable(const Type& type, const Written& written) {
        const auto known = variables_.find(written.text);
        if (type.kind != Kind::Use || known == variables_.end()) {
            return misfit(type);
        }
        return {.type = &type,
                .choice = known->second.choice(),
                .extent = all_.resources[type.resource].fallback,
                .divisor = std::max<uint64_t>(written.extent.value_or(1), 1),
                .addend = written.addend};
    }

    Argument bind_pointer(const Type& described, const Written& written) {
        const uint64_t offset = written.is_automatic ? 0 : written.number - first_written_address;
        if (described.kind != Kind::Pointer || offset >= given_memory_size) {
            return misfit(described);
        }
        if (described.parts.empty()) {
            const uint64_t size = std::clamp(written.extent.value_or(0), page_bytes,
                                             std::max(given_memory_size - offset, page_bytes));
            return {.type = &described,
                    .choice = given_memory_begin + offset / page_bytes * page_bytes,
                    .extent = size};
        }

        const Type& target =
            (written.is_untyped ? compiler_.untyped_pointer() : described).parts.front();
        return {.type = &described,
                .choice = given_memory_begin + offset,
                .parts = {written.parts.empty() ? default_argument(target, all_)
                                                : bind(target, written.parts.front())},
                .is_automatic = written.is_automatic};
    }

    /// An array of constants is written as its bytes.
    Argument bind_numbers(const Type& type, std::string_view bytes) {
        const Encoding& encoding = type.parts.front().encoding;
        Written array = {Written::Kind::Array};

        for (; !bytes.empty(); bytes.remove_prefix(std::min<size_t>(encoding.size, bytes.size()))) {
            std::string element(bytes.substr(0, encoding.size));
            if (encoding.format == Encoding::Format::BigEndian) {
                std::ranges::reverse(element);
            }
            uint64_t& number = array.parts.emplace_back(Written{Written::Kind::Number}).number;
            element.copy(reinterpret_cast<char*>(&number), sizeof number);
        }
        return bind_array(type, array);
    }

    Argument bind_bytes(const Type& type, const Written& written) {
        if (type.kind == Kind::Array && type.parts.front().kind == Kind::Integer) {
            return bind_numbers(type, written.text);
        }
        if (type.kind == Kind::Image) {
            const bool is_packed = written.kind == Written::Kind::CompressedBytes;
            std::optional<std::string> image =
                is_packed ? unpack_image(written.text) : written.text;
            if (!image) {
                throw origin_.error("the image of a disk is damaged, or has over 512 MiB",
                                    "Copy the whole line again, without breaking it.");
            }
            return {.type = &type, .data = std::move(*image)};
        }

        const uint64_t size =
            fixed_size_of(type).value_or(written.extent.value_or(written.text.size()));
        if ((type.kind != Kind::Data && type.kind != Kind::FileName) || size > given_memory_size ||
            written.kind != Written::Kind::Bytes) {
            return misfit(type);
        }

        // A string with just one value is often written without its final zero.
        Argument argument = {.type = &type, .data = written.text};
        argument.data.resize(size);
        return argument;
    }

    Argument bind_array(const Type& type, const Written& written) {
        if (type.kind != Kind::Array) {
            return misfit(type);
        }

        Argument array = default_argument(type, all_);
        const bool is_fixed = type.range.low == type.range.high;
        for (size_t index = 0; index < written.parts.size(); ++index) {
            if (!is_fixed) {
                array.parts.push_back(bind(type.parts.front(), written.parts[index]));
            } else if (index < array.parts.size()) {
                array.parts[index] = bind(type.parts.front(), written.parts[index]);
            }
        }
        return array;
    }

    Argument bind_option(const Type& type, const Written& written) {
        const std::span<const Type> options =
            type.kind == Kind::Union ? type.aggregate->fields : std::span<const Type>();
        const auto option = std::ranges::find_if(
            options, [&](const Type& one) { return one.field.designator == written.text; });
        if (option == options.end()) {
            return misfit(type);
        }
        return {&type, static_cast<uint64_t>(option - options.begin()),
                bind_all({&*option, 1}, written.parts)};
    }

    Argument bind_value(const Type& type, const Written& written) {
        switch (written.kind) {
        case Written::Kind::Nil:
            break;
        case Written::Kind::Auto:
            return bind_automatic(type);
        case Written::Kind::Number:
            return bind_number(type, written.number);
        case Written::Kind::Variable:
            return bind_variable(type, written);
        case Written::Kind::Pointer:
            return bind_pointer(type, written);
        case Written::Kind::Bytes:
        case Written::Kind::CompressedBytes:
            return bind_bytes(type, written);
        case Written::Kind::Structure:
            return type.kind == Kind::Structure
                       ? Argument{&type, 0, bind_all(type.aggregate->fields, written.parts)}
                       : misfit(type);
        case Written::Kind::Array:
            return bind_array(type, written);
        case Written::Kind::Union:
            return bind_option(type, written);
        }
        return default_argument(type, all_);
    }

    Argument bind(const Type& type, const Written& written) {
        Argument argument = bind_value(type, written);
        if (written.result.empty()) {
            return argument;
        }
        if (type.kind != Kind::Use || call_.results.size() == most_results) {
            return misfit(type);
        }

        argument.result = call_.results.size();
        new_variables_[written.result] = {index_, call_.results.size()};
        call_.results.push_back(type.resource);
        return argument;
    }

    Compiler& compiler_;
    const Descriptions& all_;
    const Variables& variables_;
    size_t index_;
    const Origin& origin_;

    Call call_;
    Variables new_variables_;
    bool has_misfit_ = false;
};

} // namespace

Call& ProgramReader::add(const CallType& type, const WrittenCall& written, const Origin& origin) {
    Binder binder(compiler_, variables_, calls_.size(), origin);
    Call call = binder.bind_call(type, written);

    for (const auto& [name, variable] : binder.new_variables()) {
        variables_[name] = variable;
    }
    if (binder.has_misfit()) {
        misfit_lines_.insert(origin.line);
    }
    return calls_.emplace_back(std::move(call));
}

} // namespace baton::fuzz::syzlang
