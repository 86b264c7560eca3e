#include "target/kernel/guest_test.h"

#include "config/allowed_folders.h"
#include "runtime/linux/mailbox.h"
#include "support/error.h"
#include "support/text.h"
#include "target/test/elf_file.h"
#include "target/test/source_file.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

constexpr const char* program_folder = "/baton/bin";

std::string as_words(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words) {
        text += word + '\0';
    }
    return text;
}

std::vector<std::string> environment_with(const std::vector<std::string>& given,
                                          std::optional<Framework> framework) {
    std::vector<std::string> variables = {"PATH=/bin", "HOME=" BATON_SCRATCH_FOLDER};
    if (framework == Framework::Ltp) {
        variables.push_back(fmt::format("KCONFIG_PATH={}", guest_config_path));
    }

    for (const std::string& variable : given) {
        const size_t equals = variable.find('=');
        if (equals == 0 || equals == std::string::npos) {
            throw bad_input(fmt::format("\"{}\" sets no variable", variable), "Write NAME=VALUE.");
        }

        const std::string start = variable.substr(0, equals + 1);
        std::erase_if(variables, [&](const std::string& one) { return one.starts_with(start); });
        variables.push_back(variable);
    }
    return variables;
}

/// Asking the dynamic loader about any other file would run that.
void add_libraries(GuestTest& test, const fs::path& file, std::string image) {
    const ElfFile elf(std::move(image));
    const std::optional<std::string_view> loader = elf.section(".interp");
    if (!loader || !elf.is_x86_64()) {
        return;
    }
    if (const std::string_view name = loader->substr(0, loader->find('\0'));
        name != dynamic_loader) {
        throw bad_input(fmt::format("{} needs the dynamic loader {}, and the VM has only {}",
                                    file.string(), printable(name), dynamic_loader),
                        "Link it with -static.");
    }

    for (Library& library : libraries_of(file)) {
        if (std::ranges::find(test.libraries, library.name, &Library::name) ==
            test.libraries.end()) {
            test.libraries.push_back(std::move(library));
        }
    }
}

void add_file(GuestTest& test, const fs::path& source, const fs::path& place) {
    const std::string path = place.lexically_normal();
    if (path.size() >= sizeof(baton_file::path)) {
        throw bad_input(fmt::format("the path {} is too long for the VM", path),
                        "Copy it to another place, with --copy SOURCE:PLACE.");
    }

    test.files.push_back({path, read_input_file(source, "file to copy")});
    add_libraries(test, source, test.files.back().contents);
}

void add_copy(GuestTest& test, const Copy& copy) {
    const fs::path source = copy.source;
    fs::path place = fs::path(BATON_SCRATCH_FOLDER) / copy.place;
    if (!place.has_filename()) {
        place /= source.filename();
    }

    const fs::path top = *std::next(place.lexically_normal().begin());
    if (top == "baton" || top == "proc" || top == "sys" || top == "init" || top.empty()) {
        throw bad_input(fmt::format("{} cannot be copied to {}", copy.source, copy.place),
                        "Choose a place outside /baton, /proc and /sys.");
    }

    for (const fs::path& file : files_to_copy(source)) {
        add_file(test, file, file == source ? place : place / file.lexically_relative(source));
    }
}

/// A reproducer's sandbox may start a thread for its virtual Bluetooth controller, which does not
/// count. All reproducers that have that sandbox choose the size of their other threads' stacks.
bool may_start_threads(const std::string& image, std::optional<Framework> framework) {
    const bool has_vhci = framework == Framework::Syzkaller && contains(image, "/dev/vhci");
    return !image.starts_with("#!") &&
           ElfFile(image).mentions(has_vhci ? "pthread_attr_setstacksize" : "pthread_create");
}

} // namespace

std::vector<fs::path> files_to_copy(const fs::path& source) {
    if (std::error_code ignored; !fs::is_directory(source, ignored)) {
        return {source};
    }

    std::vector<fs::path> files;
    try {
        for (fs::recursive_directory_iterator entry(source);
             entry != fs::recursive_directory_iterator(); ++entry) {
            if (is_repository_data(entry->path().filename())) {
                entry.disable_recursion_pending();
            } else if (entry->is_regular_file()) {
                files.push_back(entry->path());
            }
        }
    } catch (const fs::filesystem_error& problem) {
        throw bad_input(fmt::format("cannot read all of the folder to copy, {}: {}",
                                    source.string(), problem.code().message()),
                        "Check its permissions, or copy only what the test needs.");
    }
    std::ranges::sort(files);
    return files;
}

GuestTest guest_test_of(const TestCase& test) {
    const ElfFile elf(test.image);
    const auto is_used = [&](std::string_view name) {
        return elf.mentions(name);
    };
    constexpr std::array spawners = {
        "fork",           "vfork",       "clone",
        "pthread_create", "thrd_create", "posix_spawn",
        "system",         "popen",       "_ZNSt6thread15_M_start_thread"};

    return {.path = test.path,
            .thread_count = test.thread_count,
            .files = {{BATON_TEST_PATH, test.image}},
            .libraries = test.libraries,
            .has_constructors = test.has_constructors,
            .may_spawn = std::ranges::any_of(spawners, is_used)};
}

GuestTest load_guest_program(const fs::path& path, const std::vector<std::string>& compiler_flags,
                             const Settings& settings, std::optional<Framework> framework) {
    const TemporaryDirectory scratch;
    fs::path built = path;
    if (is_source(path)) {
        // Lazy binding would be done by whichever thread comes first.
        built = scratch.path() / path.stem();
        compile_without_hooks(path, {"-Wl,-z,now"}, compiler_flags, built);
    }

    const std::string image = read_input_file(built, "test");
    if (!image.starts_with("#!") && !ElfFile(image).is_x86_64()) {
        throw bad_input(path.string() + " is not built for x86-64, as the VM's kernel is",
                        "Build it for that, or give its source.");
    }

    std::vector<std::string> arguments = {fs::path(program_folder) / built.filename()};
    std::ranges::copy(settings.arguments, std::back_inserter(arguments));

    GuestTest test = {.path = path,
                      .is_program = true,
                      .framework = framework,
                      .may_start_threads = may_start_threads(image, framework)};
    add_file(test, built, arguments.front());
    test.files.push_back({BATON_ARGUMENTS_PATH, as_words(arguments)});
    test.files.push_back(
        {BATON_ENVIRONMENT_PATH, as_words(environment_with(settings.environment, framework))});
    for (const Copy& copy : settings.vm_config.copies) {
        add_copy(test, copy);
    }
    return test;
}

} // namespace baton
