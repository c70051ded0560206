#include "models/blocks/rs_encoder.h"
#include "models/blocks/rs_syndrome.h"
#include "models/phy/bit_true_port.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/step_follower.h"

namespace flitwise {
namespace {

constexpr std::string_view kRsSizes = "<parity symbols>x<symbols a cycle>";
constexpr std::string_view kRsWhere = "each port whose phy.bit_true is on and whose phy.fec is rs544";

// Every shape is over its field.
FecGroup rs544() { return group_of(Fec::kRs544, 1); }

template <class Twin>
class RsFollower final : public StepFollower<Twin> {
 public:
  static constexpr bool kIsEncoder = std::is_same_v<Twin, RsEncoder>;

  using StepFollower<Twin>::StepFollower;

  void compare(const RsWord& in, const typename Twin::Outputs& out) override {
    first_.put(in.first);
    count_.put(in.count);
    load(symbols_, in.symbols);
    if constexpr (kIsEncoder) {
      load(checks_, out.parity);
    } else {
      load(checks_, out.syndromes);
      clean_->put(out.clean);
    }
    this->step(in.count != 0 ? 1 : 0);
  }

 private:
  static void load(RtlSignal& port, std::span<const Symbol> symbols) {
    for (unsigned i = 0; i < port.rows(); ++i) port.put(symbols[i], i);
  }

  RtlSignal& first_ = this->input("first_i");
  RtlSignal& count_ = this->input("count_i", std::bit_width(this->size_up_to(RsWord::kSymbols, 1)));
  RtlSignal& symbols_ = this->input("symbols_i", rs544().symbol_bits, this->size(1));
  RtlSignal& checks_ = this->output(kIsEncoder ? "parity_o" : "syndromes_o", rs544().symbol_bits,
                                    this->size_up_to(RsCode::kMostParity));
  RtlSignal* clean_ = kIsEncoder ? nullptr : &this->output("clean_o");
};

Symbol draw_rs_symbol(Bench& bench) { return static_cast<Symbol>(bench.number(rs544().symbol_bits)); }

// A multiple of all the generator's factors but one, so that only one syndrome tells.
std::vector<Symbol> draw_near_codeword(Bench& bench, const RsCode& code) {
  const auto missed = static_cast<int>(bench.random.below(code.parity()));
  std::vector<Symbol> terms{draw_rs_symbol(bench)};
  for (int root = 0; root < code.parity(); ++root) {
    if (root == missed) continue;
    terms.push_back(0);
    for (std::size_t i = terms.size() - 1; i > 0; --i) terms[i] ^= code.times_root(root, terms[i - 1]);
  }
  return terms;
}

// Often with wrong symbols.
std::vector<Symbol> draw_codeword(Bench& bench, const RsCode& code, std::size_t length) {
  std::vector<Symbol> symbols(length);
  for (Symbol& symbol : symbols) symbol = draw_rs_symbol(bench);
  RsEncoder(code).encode(symbols);
  while (bench.random.chance(0.5)) symbols[bench.random.below(symbols.size())] ^= draw_rs_symbol(bench);
  return symbols;
}

template <class Twin>
void take_rs_short_cut(RsFollower<Twin>& rtl, Twin& twin, std::vector<Symbol>& symbols) {
  if constexpr (RsFollower<Twin>::kIsEncoder) {
    twin.encode(symbols, rtl.steps());
  } else {
    twin.of(symbols, rtl.steps());
  }
}

std::vector<Symbol> draw_symbols(Bench& bench, const RsCode& code) {
  return bench.random.chance(0.3) ? draw_near_codeword(bench, code)
                                  : draw_codeword(bench, code, code.parity() + bench.between(1, 40));
}

template <class Twin>
void send_words_of_each_length(Bench& bench, RsFollower<Twin>& rtl, const RsCode& code) {
  Twin twin(code);
  for (unsigned length = 1; length <= bench.size(1); ++length) {
    const std::vector<Symbol> symbols = draw_codeword(bench, code, rs544().symbols);
    for (std::size_t sent = 0; sent < symbols.size(); sent += length) {
      RsWord in{.first = sent == 0};
      in.count = std::min<std::size_t>(symbols.size() - sent, length);
      std::copy_n(symbols.data() + sent, in.count, in.symbols.begin());
      rtl.compare(in, twin.eval());
      twin.tick(in);
    }
  }
  rtl.compare({}, twin.eval());
}

// Both blocks get whole codewords, in words of every length and with noise in their invalid symbols. After a
// reset, `first` may be left out. At the model's own width some go through its short cut.
template <class Twin>
void exercise_reed_solomon(Bench& bench) {
  auto& rtl = bench.make<RsFollower<Twin>>();
  const RsCode code(rs544().field_polynomial, static_cast<int>(bench.size(0)));
  const unsigned width = bench.size(1);
  while (bench.next_episode()) {
    Twin twin(code);
    const double busy = std::max(0.3, bench.rate());
    const double full = bench.rate();
    for (bool first = bench.random.chance(0.5); bench.in_episode(); first = true) {
      std::vector<Symbol> symbols = draw_symbols(bench, code);
      if (width == RsWord::kSymbols && std::ssize(symbols) > code.parity() && bench.random.chance(0.1)) {
        take_rs_short_cut(rtl, twin, symbols);
        continue;
      }
      for (std::size_t sent = 0; sent < symbols.size() && bench.in_episode(); first = false) {
        RsWord in{.first = first};
        for (Symbol& symbol : in.symbols)
          symbol = static_cast<Symbol>(bench.random.below(code.field().size()));
        if (bench.random.chance(busy))
          in.count =
              std::min(symbols.size() - sent, bench.random.chance(full) ? width : bench.between(1, width));
        std::copy_n(symbols.data() + sent, in.count, in.symbols.begin());
        sent += in.count;
        rtl.compare(in, twin.eval());
        twin.tick(in);
        rtl.maybe_rest(bench, twin.eval());
      }
    }
  }
  bench.direct("whole_codeword_in_words_of_each_length", std::uint64_t{4} * rs544().symbols,
               [&] { send_words_of_each_length(bench, rtl, code); });
}

template <class Twin>
void place_reed_solomon(Placement& at) {
  const auto has_code = [&](Port port) {
    return at.phy_config(port).bit_true && at.phy_config(port).fec == Fec::kRs544;
  };
  const auto need = Placement::Need::exactly({2U * rs544().corrects, RsWord::kSymbols});
  for (const Port port : at.ports_with(has_code)) {
    auto* const rtl = at.make<RsFollower<Twin>>(fmt::format(".{}", port), need);
    if (rtl == nullptr) continue;
    rtl->follow(at.phy_probe(port));
    at.phy_probe(port).on<BitTruePort::Reconfigured>([rtl](const auto&) { rtl->reset(); });
  }
}

}  // namespace

Block rs_encoder_block() {
  return {"rs_encoder", "Reed-Solomon encoder",           kRsSizes,
          kRsWhere,     exercise_reed_solomon<RsEncoder>, place_reed_solomon<RsEncoder>};
}

Block rs_syndrome_block() {
  return {"rs_syndrome", "Reed-Solomon syndrome check",     kRsSizes,
          kRsWhere,      exercise_reed_solomon<RsSyndrome>, place_reed_solomon<RsSyndrome>};
}

}  // namespace flitwise
