#pragma once

#include <string_view>
#include <vector>

#include "testbench/cosim/bench.h"
#include "testbench/cosim/benches/placement.h"

namespace flitwise {

// What holds a block to its contract.
enum class Contract : std::uint8_t {
  kModule,      // of testbench/contracts
  kScoreboard,  // in its bench
  kPeer,        // that too, with the reference RTL at the other end
};

// A part of the hardware that has RTL.
struct Block {
  std::string_view name;
  std::string_view summary;
  std::string_view sizes;  // what the numbers of a shape are: "<rows>x<columns>"
  std::string_view where;  // in a system
  void (*exercise)(Bench&);
  void (*place)(Placement&);  // does nothing at a chip that lacks the block; null if no chip has it
  Contract contract = Contract::kModule;
  std::uint64_t least_cycles = 500;         // of a run's random stimulus, by default
  std::uint64_t least_contract_cycles = 0;  // where a fault shows only in rare company
  std::string_view rtl = name;              // a block that has another's RTL stands for that one's contract

  // For `verify`. Throws InputError.
  Lockstep::Setup setup(const RtlLibrary& library, const RtlShape& shape, Compare compare) const;
};

std::vector<Block> all_blocks();

// BLOCK[=IMPL], as the options give it. Throws InputError.
struct BlockChoice {
  // In a system, `all` is the blocks that chips have.
  explicit BlockChoice(std::string_view text, bool in_system = false);

  std::vector<Block> blocks;  // several for "all": those that the library has
  RtlLibrary library;
};

Block arbiter_block();
Block allocator_block();
Block queues_block();
Block switch_core_block();
void exercise_switch_core_contract(Bench& bench);

Block credit_sender_block();
Block credit_receiver_block();
Block replay_sender_block();
Block replay_receiver_block();
Block link_block();
Block link_peer_block();
void exercise_link_contract(Bench& bench);

Block crc32_block();
Block rs_encoder_block();
Block rs_syndrome_block();
Block sprayer_block();
Block resequencer_block();
Block atomic_block();

Block rs_decoder_block();
Block port_block();
Block transaction_block();
Block endpoint_block();
Block tiled_switch_block();

}  // namespace flitwise
