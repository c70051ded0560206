// Adapts the class that `verilator --cc --savable --trace` makes of a module to FlitwiseRtlTracer.
#pragma once

#include <verilated_vcd_c.h>

#include <algorithm>
#include <string_view>

#include "rtl_tracer.h"
#include "verilated_module.h"

namespace flitwise {

// Gives a model back what a StateWriter has collected.
class StateReader final : public VerilatedDeserialize {
 public:
  explicit StateReader(std::string_view bytes) : bytes_(bytes) { m_endp = m_cp = m_bufp; }

  void fill() override {
    m_endp = std::copy(m_cp, m_endp, m_bufp);
    m_cp = m_bufp;
    const std::size_t count = bytes_.copy(reinterpret_cast<char*>(m_endp), m_bufp + bufferSize() - m_endp);
    bytes_.remove_prefix(count);
    m_endp += count;
  }

 private:
  std::string_view bytes_;
};

template <class Module>
class VerilatedTracer final : VerilatedVcdFile {
 public:
  using Instance = VerilatedInstance<Module>;

  static const char* start(void* instance, const char* state, std::size_t size) {
    Instance& traced = Instance::enter(instance);
    StateReader reader({state, size});
    reader >> *traced.module;
    const auto self = std::make_shared<VerilatedTracer>();
    traced.tracer = self;
    traced.module->contextp()->traceEverOn(true);
    traced.module->trace(&self->vcd_, kAllLevels);
    self->vcd_.open("memory");
    self->vcd_.flush();
    std::string& text = self->text_;
    const std::size_t end = text.rfind("$enddefinitions");
    text.erase(end);
    return text.c_str() + std::min({end, text.find("$scope"), text.find("$var")});
  }

  // Verilator heads each dump with its time.
  static const char* changes(void* instance) {
    auto& self = *static_cast<VerilatedTracer*>(Instance::enter(instance).tracer.get());
    self.text_.clear();
    self.vcd_.dump(++self.dumps_);
    self.vcd_.flush();
    return self.text_.c_str() + self.text_.find('\n') + 1;
  }

 private:
  static constexpr int kAllLevels = 99;

  bool open(const std::string& /*name*/) override { return true; }
  void close() override {}
  ssize_t write(const char* bytes, ssize_t count) override {
    text_.append(bytes, count);
    return count;
  }

  std::string text_;
  std::uint64_t dumps_ = 0;
  VerilatedVcdC vcd_{this};
};

}  // namespace flitwise
