// The settings of the hardware. A member has the name, the unit and the default of its key in
// docs/settings.md, and an empty optional stands for `auto`.

#pragma once

#include <flitwise/policy.h>
#include <flitwise/types.h>
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace flitwise {

enum class Fec : std::uint8_t { kNone, kRs544, kRs272, kRs128, kPcie6 };

struct PhyConfig {
  int lanes = 4;
  double lane_gbit_per_s = 128;  // one way, net of FEC and line coding
  double serdes_ns = 3;          // transmitter plus receiver
  Fec fec = Fec::kNone;
  int fec_interleave = 1;        // codewords that are collected, and lost, together
  double fec_processing_ns = 0;  // encoding plus decoding, beyond collecting the codewords
  double ber = 0;                // before FEC, bursts included
  double burst_probability = 0;  // that an error continues into the next PAM4 symbol
  bool bit_true = false;

  double gbyte_per_s() const { return lanes * lane_gbit_per_s / 8; }
  bool operator==(const PhyConfig&) const = default;
};

enum class Framing : std::uint8_t { kPacket, kFixed };

enum class FlowControl : std::uint8_t { kCredit, kPause };

struct LinkConfig {
  double cable_m = 0;
  double ns_per_m = 5;
  double medium_ns = 0;  // of retimers or optical modules, both ends together
  Framing framing = Framing::kPacket;
  int slot_bytes = 64;           // packet framing: a frame starts on a slot and fills whole slots
  int frame_bytes = 640;         // fixed framing: every frame, and so every slot
  int frame_overhead_bytes = 0;  // of each frame: CRC, sequence number, ACK and credits
  int control_bytes = 0;  // packet framing: of each ACK, credit return or pause; 0 if it rides in a header
  double control_interval_ns = 0;  // for which an ACK or a credit return waits to be merged with later ones
  int buffer_flits = 128;          // receive buffer of each virtual channel
  FlowControl flow_control = FlowControl::kCredit;
  int shared_flits = 0;  // credit: a pool that all channels draw on once their own buffer is full
  std::optional<int> headroom_flits;  // pause: what is still free when it is sent; auto: a round trip
  std::string arbiter = "weighted_round_robin";  // between virtual channels: the name of a policy
  std::vector<int> vc_weights{1};  // packets that a channel may send in its turn: one for all, or one each
  int sequence_bits = 20;
  std::optional<int> replay_frames;         // auto: a round trip of the shortest frames
  std::optional<double> replay_timeout_ns;  // auto: four round trips
  int max_replays = 32;                     // in a row without an ACK; one more takes the link down
  double training_ns = 10000;               // from a usable channel until the link is up

  // Of each direction, with or without traffic.
  double serdes_pj_per_bit = 5;
  double medium_pj_per_bit = 0;

  bool operator==(const LinkConfig&) const = default;
};

struct PortConfig {
  PhyConfig phy;
  LinkConfig link;

  bool operator==(const PortConfig&) const = default;
};

// The sizes of packets, the same on every link of a fabric.
struct PacketFormat {
  int flit_bytes = 64;           // the unit of buffering and credit; a packet takes at least one
  int payload_unit_bytes = 1;    // a payload is padded to a multiple of this
  int read_request_bytes = 0;    // the whole of a read request
  int write_header_bytes = 0;    // beside the payload of a write or the operands of an atomic
  int read_header_bytes = 0;     // beside the payload of the response to a read or an atomic
  int write_response_bytes = 0;  // the whole of a write response, or its share of a coalesced one

  int pack_bytes = 0;  // a GPU packs waiting transactions for one destination up to this size; 0 for never

  int padded(int payload) const {
    return (payload + payload_unit_bytes - 1) / payload_unit_bytes * payload_unit_bytes;
  }
  int request_bytes(OpKind kind, int payload) const {
    if (is_read(kind)) return read_request_bytes;
    return write_header_bytes + padded(kind == OpKind::kAtomicCas ? 2 * payload : payload);
  }
  int response_bytes(OpKind kind, int payload) const {
    return is_write(kind) ? write_response_bytes : read_header_bytes + padded(payload);
  }
  // The longest packet that carries no more than `payload` bytes for its operation.
  int longest_bytes(int payload) const {
    return std::max({pack_bytes, read_request_bytes, write_response_bytes,
                     request_bytes(OpKind::kStore, payload), request_bytes(OpKind::kAtomicCas, 8),
                     response_bytes(OpKind::kLoad, payload)});
  }
  int flits(int wire_bytes) const { return std::max(1, (wire_bytes + flit_bytes - 1) / flit_bytes); }
};

enum class Recovery : std::uint8_t { kIsolate, kRetry };

struct TransactionConfig {
  int tags = 65536;             // request packets that a GPU may have outstanding
  int target_requests = 65536;  // requests that a GPU serves at once; further ones keep their link credits
  int queue_flits = 1024;       // of each port and virtual channel: from this fill on, the sender waits
  Recovery recovery = Recovery::kIsolate;
  std::optional<double> timeout_ns;  // from the report of a loss; auto: twice the longest idle round trip
  int max_retries = 8;               // retry: of one request
};

enum class Architecture : std::uint8_t { kInputFifo, kVoq, kTiled, kSharedBuffer };

enum class Forwarding : std::uint8_t { kCutThrough, kStoreAndForward };

struct SwitchConfig {
  Architecture architecture = Architecture::kVoq;
  Forwarding forwarding = Forwarding::kCutThrough;
  double clock_ghz = 1;
  double pipeline_ns = 1;           // fixed delay from the link layer to the queues
  std::string allocator = "islip";  // of input_fifo and voq: the name of a policy
  int iterations = 4;               // of iSLIP; input_fifo uses them too, between its virtual channels
  double speedup = 1;  // the rate of each path inside the switch over the rate of the fastest link
  std::optional<int>
      output_flits;               // of each output and virtual channel: from this fill on, nothing is granted
  int wire_cycles = 1;            // to a buffer inside the core, and for its credits to return
  std::optional<int> tile_ports;  // tiled: inputs, and outputs, of a subswitch
  std::optional<int> row_flits;   // tiled: at each input of a subswitch, for each virtual channel
  std::optional<int> column_flits;   // tiled: behind each output of a subswitch, for each virtual channel
  std::optional<int> pool_flits;     // shared_buffer: what all queues share
  std::optional<int> reserve_flits;  // shared_buffer: what each output and virtual channel has for itself
  double alpha = 1;                  // shared_buffer: a queue may hold this multiple of the pool's free part

  int reduction_entries = 0;           // multicast stores and reducing loads under way; 0 without the unit
  double reduction_gbyte_per_s = 1e6;  // of the terms that it adds

  bool has_allocator() const {
    return architecture == Architecture::kInputFifo || architecture == Architecture::kVoq;
  }
};

struct GpuConfig {
  double clock_ghz = 1;
  double on_die_ns = 0;   // each crossing of the die: engine to port, port to memory, and both ways back
  double forward_ns = 1;  // from port to port, for a packet that is passing through

  int compute_packet_bytes = 256;    // largest payload of a load or store; a power of two
  double compute_gbyte_per_s = 1e6;  // payload rate at which the compute units issue
  int copy_packet_bytes = 256;       // likewise for a get or put
  double copy_gbyte_per_s = 1e6;
  double write_gbyte_per_s = 1e6;  // a further limit on each engine's writes
  std::optional<int>
      compute_requests;  // packets that the engine may have outstanding; auto: as many as there are tags
  std::optional<int> copy_requests;
  int engine_contexts = 128;     // operations that each of the two engines interleaves
  int engine_turn_bytes = 4096;  // what an operation sends before the next one has its turn

  std::uint64_t memory_bytes = std::uint64_t{1} << 37;
  double memory_latency_ns = 0;
  double memory_gbyte_per_s = 1e6;
  int memory_channels = 1;  // that share this bandwidth
  double atomic_ns = 0;     // for which an atomic holds its 8-byte word

  // No packet crosses a multiple of this.
  int line_bytes() const { return std::max(compute_packet_bytes, copy_packet_bytes); }
};

// What picks the pair of virtual channels, one for the request and one for the response.
enum class ChannelBy : std::uint8_t { kDestination, kStream };

enum class ClassPriority : std::uint8_t { kStrict, kWeighted };

struct RoutingConfig {
  std::string spread = "address_hash";  // the name of a policy
  std::optional<int> virtual_channels;  // even, up to 16; auto: what the routes need
  ChannelBy channel_by = ChannelBy::kDestination;
  // The keys of these two are link.classes and link.class_priority.
  int classes = 1;
  ClassPriority class_priority = ClassPriority::kStrict;

  // Where the routes need this many layers of them.
  int channels(int layers = 1) const { return virtual_channels.value_or(2 * layers * classes); }
};

// What a component is built with. The components of one fabric agree on `packet`, `routing` and the packet
// sizes of `gpu`, and the two ends of a cable on `phy` and `link`.
struct Settings : PortConfig {
  // Those of a preset or a system file, after the KEY=VALUE overrides, with the links of a tier. Throws
  // std::runtime_error for what the command line would refuse.
  static Settings of(const std::string& system, const std::vector<std::string>& overrides = {}, int tier = 1,
                     const Policies& policies = {});
  // Those of a protocol family, such as "ualink", between generic chips.
  static Settings of_protocol(const std::string& family);

  // Throws std::runtime_error, and names the key, if a value is out of range or does not fit another. Every
  // component calls it.
  void validate() const;

  PacketFormat packet;
  TransactionConfig transaction;
  SwitchConfig switches;
  GpuConfig gpu;
  RoutingConfig routing;
  Policies policies;  // those of one's own that the names above may stand for
  std::uint64_t seed = 1;
};

}  // namespace flitwise
