# Every block, and the shapes at which it is built. SMALL ones also serve for coverage and mutation, SYSTEM ones
# cover the presets, and LONG ones are built only for the long regression. A block with HEAVY ones has those in place
# of the first two kinds, in a library that is built when a command needs it.

flitwise_block(arbiter rr_arbiter PARAMETERS Width SMALL 2 5 SYSTEM 16 72 LONG 144)
flitwise_block(allocator islip_allocator PARAMETERS Radix SMALL 2 5 SYSTEM 4 8 16 32 40 64 72 LONG 128 144)
flitwise_block(queues linked_queues PARAMETERS Queues Depth SMALL 2x4 5x7 SYSTEM 216x4096)
flitwise_block(switch_core switch_core PARAMETERS Radix Channels Depth SMALL 3x3x4 SYSTEM 8x4x4096)

flitwise_block(credit_sender credit_sender PARAMETERS CountWidth SMALL 24)
flitwise_block(credit_receiver credit_receiver PARAMETERS CountWidth SMALL 24)
flitwise_block(replay_sender replay_sender PARAMETERS Frames SMALL 8 SYSTEM 16384)
flitwise_block(replay_receiver replay_receiver PARAMETERS SequenceWidth SMALL 24)
flitwise_block(link link_controller PARAMETERS Vcs Frames Beats SMALL 3x16x128 SYSTEM 8x16384x32768 LONG 16x256x4096)

flitwise_block(crc32 crc32 PARAMETERS Bytes SMALL 5 8)
flitwise_block(rs_encoder rs_encoder PARAMETERS Parity Symbols SMALL 4x5 6x3 SYSTEM 30x16)
flitwise_block(rs_syndrome rs_syndrome PARAMETERS Parity Symbols SMALL 4x5 SYSTEM 30x16)
flitwise_block(sprayer cell_sprayer PARAMETERS Flows Paths SMALL 2x4 5x7 SYSTEM 1024x256)
flitwise_block(resequencer resequencer PARAMETERS Slots SequenceWidth CountWidth
  SMALL 2x2x2 8x5x3 SYSTEM 1024x16x14 32768x16x14)
flitwise_block(atomic atomic_alu PARAMETERS Width SMALL 16 64)

flitwise_block(rs_decoder rs_decoder PARAMETERS Parity Symbols Length SMALL 4x2x16 6x3x27 HEAVY 4x2x16 30x17x544)
flitwise_block(port port PARAMETERS Vcs BufferDepth Frames WordFlits
  SMALL 3x256x64x1 2x128x16x16 HEAVY 2x1024x256x1 2x1024x256x16)
flitwise_block(transaction transaction PARAMETERS Tags Gpus Lines LineBytes
  SMALL 2x2x4x16 5x3x8x32 HEAVY 5x3x8x32 64x8x256x64)
flitwise_block(endpoint endpoint PARAMETERS Tags Gpus Lines LineBytes SMALL 5x3x8x64 HEAVY 256x64x16384x256)
flitwise_block(tiled_switch tiled_switch PARAMETERS Radix TilePorts Vcs Depth SMALL 6x3x2x32 HEAVY 6x3x2x32)
flitwise_tile_grids(heavy 16x4x2x64 64x8x2x64)
flitwise_tile_grids(long 144x12x2x64)
