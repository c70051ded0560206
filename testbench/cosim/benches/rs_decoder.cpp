#include <deque>

#include "models/blocks/rs_decoder.h"
#include "models/blocks/rs_encoder.h"
#include "models/phy/fec.h"
#include "testbench/cosim/benches/blocks.h"

namespace flitwise {
namespace {

constexpr unsigned kSymbolBits = 10;

// Each codeword is due a fixed time after its last beat, as the model's decoder leaves it. Under the contract
// its beats may come sooner or later.
class DecoderFollower final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void restart() { due_.clear(); }
  bool is_drained() const { return due_.empty(); }
  // `beat` is empty in a pause.
  void feed(std::span<const Symbol> beat) {
    valid_in_.put(!beat.empty());
    for (unsigned i = 0; i < size(1); ++i) symbols_in_.put(beat.empty() ? noise()() : beat[i], i);
    if (setup().compare == Compare::kContract) return judge();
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

  // A design may need a codeword's time for each of its search and its correction.
  void judge() {
    step();
    if (valid_.get() == 0) {
      const Cycle patience = kMaxLatency + (2 * size(2) / size(1));
      return require_rule(due_.empty() || cycle() - due_.front().cycle <= patience, "decodes_in_time",
                          "a beat is more than {} cycles later than the reference's", patience);
    }
    require_rule(!due_.empty(), "gives_each_beat_once", "valid_o is set, and no whole codeword is left");
    const Beat beat = std::move(due_.front());
    due_.pop_front();
    count_transfers(1);
    require_rule((last_.get() != 0) == beat.is_last, "gives_each_beat_once", "last_o is {}", last_.get());
    for (unsigned i = 0; beat.corrected && i < size(1); ++i) {
      require_rule(symbols_.get(i) == beat.symbols[i], "corrects_what_can_be",
                   "symbol {} is {:#x}, and not {:#x}", i, symbols_.get(i), beat.symbols[i]);
    }
    if (!beat.is_last) return;
    require_rule((failed_.get() == 0) == beat.corrected.has_value(), "fails_just_what_cannot_be_corrected",
                 "failed_o is {}", failed_.get());
    require_rule(!beat.corrected || std::cmp_equal(corrected_.get(), *beat.corrected),
                 "counts_its_corrections", "corrected_o is {}, and not {}", corrected_.get(),
                 beat.corrected.value_or(0));
  }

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

std::vector<Symbol> draw_sent(Bench& bench, const RsCode& code, unsigned length) {
  std::vector<Symbol> symbols(length);
  for (Symbol& symbol : symbols) symbol = static_cast<Symbol>(bench.number(kSymbolBits));
  RsEncoder(code).encode(symbols);
  return symbols;
}

// The errors are mostly as many as can just be corrected, or just not; scattered, or in a burst at an end.
std::vector<Symbol> draw_received(Bench& bench, const RsCode& code, unsigned length) {
  std::vector<Symbol> symbols = draw_sent(bench, code, length);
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
  const unsigned length = bench.size(2);
  const auto decode = [&](std::vector<Symbol> symbols, double busy) {
    for (std::span<const Symbol> left = symbols; !left.empty(); left = left.subspan(bench.size(1))) {
      while (!bench.random.chance(busy)) rtl.feed({});
      rtl.feed(left.first(bench.size(1)));
    }
    const std::optional<int> corrected = RsDecoder(code).decode(symbols);
    rtl.expect(symbols, corrected);
  };
  while (bench.next_episode()) {
    rtl.restart();
    const double busy = bench.random.chance(0.5) ? 1 : std::max(0.3, bench.rate());
    while (bench.in_episode()) decode(draw_received(bench, code, length), busy);
  }
  const unsigned counts = (bench.size(0) / 2) + 1;
  bench.direct("corrects_each_place_and_each_number",
               2 * std::uint64_t{length} * length / counts / bench.size(1), [&] {
                 rtl.restart();
                 for (unsigned word = 0, place = 0; word < counts || place < length; ++word) {
                   std::vector<Symbol> symbols = draw_sent(bench, code, length);
                   for (unsigned left = word % counts; left != 0; --left)
                     symbols[place++ % length] ^=
                         static_cast<Symbol>(bench.between(1, code.field().size() - 1));
                   decode(symbols, 1);
                 }
                 while (!rtl.is_drained() && bench.goes_on()) rtl.feed({});
               });
}

}  // namespace

Block rs_decoder_block() {
  return {"rs_decoder",
          "Reed-Solomon decoder",
          "<parity symbols>x<symbols a cycle>x<symbols a codeword>",
          "",
          exercise_rs_decoder,
          nullptr,
          Contract::kScoreboard};
}

}  // namespace flitwise
