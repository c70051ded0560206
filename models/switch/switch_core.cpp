#include "models/switch/switch_core.h"

#include "models/switch/crossbar_core.h"
#include "models/switch/shared_buffer_core.h"
#include "models/switch/tiled_core.h"

namespace flitwise {

SwitchCore::SwitchCore(const CoreContext& context)
    : clock_(context.clock),
      transfers_(context.clock, context.config.speedup * context.gbyte_per_s, context.radix),
      link_(context.link),
      backlog_(context.radix) {}

std::unique_ptr<SwitchCore> make_core(const CoreContext& context) {
  if (context.config.has_allocator()) return std::make_unique<CrossbarCore>(context);
  if (context.config.architecture == Architecture::kTiled) return std::make_unique<TiledCore>(context);
  return std::make_unique<SharedBufferCore>(context);
}

}  // namespace flitwise
