#include "testbench/cosim/benches/blocks.h"

#include "models/base/check.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

std::string library_in(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return {};
  if (equals + 1 == text.size()) throw InputError("the name of a library of RTL must follow the =");
  return std::string(text.substr(equals + 1));
}

void require_shapes(const Block& block, const RtlLibrary& library) {
  const std::vector<RtlShape> shapes = library.shapes(block.rtl);
  if (shapes.empty()) throw InputError(fmt::format("{} has no RTL for {}", library.name(), block.rtl));
  for (const RtlShape& shape : shapes) {
    if (std::ssize(shape.sizes) == std::ranges::count(block.sizes, '<')) continue;
    throw InputError(fmt::format("a shape of {} is {}, but {} was built for {}", block.name, block.sizes,
                                 library.name(), shape.name()));
  }
}

}  // namespace

Lockstep::Setup Block::setup(const RtlLibrary& library, const RtlShape& shape, Compare compare) const {
  Lockstep::Setup made{
      .instance = std::string(name), .shape = shape, .compare = name == rtl ? compare : Compare::kContract};
  if (made.compare == Compare::kLockstep) return made;
  if (contract == Contract::kModule) made.contract = library.contract_of(shape);
  if (contract == Contract::kPeer && !library.name().empty()) made.peer = library.contract_of(shape);
  return made;
}

std::vector<Block> all_blocks() {
  return {arbiter_block(),       allocator_block(),       queues_block(),
          switch_core_block(),   credit_sender_block(),   credit_receiver_block(),
          replay_sender_block(), replay_receiver_block(), link_block(),
          link_peer_block(),     crc32_block(),           rs_encoder_block(),
          rs_syndrome_block(),   sprayer_block(),         resequencer_block(),
          atomic_block(),        rs_decoder_block(),      port_block(),
          transaction_block(),   endpoint_block(),        tiled_switch_block()};
}

BlockChoice::BlockChoice(std::string_view text, bool in_system) : library(library_in(text)) {
  const std::string_view name = text.substr(0, text.find('='));
  std::vector<std::string_view> known;
  for (const Block& block : all_blocks()) {
    known.push_back(block.name);
    const bool is_among_all = name == "all" && (!in_system || block.place != nullptr);
    if (name != block.name && (!is_among_all || library.shapes(block.rtl).empty())) continue;
    require_shapes(block, library);
    blocks.push_back(block);
  }
  if (!blocks.empty()) return;
  if (name == "all")
    throw InputError(fmt::format("{} has RTL for none of {}", library.name(), fmt::join(known, ", ")));
  const std::string hint = hint_at(slips_of(name, known), "'", "'");
  throw InputError(fmt::format("unknown block {}{} The blocks are {}", in_quotes(name),
                               hint.empty() ? "." : hint, fmt::join(known, ", ")));
}

}  // namespace flitwise
