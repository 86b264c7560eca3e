#include "target/kernel/vm/preparation.h"

#include "failure/kernel_report.h"
#include "guest/preparation.h"
#include "support/error.h"
#include "support/text.h"
#include "target/kernel/vm/vm_time.h"
#include "target/test/test_case.h"

#include <algorithm>
#include <atomic>
#include <fmt/core.h>
#include <set>
#include <sys/wait.h>
#include <unistd.h>

namespace baton {
namespace {

std::set<std::string> mkfs_programs_in(std::string_view script) {
    constexpr std::string_view prefix = "mkfs.";
    std::set<std::string> names;

    for (size_t at = 0; (at = script.find(prefix, at)) != std::string_view::npos; ++at) {
        const size_t end =
            script.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789", at + prefix.size());
        names.emplace(script.substr(at, end - at));
    }
    return names;
}

/// Only root's PATH has the folders where they usually are.
std::optional<fs::path> find_mkfs(const std::string& name) {
    std::optional<fs::path> program = find_program(name);
    for (const fs::path folder : {"/usr/sbin", "/sbin"}) {
        if (!program && access((folder / name).c_str(), X_OK) == 0) {
            program = folder / name;
        }
    }
    return program;
}

std::string as_details(std::string_view text) {
    return trim(text).empty() ? "" : "\n  " + std::string(trim(indent(printable(text), "  ")));
}

/// One request to prepare a VM, and what came of it.
class Preparer {
public:
    Preparer(const Preparation& preparation, Qemu& qemu, const SharedRam& shared,
             KernelSymbols& symbols)
        : preparation_(preparation), qemu_(qemu), shared_(shared), mailbox_(shared.mailbox()),
          symbols_(symbols) {}

    /// Returns whether the guest took up the request.
    bool run() {
        shared_.put_files(preparation_.files);
        reply_ = request_first_reply(qemu_, shared_, preparation_.time_out);
        if (mailbox_.phase == BATON_PHASE_IDLE) {
            return false;
        }

        check_kernel();
        if (!reply_.has_come) {
            throw failure(fmt::format("had not finished after {:g} s", preparation_.time_out),
                          "Make it return; if it only needs longer, raise --setup-timeout.");
        }
        check_reply();
        place_sections();
        return true;
    }

private:
    bool in_script() const {
        return mailbox_.phase == BATON_PHASE_SETUP && !preparation_.script.empty();
    }
    std::string_view console() const { return shared_.console(mailbox_.console_size); }

    /// The list of sections, and what the script printed.
    std::pair<std::string_view, std::string_view> output() const {
        const std::string_view all = reply_.output;
        const size_t end = all.starts_with('\n') ? 0 : std::min(all.find("\n\n"), all.size());
        return {all.substr(0, end), all.substr(end)};
    }

    std::string culprit() const {
        if (in_script()) {
            return "the set-up script " + preparation_.script;
        }

        const std::string module = printable(message_in(mailbox_.message));
        return module.empty() ? "preparing the VM" : "loading the module " + module;
    }

    Error failure(const std::string& how, const std::string& remedy) const {
        const std::string kernel = as_details(last_lines(console(), shown_lines));
        return bad_input(fmt::format("{} {}{}{}", culprit(), how,
                                     as_details(last_lines(output().second, shown_lines)),
                                     kernel.empty() ? "" : "\nThe kernel said:" + kernel),
                         remedy);
    }

    void check_kernel() const {
        const std::string remedy = "That came before any test ran. Mend it, or move that step into "
                                   "the test.";
        if (const auto found = read_kernel_failure(std::string(console()), symbols_)) {
            throw bad_input(fmt::format("{} made the kernel fail: {}{}", culprit(),
                                        printable(found->title), as_details(found->report)),
                            remedy);
        }
        if (reply_.was_reset) {
            throw failure("made the machine reset", remedy);
        }
    }

    void check_reply() const {
        const std::string message = printable(message_in(mailbox_.message));
        const int status = mailbox_.wait_status;

        if (mailbox_.reply_kind == BATON_REPLY_BAD_TEST) {
            throw bad_input("the kernel does not load the module " + message +
                                as_details(last_lines(console(), shown_lines)),
                            "Check its parameters, its init function, and that the VM has any "
                            "device that it needs.");
        }
        if (mailbox_.reply_kind != BATON_REPLY_RAN) {
            throw broken("the guest's init " + message);
        }
        if (status != 0) {
            throw failure(
                WIFEXITED(status) ? fmt::format("exited with {}", WEXITSTATUS(status))
                                  : fmt::format("died of signal {}", WTERMSIG(status)),
                "Mend it. It runs under BusyBox's `sh -e`, and of the host's programs has "
                "only each installed mkfs.TYPE that it names.");
        }
        if (mailbox_.needs_restore != 0) {
            throw failure("left /tmp in a state that cannot be undone",
                          "/tmp is emptied for every run. Mount on /mnt.");
        }
    }

    void place_sections() {
        for (const std::string_view line : lines_of(output().first)) {
            const std::vector<std::string_view> words = split(line, ' ');
            if (words.size() == 3) {
                constexpr int hexadecimal = 16;
                symbols_.place(words[0], words[1],
                               std::strtoull(std::string(words[2]).c_str(), nullptr, hexadecimal));
            }
        }
    }

    const Preparation& preparation_;
    Qemu& qemu_;
    const SharedRam& shared_;
    baton_mailbox& mailbox_;
    KernelSymbols& symbols_;
    FirstReply reply_;
};

} // namespace

FirstReply request_first_reply(Qemu& qemu, const SharedRam& shared, double time_out) {
    baton_mailbox& mailbox = shared.mailbox();
    std::atomic_ref(mailbox.request).store(1);

    FirstReply reply;
    OutputCapture capture;
    for (VmTime watch(qemu); !reply.has_come && !reply.was_reset;) {
        shared.drain_output(capture);
        reply.was_reset = qemu.wait() == Qemu::Event::Ended;
        reply.has_come = std::atomic_ref(mailbox.reply).load() != 0;
        if (reply.was_reset && !qemu.ended_by_reset()) {
            throw broken("QEMU ended while the VM was prepared" +
                         as_details(last_lines(qemu.log(), shown_lines)));
        }

        const bool started = std::atomic_ref(mailbox.phase).load() != BATON_PHASE_IDLE;
        if (watch.seconds() > (started ? time_out : start_up_allowance)) {
            break;
        }
    }

    reply.output = shared.finish_output(std::move(capture)).text;
    return reply;
}

std::vector<GuestFile> setup_files(const std::string& script,
                                   const std::vector<std::string>& guest_libraries) {
    if (script.empty()) {
        return {};
    }

    // The shell would take the CR of a Windows line end for part of the last word.
    const std::string written = read_input_file(script, "set-up script");
    std::string text;
    for (const std::string_view line : lines_of(without_byte_order_mark(written))) {
        text += std::string(line) + "\n";
    }

    std::vector<GuestFile> files = {{BATON_SETUP_PATH, text}};
    std::set<std::string> libraries(guest_libraries.begin(), guest_libraries.end());
    for (const std::string& name : mkfs_programs_in(text)) {
        const std::optional<fs::path> program = find_mkfs(name);
        if (!program) {
            continue;
        }

        files.push_back({"/bin/" + name, read_file(*program)});
        for (const Library& library : libraries_of(*program)) {
            if (libraries.insert(library.name).second) {
                files.push_back({BATON_LIBRARY_FOLDER "/" + library.name, read_file(library.path)});
            }
        }
    }
    return files;
}

void prepare(Snapshot& snapshot, Preparation preparation, KernelSymbols& symbols) {
    std::string list;
    for (BuiltModule& module : preparation.modules) {
        const Descriptor object = memory_file("baton-module", module.image);
        symbols.add_module(module.name, path_of(object), module.folder);

        list += fmt::format("{} {}\n", module.name, module.parameters);
        preparation.files.push_back(
            {BATON_MODULE_FOLDER "/" + module.name + ".ko", std::move(module.image)});
    }
    preparation.files.push_back({BATON_MODULE_LIST, list});

    snapshot.advance(preparation.disks, [&](Qemu& qemu, const SharedRam& shared) {
        return Preparer(preparation, qemu, shared, symbols).run()
                   ? Snapshot::StepResult::Keep
                   : Snapshot::StepResult::Unanswered;
    });
}

} // namespace baton
