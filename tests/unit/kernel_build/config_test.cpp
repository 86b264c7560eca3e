#include "fake_kernel.h"

namespace baton {
namespace {

std::string merged(std::string_view fragment) {
    return merge_config("", {.user = parse_fragment(fragment, "my.config")});
}

TEST(Fragment, ReadsTheSameHoweverItWasSaved) {
    const std::string plain = "CONFIG_A=y\n# CONFIG_B is not set\nCONFIG_C=\"a #\\\" b\"\n";

    for (const char* variant : {
             "CONFIG_A=y\r\n# CONFIG_B is not set\r\nCONFIG_C=\"a #\\\" b\"\r\n",
             "CONFIG_A=y\r# CONFIG_B is not set\rCONFIG_C=\"a #\\\" b\"",
             "\ufeffCONFIG_A=y\nCONFIG_B=n\nCONFIG_C=\"a #\\\" b\"",
             "  CONFIG_A\u00a0= y\t\n\n#CONFIG_B  is\tnot set \n\tCONFIG_C =\"a #\\\" b\" ",
             "#CONFIG_D=y\nCONFIG_A=y # x\n# CONFIG_B is not set\nCONFIG_C=\"a #\\\" b\" # x",
         }) {
        EXPECT_EQ(merged(variant), plain) << variant;
    }
}

TEST(Fragment, AMalformedLineGetsItsPlaceAndCause) {
    const auto expect_refusal = [](const std::string& line, const std::string& cause) {
        expect_error(ExitStatus::BadInput, "my.config:2: " + cause,
                     [&] { merged("CONFIG_A=y\r\n" + line); });
    };

    expect_refusal("CONFIG_B", "the line has no '='");
    expect_refusal("KASAN=y", "an option's name is CONFIG_");
    expect_refusal("CONFIG_B=", "the value is missing");
    expect_refusal("CONFIG_B=yes", "the value is not y, m, n");
    expect_refusal("CONFIG_B=y CONFIG_C=y", "the value is not y, m, n");
    expect_refusal("CONFIG_B=\"open\\\"", "the string has no closing quote");
    expect_refusal("CONFIG_B=\"a\" b", "text follows the string");
    expect_error(ExitStatus::BadInput, "UTF-16", [] { merged({"C\0O\0", 4}); });
}

TEST(Config, LaterLayersWinAndComeLast) {
    const ConfigLayers layers = {
        .defaults = parse_fragment("CONFIG_A=y\nCONFIG_B=y\n", "default"),
        .user = parse_fragment("CONFIG_C=0x10\nCONFIG_A=n\nCONFIG_D=n\n", "user"),
        .required = parse_fragment("CONFIG_D=y\n", "required"),
    };

    EXPECT_EQ(merge_config("CONFIG_AB=y\n# CONFIG_B is not set\nCONFIG_C=1\n", layers),
              "CONFIG_AB=y\nCONFIG_B=y\nCONFIG_C=0x10\n# CONFIG_A is not set\nCONFIG_D=y\n");
}

TEST(Config, OnlyTheLastSettingOfAnOptionIsChecked) {
    const ConfigLayers layers = {
        .defaults = parse_fragment("CONFIG_A=y\nCONFIG_B=y\n", "default"),
        .user = parse_fragment("CONFIG_A=n\nCONFIG_C=m\nCONFIG_CPUS=4\n", "user"),
        .required = parse_fragment("CONFIG_CPUS=16\nCONFIG_E=n\n", "required"),
    };
    const ConfigReport report = check_config(parse_config("CONFIG_C=y\nCONFIG_CPUS=16\n"), layers);

    EXPECT_EQ(describe(report.dropped), "  default:2: CONFIG_B=y, but it is not set\n"
                                        "  user:2: CONFIG_C=m, but it is y");
    EXPECT_EQ(describe(report.overridden), "  user:3: CONFIG_CPUS=4, but it is 16");
    EXPECT_TRUE(report.missing.empty());
}

TEST(Config, BatonsOwnFragmentsAreWellFormed) {
    for (const char* name :
         {"runtime/linux/kbuild/default.config", "runtime/linux/kbuild/required.config"}) {
        EXPECT_FALSE(parse_fragment(embedded_file(name), name).empty());
    }
}

} // namespace
} // namespace baton
