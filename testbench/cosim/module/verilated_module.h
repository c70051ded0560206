// Adapts the class that `verilator --cc --savable` makes of a module to FlitwiseRtlModule.
#pragma once

#include <verilated.h>
#include <verilated_save.h>
#if VM_COVERAGE
#include <unistd.h>
#include <verilated_cov.h>
#endif

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>

namespace flitwise {

// Collects in memory what a model saves.
class StateWriter final : public VerilatedSerialize {
 public:
  void flush() override {
    bytes.append(m_bufp, m_cp);
    m_cp = m_bufp;
  }

  std::string bytes;
};

// Each instance has its own context, and makes it the thread's current one before Verilator looks for it.
template <class Module>
class VerilatedInstance {
 public:
  explicit VerilatedInstance(std::uint64_t seed) {
    constexpr int kZeroState = 0;
    constexpr int kRandomState = 2;
    context_.threads(1);
    context_.fatalOnError(false);
    // From a random state, even a constant bit would be counted as toggling.
    context_.randReset(VM_COVERAGE ? kZeroState : kRandomState);
    // Verilator takes a positive int; 0 would ask for a seed that cannot be repeated.
    context_.randSeed(1 + static_cast<int>(seed % INT32_MAX));
    module = std::make_unique<Module>(&context_, "");
  }

  static void destroy(void* instance) {
    const std::unique_ptr<VerilatedInstance> self(&enter(instance));
#if VM_COVERAGE
    static int files = 0;
    if (const char* const folder = std::getenv("FLITWISE_COVERAGE_DIR")) {
      const std::string name =
          std::to_string(getpid()) + "-" + self->module->modelName() + "-" + std::to_string(files++);
      self->context_.coveragep()->write((folder + ("/" + name + ".dat")).c_str());
    }
#endif
  }

  static const char* eval(void* instance) {
    VerilatedInstance& self = enter(instance);
    // What a traced instance would print has been printed once.
    flitwise_rtl_begin(self.tracer == nullptr);
    try {
      self.module->eval();
    } catch (const std::runtime_error&) {
      return flitwise_rtl_error();
    }
    if (self.context_.gotFinish() && !self.context_.gotError()) return "the RTL called $finish";
    return self.context_.gotError() ? flitwise_rtl_error() : nullptr;
  }

  static const char* state(void* instance, std::size_t* size) {
#if VM_COVERAGE
    const auto* const root = enter(instance).module->rootp;
    *size = sizeof(*root);
    return reinterpret_cast<const char*>(root);
#else
    thread_local StateWriter writer;
    writer.bytes.clear();
    writer << *enter(instance).module;
    writer.flush();
    *size = writer.bytes.size();
    return writer.bytes.data();
#endif
  }

  static VerilatedInstance& enter(void* instance) {
    auto& self = *static_cast<VerilatedInstance*>(instance);
    Verilated::threadContextp(&self.context_);
    return self;
  }

 private:
  VerilatedContext context_;

 public:
  std::unique_ptr<Module> module;
  std::shared_ptr<void> tracer;
};

}  // namespace flitwise
