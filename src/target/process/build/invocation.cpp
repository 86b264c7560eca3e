#include "target/process/build/invocation.h"

#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <optional>

namespace baton {
namespace {

/// Ends the reading of a response file that names itself, which the compiler then reports.
constexpr size_t most_response_files = 2000;

/// Whether the next argument belongs to this option, and so is no input.
bool takes_value(std::string_view option) {
    constexpr std::string_view options =
        "-A -B -D -F -I -L -MF -MJ -MQ -MT -T -U -Xanalyzer -Xassembler -Xclang -Xlinker "
        "-Xpreprocessor -aux-info -cxx-isystem -dumpbase -dumpbase-ext -dumpdir -e -idirafter "
        "-imacros -imultilib -include -include-pch -iprefix -iquote -isysroot -isystem "
        "-isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -l -mllvm -o -resource-dir "
        "-rpath -specs -target -u -wrapper -x -z --config --define-macro --include "
        "--include-directory --language --library-directory --output --param "
        "--serialize-diagnostics --specs --sysroot --undefine-macro";
    static const std::vector<std::string_view> list = split(options, ' ');
    return std::ranges::find(list, option) != list.end();
}

/// Splits as gcc does: at white space, with both kinds of quotes, and backslashes anywhere.
std::vector<std::string> response_words(std::string_view text) {
    std::vector<std::string> words;
    bool in_word = false;
    bool escaped = false;
    char quote = 0;

    for (const char letter : text) {
        if (!escaped && quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true)) {
            words.emplace_back();
        }

        if (escaped) {
            words.back() += letter;
            escaped = false;
        } else if (letter == '\\') {
            escaped = true;
        } else if (quote != 0 && letter == quote) {
            quote = 0;
        } else if (quote == 0 && (letter == '"' || letter == '\'')) {
            quote = letter;
        } else {
            words.back() += letter;
        }
    }
    return words;
}

std::optional<std::string> read_response_file(const std::string& argument) {
    // What is read from a pipe would be lost to the compiler.
    std::error_code ignored;
    if (!argument.starts_with('@') || !fs::is_regular_file(argument.substr(1), ignored)) {
        return std::nullopt;
    }
    return try_read_file(argument.substr(1));
}

std::vector<std::string> with_response_files(const std::vector<std::string>& arguments) {
    std::vector<std::string> words;
    std::vector<std::string> pending(arguments.rbegin(), arguments.rend());
    size_t files = 0;

    while (!pending.empty() && files < most_response_files) {
        std::string word = pending.back();
        pending.pop_back();

        if (const std::optional<std::string> text = read_response_file(word)) {
            const std::vector<std::string> inner = response_words(*text);
            pending.insert(pending.end(), inner.rbegin(), inner.rend());
            ++files;
        } else {
            words.push_back(std::move(word));
        }
    }
    return words;
}

class InvocationReader {
public:
    void read(std::string_view word);
    void read(std::string_view option, std::string_view value);
    Invocation finish();

private:
    void read_file_name(std::string_view name);
    void read_linker_argument(std::string_view argument);
    void read_sanitizers(std::string_view list, bool on);

    Invocation invocation_;
    std::string_view language_ = "none";
    size_t header_count_ = 0;
    bool preprocesses_ = false;
    bool stops_at_objects_ = false;
    bool shared_ = false;
};

void InvocationReader::read(std::string_view word) {
    const std::string_view after_equals = word.substr(word.find('=') + 1);

    if (word == "-" || !word.starts_with('-')) {
        read_file_name(word);
    } else if (is_one_of(word, {"-E", "-M", "-MM", "--preprocess", "--dependencies"})) {
        preprocesses_ = true;
    } else if (is_one_of(word, {"-c", "-S", "-r", "-fsyntax-only", "--compile", "--assemble",
                                "--precompile", "--analyze"})) {
        stops_at_objects_ = true;
    } else if (is_one_of(word, {"-shared", "--shared"})) {
        shared_ = true;
    } else if (is_one_of(word, {"-static", "--static", "-static-pie", "--static-pie"})) {
        invocation_.static_option = word;
    } else if (is_one_of(word, {"-m16", "-m32", "-mx32", "-m64"})) {
        invocation_.narrow_option = word == "-m64" ? "" : word;
    } else if (word.starts_with("-fsanitize=") || word.starts_with("-fno-sanitize=")) {
        read_sanitizers(after_equals, word.starts_with("-fsanitize="));
    } else if (word.starts_with("-Wl,")) {
        for (const std::string_view argument : split(word.substr(4), ',')) {
            read_linker_argument(argument);
        }
    } else if (word.starts_with("-x") || word.starts_with("-l")) {
        read(word.substr(0, 2), word.substr(2));
    }
}

void InvocationReader::read(std::string_view option, std::string_view value) {
    if (option == "-x" || option == "--language") {
        language_ = value;
    } else if (option == "-l") {
        ++invocation_.input_count;
    } else if (option == "-Xlinker") {
        read_linker_argument(value);
    }
}

void InvocationReader::read_file_name(std::string_view name) {
    const bool named_as_header = is_one_of(fs::path(name).extension().native(),
                                           {".h", ".hh", ".hp", ".hpp", ".hxx", ".h++", ".H"});
    if (language_ == "none" ? named_as_header : language_.ends_with("-header")) {
        ++header_count_;
    }
    ++invocation_.input_count;
}

void InvocationReader::read_linker_argument(std::string_view argument) {
    stops_at_objects_ |= is_one_of(argument, {"-r", "-Ur", "--relocatable"});
    shared_ |= is_one_of(argument, {"-shared", "--shared", "-Bshareable"});
    ++invocation_.input_count;
}

void InvocationReader::read_sanitizers(std::string_view list, bool on) {
    for (const std::string_view name : split(list, ',')) {
        if (name == "thread") {
            invocation_.declines_hooks = !on;
        }

        if (on) {
            invocation_.sanitizers.emplace(name);
        } else if (name == "all") {
            invocation_.sanitizers.clear();
        } else {
            invocation_.sanitizers.erase(std::string(name));
        }
    }
}

Invocation InvocationReader::finish() {
    if (invocation_.input_count == 0) {
        invocation_.product = Product::Nothing;
    } else if (preprocesses_) {
        invocation_.product = Product::Text;
    } else if (stops_at_objects_ || header_count_ == invocation_.input_count) {
        invocation_.product = Product::Objects;
    } else {
        invocation_.product = shared_ ? Product::SharedLibrary : Product::Executable;
    }
    return invocation_;
}

} // namespace

Invocation read_invocation(const std::vector<std::string>& arguments) {
    const std::vector<std::string> words = with_response_files(arguments);
    InvocationReader reader;

    for (size_t index = 0; index < words.size(); ++index) {
        if (!takes_value(words[index])) {
            reader.read(words[index]);
        } else if (index + 1 < words.size()) {
            reader.read(words[index], words[index + 1]);
            ++index;
        } else {
            // Whatever the wrapper added would be taken for the missing value.
            return {};
        }
    }
    return reader.finish();
}

} // namespace baton
