// The bytes that a test reads with baton_input(), as a campaign's inputs. They are stored in hex.

#include "fuzz/inputs.h"
#include "support/text.h"

#include <algorithm>
#include <array>

namespace baton::fuzz {
namespace {

constexpr std::array<uint32_t, 10> edges = {0,     1,      0x7f,   0x80,       0xff,
                                            0x100, 0x7fff, 0xffff, 0x7fffffff, 0xffffffff};

/// Beyond the end a test reads zeros anyway.
std::string stored(std::string bytes) {
    bytes.erase(bytes.find_last_not_of('\0') + 1);
    return to_hex(bytes);
}

class ByteInputs final : public Inputs {
public:
    explicit ByteInputs(Dice& dice) : dice_(dice) {}

    std::string encode(const std::string& input) const override {
        return from_hex(input).value_or("").substr(0, BATON_MAX_INPUT);
    }

    /// What an order has opened up is searched under that order.
    Proposal invent() override {
        if (corpus_.empty()) {
            return {mutated("")};
        }

        const Proposal& parent = dice_.among_recent(corpus_);
        return {mutated(parent.input), parent.plan};
    }

    void notice(const Run& run) override { length_ = std::max<size_t>(length_, run.input_read); }

    void keep(const Proposal& found) override { corpus_.push_back(found); }

    std::optional<std::string> next_race(Ledger::Tries& /*tries*/) override {
        if (raced_ < corpus_.size()) {
            return corpus_[raced_++].input;
        }
        return mutated(corpus_.empty() ? "" : dice_.among_recent(corpus_).input);
    }

    std::vector<std::string> simpler_than(const std::string& input) const override {
        const std::string bytes = encode(input);
        std::vector<std::string> inputs;

        for (size_t width = bytes.size(); width > 0 && inputs.size() < 256; width /= 2) {
            for (size_t start = 0; start < bytes.size(); start += width) {
                std::string cleared = bytes;
                std::fill_n(&cleared[start], std::min(width, bytes.size() - start), '\0');
                if (cleared != bytes) {
                    inputs.push_back(stored(cleared));
                }
            }
        }
        return inputs;
    }

    Reproducer reproducer(const std::string& input, std::string_view /*title*/) const override {
        return {.bytes = encode(input)};
    }

private:
    void change(std::string& bytes) {
        const size_t place = dice_.below(bytes.size());
        const size_t room = bytes.size() - place;

        switch (dice_.below(8)) {
        case 0:
            bytes[place] = static_cast<char>(bytes[place] ^ 1 << dice_.below(8));
            break;
        case 1:
            bytes[place] = static_cast<char>(bytes[place] + static_cast<int>(dice_.below(17)) - 8);
            break;
        case 2: {
            const uint32_t edge = dice_.among(edges);
            const size_t width = std::min<size_t>(size_t{1} << dice_.below(3), room);
            bytes.replace(place, width, reinterpret_cast<const char*>(&edge), width);
            break;
        }
        case 3: {
            std::string donor = corpus_.empty() ? "" : encode(dice_.among(corpus_).input);
            donor.resize(bytes.size());
            const size_t start = dice_.one_in(2) ? place : dice_.below(donor.size());
            const std::string piece = donor.substr(start, 1 + dice_.below(room));
            bytes.replace(place, piece.size(), piece);
            break;
        }
        default:
            bytes[place] = static_cast<char>(dice_.any());
        }
    }

    std::string mutated(const std::string& input) {
        std::string bytes = encode(input);
        bytes.resize(std::clamp<size_t>(std::max(length_, bytes.size()), 1, BATON_MAX_INPUT));
        do {
            change(bytes);
        } while (dice_.one_in(3));
        return stored(bytes);
    }

    Dice& dice_;
    std::vector<Proposal> corpus_;
    size_t raced_ = 0;
    /// The furthest that the test has read.
    size_t length_ = 0;
};

} // namespace

std::unique_ptr<Inputs> make_byte_inputs(Dice& dice) {
    return std::make_unique<ByteInputs>(dice);
}

} // namespace baton::fuzz
