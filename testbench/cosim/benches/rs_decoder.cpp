#include <deque>

#include "models/blocks/rs_decoder.h"
#include "models/blocks/rs_encoder.h"
#include "models/phy/fec.h"
#include "testbench/cosim/benches/blocks.h"

namespace flitwise {
namespace {

constexpr unsigned kSymbolBits = 10;

// Each codeword is due a fixed time after its last beat, as the model's decoder leaves it.
class DecoderFollower final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void restart() { due_.clear(); }
  // `beat` is empty in a pause.
  void feed(std::span<const Symbol> beat) {
    valid_in_.put(!beat.empty());
    for (unsigned i = 0; i < size(1); ++i) symbols_in_.put(beat.empty() ? noise()() : beat[i], i);
    const bool is_due = !due_.empty() && due_.front().cycle == cycle();
    load(is_due ? &due_.front() : nullptr);
    if (is_due) due_.pop_front();
    step(is_due ? 1 : 0);
  }
  // Of the codeword whose last beat has just been fed.
  void expect(std::span<const Symbol> decoded, std::optional<int> corrected) {
    constexpr Cycle kBeyondTheKeyEquation = 10;
    Cycle at = cycle() - 1 + size(0) + kBeyondTheKeyEquation;
    for (; !decoded.empty(); decoded = decoded.subspan(size(1)))
      due_.push_back(
          {at++, {decoded.begin(), decoded.begin() + size(1)}, decoded.size() == size(1), corrected});
  }

 private:
  struct Beat {
    Cycle cycle;
    std::vector<Symbol> symbols;
    bool is_last;
    std::optional<int> corrected;
  };

  void load(const Beat* beat) {
    const bool is_last = beat != nullptr && beat->is_last;
    const bool is_right = beat != nullptr && beat->corrected;
    valid_.put(beat != nullptr);
    last_.put(is_last);
    failed_.put(!is_right);
    corrected_.put(is_right ? *beat->corrected : 0);
    for (unsigned i = 0; is_right && i < size(1); ++i) symbols_.put(beat->symbols[i], i);
    if (!is_right) ignore(symbols_);
    if (!is_last) ignore(failed_);
    if (!is_last || !is_right) ignore(corrected_);
  }

  std::deque<Beat> due_;
  RtlSignal& valid_in_ = input("valid_i");
  RtlSignal& symbols_in_ = input("symbols_i", kSymbolBits, size(1));
  RtlSignal& valid_ = output("valid_o");
  RtlSignal& symbols_ = output("symbols_o", kSymbolBits, size(1));
  RtlSignal& last_ = output("last_o");
  RtlSignal& failed_ = output("failed_o");
  RtlSignal& corrected_ = output("corrected_o", std::bit_width(size(0)));
};

// Errors that the first so many syndromes do not see. With all of them, they are a codeword.
void add_multiple_of_roots(Bench& bench, const RsCode& code, int roots, std::span<Symbol> received) {
  std::vector<Symbol> terms{static_cast<Symbol>(bench.between(1, code.field().size() - 1))};
  for (int root = 0; root < roots; ++root) {
    terms.push_back(0);
    for (std::size_t i = terms.size() - 1; i > 0; --i) terms[i] ^= code.times_root(root, terms[i - 1]);
  }
  for (std::size_t at = bench.between(0, received.size() - terms.size()); const Symbol term : terms)
    received[at++] ^= term;
}

// The errors are mostly as many as can just be corrected, or just not; scattered, or in a burst at an end.
std::vector<Symbol> draw_received(Bench& bench, const RsCode& code, unsigned length) {
  std::vector<Symbol> symbols(length);
  for (Symbol& symbol : symbols) symbol = static_cast<Symbol>(bench.number(kSymbolBits));
  RsEncoder(code).encode(symbols);
  if (bench.random.chance(0.15))
    add_multiple_of_roots(bench, code, static_cast<int>(bench.between(1, code.parity())), symbols);
  const unsigned most = code.parity() / 2;
  const std::uint64_t errors =
      bench.random.chance(0.5) ? bench.between(most, most + 1) : bench.between(0, most + 2);
  const bool is_burst = bench.random.chance(0.2);
  const std::uint64_t start = bench.random.chance(0.5) ? 0 : length - errors;
  for (std::uint64_t i = 0; i < errors; ++i) {
    symbols[is_burst ? start + i : bench.random.below(length)] ^=
        static_cast<Symbol>(bench.between(1, code.field().size() - 1));
  }
  return symbols;
}

void exercise_rs_decoder(Bench& bench) {
  if (bench.size(0) > RsCode::kMostParity || bench.size(2) % bench.size(1) != 0)
    throw InputError("rs_decoder needs at most 30 symbols of parity, and a length of whole beats");
  auto& rtl = bench.make<DecoderFollower>();
  const RsCode code(group_of(Fec::kRs544, 1).field_polynomial, static_cast<int>(bench.size(0)));
  while (bench.next_episode()) {
    rtl.restart();
    const double busy = bench.random.chance(0.5) ? 1 : std::max(0.3, bench.rate());
    while (bench.in_episode()) {
      std::vector<Symbol> symbols = draw_received(bench, code, bench.size(2));
      for (std::span<const Symbol> left = symbols; !left.empty(); left = left.subspan(bench.size(1))) {
        while (!bench.random.chance(busy)) rtl.feed({});
        rtl.feed(left.first(bench.size(1)));
      }
      const std::optional<int> corrected = RsDecoder(code).decode(symbols);
      rtl.expect(symbols, corrected);
    }
  }
}

}  // namespace

Block rs_decoder_block() {
  return {"rs_decoder", "Reed-Solomon decoder", "<parity symbols>x<symbols a cycle>x<symbols a codeword>",
          "",           exercise_rs_decoder,    nullptr};
}

}  // namespace flitwise
