#include "fuzz/calls/preparations.h"

#include <algorithm>
#include <array>

namespace baton::fuzz {
namespace {

/// A program needs it if the name of any call fits one of the globs.
struct Preparation {
    std::string_view function;
    std::string_view globs;
    std::string_view quick_globs = globs;
};

constexpr std::array<Preparation, 6> preparations = {
    {{"keep_mounts_private", mounting_calls},
     {"keep_ipc_private", "msg* sem* shm* mq_*"},
     {"set_up_amateur_radio", "*$netrom *$rose", ""},
     {"set_up_bluetooth", "*socket$bt_* syz_emit_vhci", ""},
     {"enter_new_network", "socket socket$[!u]* *$tun syz_emit_ethernet",
      "sendmsg$nl_route* sendmsg$nl_xfrm sendmsg$netlink ioctl$sock*SIOC[ADS]* *$tun "
      "syz_emit_ethernet"},
     {"set_up_tap", "syz_emit_ethernet"}}};

} // namespace

std::vector<std::string_view> preparations_for(const Program& program, Thoroughness thoroughness) {
    std::vector<std::string_view> functions;
    for (const Preparation& preparation : preparations) {
        const std::string_view globs =
            thoroughness == Thoroughness::Full ? preparation.globs : preparation.quick_globs;
        if (std::ranges::any_of(program,
                                [&](const Call& call) { return call.type->fits(globs); })) {
            functions.push_back(preparation.function);
        }
    }
    return functions;
}

} // namespace baton::fuzz
