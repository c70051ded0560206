#include "testbench/cosim/recording.h"

#include <fmt/format.h>

#include <ostream>

#include "testbench/formats/text.h"
#include "testbench/formats/vcd_writer.h"

namespace flitwise {
namespace {

// A pin's place in a snapshot.
struct Field {
  const RtlSignal* signal;
  bool is_output;
  std::size_t first_word;

  ConstBits in(const Lockstep::Snapshot& snapshot) const {
    return ConstBits(snapshot.words).subspan(first_word, signal->bits().size());
  }
  unsigned digits() const { return (signal->width() + 3) / 4; }
  std::string hex(const Mask& snapshot_words) const {
    const ConstBits words = ConstBits(snapshot_words).subspan(first_word, signal->bits().size());
    const std::string all = fmt::format("{:016x}", fmt::join(words.rbegin(), words.rend(), ""));
    return all.substr(all.size() - digits());
  }
};

// Inputs first.
std::vector<Field> fields_of(const Lockstep& lockstep) {
  std::vector<Field> fields;
  std::size_t words = 0;
  for (const Lockstep::Pin& pin : lockstep.pins()) {
    fields.push_back({&pin.signal, pin.kind == Lockstep::Pin::Kind::kCompared, words});
    words += pin.signal.bits().size();
  }
  std::ranges::stable_partition(fields, [](const Field& field) { return !field.is_output; });
  return fields;
}

// Visits each field with its lowest bit in a vector. A field takes whole hexadecimal digits.
template <class Visit>
void for_each_place(const std::vector<Field>& fields, Visit visit) {
  unsigned place = 0;
  for (const Field& field : fields) place += 4 * field.digits();
  for (const Field& field : fields) visit(field, place -= 4 * field.digits());
}

// Runs the remembered cycles again on a second instance, from the first that has the RTL's state.
class InternalWaves {
 public:
  InternalWaves(std::ostream& out, VcdWriter& vcd, const Lockstep& lockstep)
      : out_(&out), lockstep_(&lockstep), tracer_(lockstep.shape().tracer) {
    const auto& history = lockstep.history();
    const auto first = std::ranges::find_if(history, [](const auto& each) { return !each.state.empty(); });
    if (first == history.end()) return;
    rtl_.emplace(*lockstep.shape().module, lockstep.setup().seed);
    vcd.open_scope("internal");
    out << tracer_->start(rtl_->handle(), first->state.data(), first->state.size());
    vcd.close_scope();
  }

  void before_edge(const Lockstep::Snapshot& snapshot) {
    has_begun_ = has_begun_ || !snapshot.state.empty();
    if (!has_begun_) return;
    for (std::size_t word = 0; const Lockstep::Pin& pin : lockstep_->pins()) {
      if (pin.kind != Lockstep::Pin::Kind::kCompared)
        std::memcpy(rtl_->at(pin.port).bytes, &snapshot.words[word], (pin.signal.width() + 7) / 8);
      word += pin.signal.bits().size();
    }
    show(false);
  }
  void after_edge() {
    if (has_begun_) show(true);
  }

 private:
  void show(bool clock) {
    rtl_->eval(clock);
    *out_ << tracer_->changes(rtl_->handle());
  }

  std::ostream* out_;
  const Lockstep* lockstep_;
  const FlitwiseRtlTracer* tracer_;
  std::optional<RtlInstance> rtl_;
  bool has_begun_ = false;
};

}  // namespace

void write_waves(std::ostream& out, const Lockstep& lockstep) {
  constexpr std::int64_t kPeriod = 10;
  const std::vector<Field> fields = fields_of(lockstep);
  // Verilator's own codes are shorter.
  VcdWriter vcd(out, "1ns", "port");
  const bool has_model = lockstep.setup().compare == Compare::kLockstep;
  std::vector<std::size_t> ports;
  std::vector<std::size_t> expected;
  vcd.open_scope(lockstep.shape().module->top);
  const std::size_t clock = vcd.declare("clk_i", 1);
  const std::size_t cycle = vcd.declare("cycle", kWordBits);
  for (const Field& field : fields) ports.push_back(vcd.declare(field.signal->name(), field.signal->width()));
  if (has_model) {
    vcd.open_scope("model");
    for (const Field& field : fields)
      expected.push_back(field.is_output ? vcd.declare(field.signal->name(), field.signal->width()) : 0);
    vcd.close_scope();
  }
  InternalWaves internal(out, vcd, lockstep);
  vcd.close_scope();

  const bool last_differs = lockstep.mismatch() && !lockstep.mismatch()->signal.empty();
  const Lockstep::Snapshot sampled = lockstep.sampled();
  std::int64_t time = 0;
  for (const Lockstep::Snapshot& snapshot : lockstep.history()) {
    vcd.at(time);
    vcd.set(clock, 0);
    vcd.set(cycle, snapshot.cycle);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      vcd.set(ports[i],
              fields[i].in(last_differs && &snapshot == &lockstep.history().back() ? sampled : snapshot));
      if (has_model && fields[i].is_output) vcd.set(expected[i], fields[i].in(snapshot));
    }
    internal.before_edge(snapshot);
    vcd.at(time + (kPeriod / 2));
    vcd.set(clock, 1);
    internal.after_edge();
    time += kPeriod;
  }
  vcd.at(time);
}

void write_vectors(std::ostream& out, const Lockstep& lockstep) {
  const std::vector<Field> fields = fields_of(lockstep);
  const FlitwiseRtlModule& module = *lockstep.shape().module;
  out << fmt::format("// flitwise-vectors 1: {} {}\n", module.top, module.parameters)
      << "// A line is a cycle. Outputs are those before the rising edge, and mean nothing while rst_ni is "
         "0.\n// Nothing is expected of a digit that is x.\n";
  for_each_place(fields, [&](const Field& field, unsigned place) {
    out << fmt::format("// {} {} [{}:{}]\n", field.is_output ? "output" : "input", field.signal->name(),
                       place + field.signal->width() - 1, place);
  });
  for (const Lockstep::Snapshot& snapshot : lockstep.history()) {
    std::string line;
    for (const Field& field : fields) {
      std::string digits = field.hex(snapshot.words);
      const std::string ignored = snapshot.ignored.empty() ? "" : field.hex(snapshot.ignored);
      for (std::size_t i = 0; i < ignored.size(); ++i) digits[i] = ignored[i] == '0' ? digits[i] : 'x';
      line.append(line.empty() ? "" : "_").append(digits);
    }
    out << line << '\n';
  }
}

void write_vector_bench(std::ostream& out, const Lockstep& lockstep, std::string_view vector_file) {
  const FlitwiseRtlModule& module = *lockstep.shape().module;
  std::string wires;
  std::string ports;
  std::string checks;
  unsigned bits = 0;
  for_each_place(fields_of(lockstep), [&](const Field& field, unsigned place) {
    const std::string& name = field.signal->name();
    const std::string slice = fmt::format("vector[{}+:{}]", place, field.signal->width());
    bits += 4 * field.digits();
    wires += fmt::format("  wire [{}:0] {}{};\n", field.signal->width() - 1, name,
                         field.is_output ? "" : " = " + slice);
    ports += fmt::format(", .{0}({0})", name);
    if (!field.is_output) return;
    checks += fmt::format(
        "      if (rst_ni && ({0} ==? {1}) !== 1) $fatal(1, \"vector %0d: {0} is %h, not %h\", i, {0}, "
        "{1});\n",
        name, slice);
  });
  std::string parameters;
  for (const std::string_view each : words_of(module.parameters)) {
    const auto parts = words_of(each, "=");
    parameters += fmt::format("{}.{}({})", parameters.empty() ? "" : ", ", parts.front(), parts.back());
  }
  out << fmt::format(R"(module replay;
  reg [{top_bit}:0] vectors[0:{count}-1];
  reg [{top_bit}:0] vector;
  reg clk_i;
{wires}
  {top} {parameters} u_block (.clk_i(clk_i){ports});

  initial begin
    $readmemh("{file}", vectors);
    for (int i = 0; i < {count}; i++) begin
      clk_i  = 0;
      vector = vectors[i];
      #5;
      if (rst_ni === 1'bx) $fatal(1, "vector %0d was not read", i);
{checks}      clk_i = 1;
      #5;
    end
    $display("{count} vectors passed");
    $finish;
  end
endmodule
)",
                     fmt::arg("top_bit", bits - 1), fmt::arg("count", lockstep.history().size()),
                     fmt::arg("wires", wires), fmt::arg("top", module.top),
                     fmt::arg("parameters", parameters.empty() ? "" : "#(" + parameters + ")"),
                     fmt::arg("ports", ports), fmt::arg("file", vector_file), fmt::arg("checks", checks));
}

}  // namespace flitwise
