#include "testbench/config/settings.h"

#include <algorithm>

#include "models/base/check.h"
#include "testbench/config/conditions.h"
#include "testbench/config/presets.h"

namespace flitwise {
namespace {

using Kind = Domain::Kind;

constexpr double kMebi = 1 << 20;

Domain flag() { return {.kind = Kind::kFlag}; }
Domain choice(std::vector<std::string_view> names) {
  return {.kind = Kind::kChoice, .choices = std::move(names)};
}
Domain none_or_one_of(const EmbeddedFiles& bundles) {
  std::vector<std::string_view> names{"none"};
  for (const auto& [name, text] : bundles) names.emplace_back(name);
  return choice(std::move(names));
}
template <auto Entries>
Domain policy() {
  Domain domain{.kind = Kind::kPolicy};
  for (const auto& [name, entry] : (built_in_policies().*Entries)()) domain.choices.emplace_back(name);
  domain.policies_in = [](const Policies& own) {
    std::vector<std::string> names;
    for (const auto& [name, entry] : (own.*Entries)()) names.push_back(name);
    return names;
  };
  return domain;
}

Domain count(double least, double most) { return {.kind = Kind::kCount, .least = least, .most = most}; }
Domain counts(double least, double most) { return {.kind = Kind::kCounts, .least = least, .most = most}; }
Domain bytes(double least, double most) { return {.kind = Kind::kBytes, .least = least, .most = most}; }
Domain real(double least, double most) { return {.kind = Kind::kReal, .least = least, .most = most}; }
Domain span(double least, double most) { return {.kind = Kind::kNanoseconds, .least = least, .most = most}; }
Domain or_auto(Domain domain) {
  domain.takes_auto = true;
  return domain;
}

// These bounds keep every period above zero, and every sum of delays far from overflow.
Domain delay() { return span(0, 1e6); }
Domain frequency() { return real(0.01, 10); }
Domain byte_rate() { return real(0.01, 1e6); }
Domain header() { return bytes(0, 1024); }
Domain even(double least, double most) {
  return {.kind = Kind::kCount, .least = least, .most = most, .multiple = 2};
}
Domain lines(double line) {
  return {.kind = Kind::kBytes, .least = line, .most = 15 * kMebi, .multiple = static_cast<unsigned>(line)};
}
Domain payload() { return {.kind = Kind::kBytes, .least = 8, .most = 16384, .power_of_two = true}; }

Provenance fitted_to(std::string_view measurement) { return {"fitted", measurement}; }
Provenance assumed_as(std::string_view reason) { return {.source = reason}; }

}  // namespace

const std::vector<Setting>& all_settings() {
  // clang-format off
  static const std::vector<Setting> table{
    {"topology.kind", &TopologyConfig::kind, "",
     choice({"multi_plane", "fat_tree", "full_mesh", "hybrid_cube_mesh", "blade_mesh", "torus", "dragonfly",
             "nd_full_mesh", "pcie_tree", "node_tree", "custom", "mesh"}),
     "How the chips are wired; with topology.gpus_per_node, those of one node"},
    {"topology.gpus", &TopologyConfig::gpus, "", count(2, kMaxGpus),
     "Number of GPUs; the radix of the switches follows from it"},
    {"topology.memory_nodes", &TopologyConfig::memory_nodes, "", count(0, kMaxGpus - 2),
     "Endpoints with memory and no engines. They are wired like further GPUs, and numbered after them"},
    {"topology.planes", &TopologyConfig::planes, "", count(1, kMaxRadix),
     "Parallel networks, each of which joins all GPUs, or all of a node", &kWithPlanes},
    {"topology.links_per_plane", &TopologyConfig::links_per_plane, "", counts(1, kMaxRadix),
     "Links from each GPU: one number for all planes, or one for each", &kWithPlanes},
    {"topology.gpus_per_leaf", &TopologyConfig::gpus_per_leaf, "", count(1, kMaxRadix),
     "GPUs on each leaf switch; the last leaf of a tree may have fewer", &kWithLeaves},
    {"topology.levels", &TopologyConfig::levels, "", count(2, 3),
     "Levels of switches: leaves and spines, or pods of those under cores", &kFatTree},
    {"topology.spines", &TopologyConfig::spines, "", count(1, kMaxRadix),
     "Spine switches in each plane, or with three levels in each pod", &kWithSpines},
    {"topology.links_per_spine", &TopologyConfig::links_per_spine, "", count(1, kMaxRadix),
     "Links from each leaf to each spine", &kWithSpines},
    {"topology.leaves_per_pod", &TopologyConfig::leaves_per_pod, "", count(1, kMaxRadix),
     "Leaves that share their spines; the last pod may have fewer", &kThreeLevels},
    {"topology.cores_per_spine", &TopologyConfig::cores_per_spine, "", count(1, kMaxRadix),
     "Core switches above a spine; the n-th spines of all pods share them", &kThreeLevels},
    {"topology.links_per_core", &TopologyConfig::links_per_core, "", count(1, kMaxRadix),
     "Links from a spine to each of its cores", &kThreeLevels},
    {"topology.gpus_per_node", &TopologyConfig::gpus_per_node, "", or_auto(count(2, kMaxGpus)),
     "The wiring is that of a node of so many GPUs, which is repeated behind a network; "
     "auto is 8 in a node_tree, and otherwise no network"},
    {"topology.nics", &TopologyConfig::nics, "", flag(),
     "Each GPU reaches the network through a NIC, as in the nodes of every other kind", &kNodeTree},
    {"topology.gpus_per_blade", &TopologyConfig::gpus_per_blade, "", count(2, kMaxRadix),
     "GPUs that form a full mesh; the last blade may have fewer", &kBladeMesh},
    {"topology.dimensions", &TopologyConfig::dimensions, "", counts(2, kMaxRadix),
     "GPUs along each of up to 6 dimensions; their product is topology.gpus", &kWithDimensions},
    {"topology.dimension_tiers", &TopologyConfig::dimension_tiers, "", counts(1, kMaxNodeTiers),
     "Tier of the links: one number for all dimensions, or one for each", &kWithDimensions},
    {"topology.links_per_peer", &TopologyConfig::links_per_peer, "", counts(1, kMaxRadix),
     "Links between two neighbours of a mesh, ring or group: one number, or one for each dimension", &kWithPeers},
    {"topology.leaves_per_group", &TopologyConfig::leaves_per_group, "", count(2, kMaxRadix),
     "Switches that form a full mesh", &kDragonfly},
    {"topology.links_per_group", &TopologyConfig::links_per_group, "", count(1, kMaxRadix),
     "Global links from each group to each other", &kDragonfly},
    {"topology.switches_per_parent", &TopologyConfig::switches_per_parent, "", count(2, kMaxRadix),
     "Switches under each switch above the leaves; levels are added until one root is left", &kPcieTree},
    {"topology.links", &TopologyConfig::links, "", {.kind = Kind::kLinks},
     "The wiring: each entry joins every chip of one range to every chip of the other", &kCustom},
    {"topology.gpus_forward", &TopologyConfig::gpus_forward, "", flag(),
     "Routes may lead through GPUs", &kCustom},

    {"network.rails", &NetworkConfig::rails, "", count(1, kMaxRadix),
     "Each rail has leaves of its own; a GPU's rail is its place in its node, modulo this", &kWithNics},
    {"network.nics_per_leaf", &NetworkConfig::nics_per_leaf, "", count(1, kMaxRadix),
     "NICs on each leaf switch; the last leaf of a rail may have fewer", &kRepeated},
    {"network.spines", &NetworkConfig::spines, "", count(1, kMaxRadix),
     "Spine switches, which join the leaves of all rails", &kRepeated},
    {"network.links_per_spine", &NetworkConfig::links_per_spine, "", count(1, kMaxRadix),
     "Links from each leaf to each spine", &kRepeated},

    {"nic.delay_ns", &NicConfig::delay_ns, "ns", delay(),
     "Time from the end of a packet on one side of a NIC until it may start on the other", &kWithNics,
     fitted_to("2.8 us one way within a leaf of 400 Gb/s InfiniBand (DeepSeek, ISCA 2025)")},
    {"nic.messages_per_us", &NicConfig::messages_per_us, "1/us", real(0.01, 1e6),
     "Request packets that a NIC passes in each direction", &kWithNics,
     assumed_as("about what makers state of adapters of 200 to 400 Gb/s")},
    {"nic.packet_bytes", &NicConfig::packet_bytes, "B", payload(),
     "Largest payload of a packet to another node", &kWithNics, assumed_as("RDMA's largest payload")},

    {"phy.lanes", &PhyConfig::lanes, "", count(1, 128),
     "Lanes of a link, in each direction"},
    {"phy.lane_gbit_per_s", &PhyConfig::lane_gbit_per_s, "Gb/s", real(0.1, 10000),
     "Rate of a lane, one way, net of FEC and line coding"},
    {"phy.serdes_ns", &PhyConfig::serdes_ns, "ns", delay(),
     "Fixed latency of transmitter plus receiver"},
    {"phy.fec", &PhyConfig::fec, "", choice({"none", "rs544", "rs272", "rs128", "pcie6"}),
     "Forward error correction: none, RS(544,514), RS(272,258), RS(128,120) or a PCIe 6-like light code"},
    {"phy.fec_interleave", &PhyConfig::fec_interleave, "codewords", count(1, 16),
     "Codewords, or flits of pcie6, that are interleaved, and so collected and lost together", &kWithFec},
    {"phy.fec_processing_ns", &PhyConfig::fec_processing_ns, "ns", delay(),
     "Encoding plus decoding, beyond collecting the codewords", &kWithFec},
    {"phy.ber", &PhyConfig::ber, "", real(0, 0.5),
     "Bit error ratio before FEC, bursts included"},
    {"phy.burst_probability", &PhyConfig::burst_probability, "", real(0, 0.99),
     "Chance that an error continues into the next PAM4 symbol; 0 for independent errors"},
    {"phy.bit_true", &PhyConfig::bit_true, "", flag(),
     "Send frames as real bytes through the CRC, the encoder, bit flips and the decoder"},

    {"link.protocol", Field::of_loader(std::int64_t{0}), "", none_or_one_of(embedded_protocols()),
     "Protocol family: gives the rate, FEC, framing and flow control, and in tier 1 the packet sizes"},
    {"link.medium", Field::of_loader(std::int64_t{0}), "", none_or_one_of(embedded_media()),
     "What a cable is made of: gives link.ns_per_m, link.medium_ns, link.reach_m and the energy of a bit"},
    {"link.cable_m", &LinkConfig::cable_m, "m", real(0, 100'000),
     "Length of a cable"},
    {"link.ns_per_m", &LinkConfig::ns_per_m, "ns/m", real(0, 100),
     "Propagation delay of a cable"},
    {"link.medium_ns", &LinkConfig::medium_ns, "ns", delay(),
     "Delay of a cable's retimers or optical modules, both ends together"},
    {"link.serdes_pj_per_bit", &LinkConfig::serdes_pj_per_bit, "pJ/b", real(0, 1000),
     "Energy of a lane's transmitter and receiver, for each bit that it could carry", nullptr,
     {"assumed", "a long-reach SerDes of 224 Gb/s; the figure is unverified"}},
    {"link.medium_pj_per_bit", &LinkConfig::medium_pj_per_bit, "pJ/b", real(0, 1000),
     "Likewise of a cable's retimers or optical modules"},
    {"link.reach_m", Field::of_loader(0.0), "m", real(0, 100'000),
     "A longer cable gets a warning, and still runs; 0 for no limit"},
    {"link.framing", &LinkConfig::framing, "", choice({"packet", "fixed"}),
     "A frame is one packet long, or of a fixed size with packets spanning frames"},
    {"link.slot_bytes", &LinkConfig::slot_bytes, "B", bytes(1, 16384),
     "A frame starts on a slot and fills whole slots", &kPacketFraming},
    {"link.frame_bytes", &LinkConfig::frame_bytes, "B", bytes(1, 16384),
     "Size of every frame, its overhead included", &kFixedFraming},
    {"link.frame_overhead_bytes", &LinkConfig::frame_overhead_bytes, "B", header(),
     "What each frame spends on CRC, sequence number, ACK and credits"},
    {"link.control_bytes", &LinkConfig::control_bytes, "B", header(),
     "What each ACK, credit return or pause takes of the wire; 0 where it rides in a frame's header", &kPacketFraming},
    {"link.control_interval_ns", &LinkConfig::control_interval_ns, "ns", delay(),
     "Time for which an ACK or a credit return waits to be merged with later ones"},
    {"link.buffer_flits", &LinkConfig::buffer_flits, "flits", count(1, kMebi),
     "Receive buffer, and so credits, of each virtual channel; at least the longest packet"},
    {"link.flow_control", &LinkConfig::flow_control, "", choice({"credit", "pause"}),
     "A sender needs credits for each packet, or sends until the receiver pauses its virtual channel"},
    {"link.shared_flits", &LinkConfig::shared_flits, "flits", count(0, kMebi),
     "A pool that all virtual channels draw on once their own buffer is full", &kWithCredits},
    {"link.headroom_flits", &LinkConfig::headroom_flits, "flits", or_auto(count(0, kMebi - 1)),
     "What is still free of a buffer when it sends a pause; auto covers the round trip", &kWithPause},
    {"link.arbiter", &LinkConfig::arbiter, "", policy<&Policies::arbiters>(),
     "Choice of the virtual channel that sends next"},
    {"link.vc_weights", &LinkConfig::vc_weights, "packets", counts(1, 255),
     "What a virtual channel may send in its turn: one number for all channels, or one for each"},
    {"link.classes", &RoutingConfig::classes, "", count(1, kMaxClasses),
     "Traffic classes, each with its own queues, tags and virtual channels; the same in all tiers"},
    {"link.class_priority", &RoutingConfig::class_priority, "", choice({"strict", "weighted"}),
     "Class 0 goes first, or classes take turns by the link.vc_weights of their first channels", &kSeveralClasses},
    {"link.sequence_bits", &LinkConfig::sequence_bits, "bits", count(2, 24),
     "Width of a frame's sequence number"},
    {"link.replay_frames", &LinkConfig::replay_frames, "frames", or_auto(count(1, (1 << 23) - 1)),
     "Replay buffer, less than half of the sequence numbers; auto covers the round trip"},
    {"link.replay_timeout_ns", &LinkConfig::replay_timeout_ns, "ns", or_auto(span(1, 1e9)),
     "Time without an ACK that starts a replay; auto is four round trips"},
    {"link.max_replays", &LinkConfig::max_replays, "", count(1, 65535),
     "Replays in a row without an ACK; one more takes the link down"},
    {"link.training_ns", &LinkConfig::training_ns, "ns", span(0, 1e12),
     "Time from a usable channel until a link that was down is up"},

    {"packet.flit_bytes", &PacketFormat::flit_bytes, "B", bytes(1, 16384),
     "Unit of buffering and credit; a packet takes at least one"},
    {"packet.payload_unit_bytes", &PacketFormat::payload_unit_bytes, "B", bytes(1, 1024),
     "A payload is padded to a multiple of this"},
    {"packet.read_request_bytes", &PacketFormat::read_request_bytes, "B", header(),
     "The whole of a read request"},
    {"packet.write_header_bytes", &PacketFormat::write_header_bytes, "B", header(),
     "Header beside the payload of a write or the operands of an atomic"},
    {"packet.read_header_bytes", &PacketFormat::read_header_bytes, "B", header(),
     "Header beside the payload of the response to a read or an atomic"},
    {"packet.write_response_bytes", &PacketFormat::write_response_bytes, "B", header(),
     "The whole of a write response, or its share of a coalesced one"},
    {"packet.pack_bytes", &PacketFormat::pack_bytes, "B", bytes(0, 16384),
     "A GPU packs waiting transactions for one destination into a packet of up to this size; 0 for never",
     &kNoCellsInGpu},

    {"transaction.tags", &TransactionConfig::tags, "packets", count(1, kMebi),
     "Requests that a GPU may have outstanding, in each traffic class"},
    {"transaction.target_requests", &TransactionConfig::target_requests, "packets", count(1, kMebi),
     "Requests that a GPU serves at once, in each traffic class; further ones keep their link credits"},
    {"transaction.queue_flits", &TransactionConfig::queue_flits, "flits", count(1, kMebi),
     "Send queue of each port and virtual channel: from this fill on, the sender waits"},
    {"transaction.recovery", &TransactionConfig::recovery, "", choice({"isolate", "retry"}),
     "After a path dies, its operations fail, or are sent again over the surviving paths"},
    {"transaction.timeout_ns", &TransactionConfig::timeout_ns, "ns", or_auto(span(1, 1e9)),
     "From the report that a request was lost until its source fails or repeats it; "
     "auto is twice the longest idle round trip"},
    {"transaction.max_retries", &TransactionConfig::max_retries, "", count(1, 200),
     "Times that one request is sent again before its operation fails", &kWithRetry},

    {"switch.architecture", &SwitchConfig::architecture, "",
     choice({"input_fifo", "voq", "tiled", "shared_buffer"}),
     "A crossbar behind FIFOs or virtual output queues, a grid of subswitches, or output queues in one memory", &kWithSwitches},
    {"switch.forwarding", &SwitchConfig::forwarding, "", choice({"cut_through", "store_and_forward"}),
     "Whether a switch, or a GPU that forwards, passes a packet on before its tail has arrived", &kWithHops},
    {"switch.clock_ghz", &SwitchConfig::clock_ghz, "GHz", frequency(),
     "Clock of the allocator and the crossbar", &kWithSwitches},
    {"switch.pipeline_ns", &SwitchConfig::pipeline_ns, "ns", delay(),
     "Fixed delay from the link layer to the queues", &kWithSwitches},
    {"switch.allocator", &SwitchConfig::allocator, "", policy<&Policies::allocators>(),
     "Matching of the crossbar's inputs with its outputs", &kWithAllocator},
    {"switch.iterations", &SwitchConfig::iterations, "", count(1, 16),
     "Iterations of the allocator in a cycle", &kWithAllocator},
    {"switch.speedup", &SwitchConfig::speedup, "", real(1, 64),
     "The rate of each path inside the switch over the rate of the fastest link", &kWithSwitches},
    {"switch.output_flits", &SwitchConfig::output_flits, "flits", or_auto(count(1, kMebi)),
     "Queue of each output and virtual channel: from this fill on, nothing is granted; "
     "auto is 16, or what keeps the link full",
     &kWithSwitches},
    {"switch.wire_cycles", &SwitchConfig::wire_cycles, "cycles", count(1, 64),
     "Delay of a row bus, a column channel and their credits, or of a write to the shared buffer",
     &kBufferedCore},
    {"switch.tile_ports", &SwitchConfig::tile_ports, "", or_auto(count(1, 64)),
     "Inputs, and outputs, of a subswitch; auto is the root of the radix, rounded up", &kTiled},
    {"switch.row_flits", &SwitchConfig::row_flits, "flits", or_auto(count(1, kMebi)),
     "Buffer at each subswitch input and virtual channel; auto is 4 + 2 x wire_cycles longest packets",
     &kTiled},
    {"switch.column_flits", &SwitchConfig::column_flits, "flits", or_auto(count(1, kMebi)),
     "Buffer behind each subswitch output and virtual channel; auto as for switch.row_flits", &kTiled},
    {"switch.pool_flits", &SwitchConfig::pool_flits, "flits", or_auto(count(0, 64 * kMebi)),
     "Memory that all output queues share; auto is 32 longest packets for each port", &kSharedBuffer},
    {"switch.reserve_flits", &SwitchConfig::reserve_flits, "flits", or_auto(count(1, kMebi)),
     "Memory of each output and virtual channel beside the pool; auto is 2 + wire_cycles longest packets",
     &kSharedBuffer},
    {"switch.alpha", &SwitchConfig::alpha, "", real(0.001, 1000),
     "Dynamic threshold: a queue draws on the pool up to this multiple of its free part", &kSharedBuffer},
    {"switch.reduction_entries", &SwitchConfig::reduction_entries, "", count(0, kMebi),
     "Multicast stores and reducing loads that a switch has under way; 0 for a switch without them. "
     "A system that leaves it out, but gives switch.reduction_gbyte_per_s or collective.in_switch_launch_ns, has 4096", &kReducingTopology},
    {"switch.reduction_gbyte_per_s", &SwitchConfig::reduction_gbyte_per_s, "GB/s", byte_rate(),
     "Rate at which a switch's adders take in terms", &kWithReduction},

    {"gpu.clock_ghz", &GpuConfig::clock_ghz, "GHz", frequency(),
     "Clock of the engines and the transaction layer"},
    {"gpu.on_die_ns", &GpuConfig::on_die_ns, "ns", delay(),
     "Each crossing of the die: engine to port, port to memory, and both ways back"},
    {"gpu.forward_ns", &GpuConfig::forward_ns, "ns", delay(),
     "Fixed delay from port to port of a packet that passes through", &kForwarding},
    {"gpu.compute_packet_bytes", &GpuConfig::compute_packet_bytes, "B", payload(),
     "Largest payload of a packet of a load or store"},
    {"gpu.compute_gbyte_per_s", &GpuConfig::compute_gbyte_per_s, "GB/s", byte_rate(),
     "Payload rate at which the compute units issue"},
    {"gpu.compute_requests", &GpuConfig::compute_requests, "packets", or_auto(count(1, kMebi)),
     "Requests that the compute units may have outstanding; auto is as many as there are tags"},
    {"gpu.copy_packet_bytes", &GpuConfig::copy_packet_bytes, "B", payload(),
     "Largest payload of a packet of a get or put"},
    {"gpu.copy_gbyte_per_s", &GpuConfig::copy_gbyte_per_s, "GB/s", byte_rate(),
     "Payload rate at which the copy engine issues"},
    {"gpu.copy_requests", &GpuConfig::copy_requests, "packets", or_auto(count(1, kMebi)),
     "Requests that the copy engine may have outstanding; auto is as many as there are tags"},
    {"gpu.write_gbyte_per_s", &GpuConfig::write_gbyte_per_s, "GB/s", byte_rate(),
     "Payload rate at which either engine issues writes, where that is below its own rate"},
    {"gpu.engine_contexts", &GpuConfig::engine_contexts, "", count(1, 65536),
     "Operations that each of the two engines interleaves"},
    {"gpu.engine_turn_bytes", &GpuConfig::engine_turn_bytes, "B", bytes(1, 1 << 30),
     "What an operation sends before the next one has its turn"},
    {"gpu.memory_bytes", &GpuConfig::memory_bytes, "B", bytes(8, 1ULL << 48),
     "Memory of each GPU, and so the stride of unified addresses"},
    {"gpu.memory_latency_ns", &GpuConfig::memory_latency_ns, "ns", delay(),
     "Latency of an access to idle memory"},
    {"gpu.memory_gbyte_per_s", &GpuConfig::memory_gbyte_per_s, "GB/s", byte_rate(),
     "Bandwidth of the memory"},
    {"gpu.memory_channels", &GpuConfig::memory_channels, "", count(1, 1024),
     "Channels that share that bandwidth; lines are hashed onto them"},
    {"gpu.atomic_ns", &GpuConfig::atomic_ns, "ns", delay(),
     "Time for which an atomic holds its 8-byte word"},
    {"gpu.io_die", &SystemConfig::has_io_die, "", flag(),
     "The ports are on an I/O die, behind a link with credits of its own"},

    {"io_die.gbyte_per_s", &IoDieConfig::gbyte_per_s, "GB/s", byte_rate(),
     "Rate of the link between the dies, each way, for packets with their headers", &kWithIoDie,
     assumed_as("eight UCIe modules of 64 lanes at 32 GT/s")},
    {"io_die.latency_ns", &IoDieConfig::latency_ns, "ns", delay(),
     "Fixed delay of a packet, or a credit, from die to die", &kWithIoDie,
     assumed_as("a die-to-die PHY with its adapters and clock crossings")},
    {"io_die.buffer_flits", &IoDieConfig::buffer_flits, "flits", or_auto(count(1, kMebi)),
     "Buffer, and so credits, of each virtual channel at each end; auto is twice a round trip", &kWithIoDie},

    {"memory_node.on_die_ns", &MemoryNodeConfig::on_die_ns, "ns", delay(),
     "From a memory node's port to its memory, and again back", &kWithMemoryNodes},
    {"memory_node.memory_latency_ns", &MemoryNodeConfig::memory_latency_ns, "ns", delay(),
     "Latency of an access to its idle memory", &kWithMemoryNodes, assumed_as("DDR5 behind its controller")},
    {"memory_node.memory_gbyte_per_s", &MemoryNodeConfig::memory_gbyte_per_s, "GB/s", byte_rate(),
     "Bandwidth of its memory", &kWithMemoryNodes, assumed_as("eight channels of DDR5-6400")},
    {"memory_node.memory_channels", &MemoryNodeConfig::memory_channels, "", count(1, 1024),
     "Channels that share that bandwidth", &kWithMemoryNodes},

    {"collective.tuning", &KernelConfig::tuning, "",
     choice({"fastest", "nccl_volta", "nccl_ampere", "nccl_hopper", "nccl_blackwell"}),
     "What auto takes: the method that is fastest in a dry run, or the one in NCCL's tables for that GPU"},
    {"collective.nccl_release", &KernelConfig::nccl_release, "", choice({"2.27", "2.29"}),
     "Messages go under ll up to 16 KiB for each channel that a peer could have (2.27), or that they get (2.29)",
     &kWithNccl},
    {"collective.symmetric", &KernelConfig::symmetric, "", flag(),
     "Buffers are symmetric memory: auto takes direct kernels, and in_switch makes no copies"},
    {"collective.peer_reads", &KernelConfig::peer_reads, "", flag(),
     "Under simple, a receiver loads from its sender's buffer, and the sender stores nothing but flags to it"},
    {"collective.channels", &KernelConfig::channels, "", count(1, 256),
     "Thread blocks of a collective, at most",
     nullptr, assumed_as("enough to fill links of 2,400 GB/s")},
    {"collective.channel_gbyte_per_s", &KernelConfig::channel_gbyte_per_s, "GB/s", byte_rate(),
     "What a channel copies, flags included",
     nullptr, fitted_to("large all_reduce on 2 GB200 GPUs (aiconfigurator)")},
    {"collective.ll_share", &KernelConfig::ll_share, "", real(0.01, 1),
     "The share of that rate that a channel reaches under ll, where a thread moves 8 B at a time",
     nullptr, fitted_to("all_reduce of 512 KiB to 2 MiB on 2 GB200 GPUs (aiconfigurator)")},
    {"collective.window_bytes", &KernelConfig::window_bytes, "B", bytes(1, 64 * kMebi),
     "What a channel may have outstanding of its loads and stores",
     nullptr, assumed_as("enough for a channel's rate over a round trip of 3 us")},
    {"collective.network_window_bytes", &KernelConfig::network_window_bytes, "B", bytes(1, 64 * kMebi),
     "Likewise of those that it has its NIC make, with no buffer between",
     &kWithNics, assumed_as("enough for four channels to fill a NIC over a round trip of 10 us")},
    {"collective.channels_per_peer", &KernelConfig::channels_per_peer, "", or_auto(count(1, 256)),
     "Channels that a message to one peer uses, at most; auto is an even share, or all for a ring or sendrecv"},
    {"collective.p2p_channel_bytes", &KernelConfig::p2p_channel_bytes, "B", bytes(1, 64 * kMebi),
     "A message gets a channel for each so many bytes, or part of them",
     nullptr, {"published", "NCCL 2.27, enqueue.cc"}},
    {"collective.p2p_gbyte_per_s", &KernelConfig::p2p_gbyte_per_s, "GB/s", or_auto(byte_rate()),
     "What the sending or the receiving half of a channel copies of such messages; auto is 9/16 of a channel's rate"},
    {"collective.moe_channels", &KernelConfig::moe_channels, "", count(1, 1024),
     "Thread blocks of an MoE dispatch or combine",
     nullptr, assumed_as("enough to fill links of 2,400 GB/s")},
    {"collective.moe_gbyte_per_s", &KernelConfig::moe_gbyte_per_s, "GB/s", byte_rate(),
     "What each of them copies",
     nullptr, assumed_as("a channel's limit on Blackwell in NCCL's cost model")},
    {"collective.combine_tokens", &KernelConfig::combine_tokens, "", count(1, 64),
     "Tokens that each of them adds up at once in a combine, with even shares of its rate and window",
     nullptr, fitted_to("a combine of one token on 8 GB200 GPUs (tensorrt-llm)")},
    {"collective.by_node_channels", &KernelConfig::by_node_channels, "", count(2, 1024),
     "Thread blocks of moe --method by_node; across nodes, half of them pass on the tokens of other GPUs",
     nullptr, {"published", "the 20 SMs of DeepEP's measurements (aiconfigurator)"}},
    {"collective.by_node_gbyte_per_s", &KernelConfig::by_node_gbyte_per_s, "GB/s", byte_rate(),
     "What each of them copies",
     nullptr, fitted_to("DeepEP's normal kernels on 8 to 64 H100 GPUs (aiconfigurator)")},
    {"collective.by_node_dispatch_launch_ns", &KernelConfig::by_node_dispatch_launch_ns, "ns", delay(),
     "Time before such a dispatch starts to work",
     nullptr, fitted_to("DeepEP's normal kernels on 8 to 64 H100 GPUs (aiconfigurator)")},
    {"collective.by_node_combine_launch_ns", &KernelConfig::by_node_combine_launch_ns, "ns", delay(),
     "Likewise for a combine",
     nullptr, fitted_to("DeepEP's normal kernels on 8 to 64 H100 GPUs (aiconfigurator)")},
    {"collective.slots", &KernelConfig::slots, "slices", count(4, 64),
     "Buffer of a connection"},
    {"collective.ll_slice_bytes", &KernelConfig::ll_slice_bytes, "B", lines(8),
     "What a credit stands for under the protocol ll, without flags"},
    {"collective.ll128_slice_bytes", &KernelConfig::ll128_slice_bytes, "B", lines(120),
     "Likewise under ll128"},
    {"collective.simple_slice_bytes", &KernelConfig::simple_slice_bytes, "B", lines(256),
     "The most that a flag and a credit stand for under simple"},
    {"collective.poll_ns", &KernelConfig::poll_ns, "ns", delay(),
     "Time from reading a flag until a channel goes on",
     nullptr, fitted_to("small all_reduce, 8 H100 GPUs against 2 (aiconfigurator)")},
    {"collective.fence_ns", &KernelConfig::fence_ns, "ns", delay(),
     "Time from the last response to a slice's stores until its flag is stored, and the channel goes on",
     nullptr, fitted_to("alltoall of 128 KiB to 1 MiB on 2 H100 GPUs (aiconfigurator)")},
    {"collective.proxy_ns", &KernelConfig::proxy_ns, "ns", delay(),
     "Time from a slice for another node being ready in its sender's buffer until the NIC is told to send it",
     &kWithNics, {"published", "the overhead of a network step in NCCL 2.27, graph/tuning.cc"}},
    {"collective.launch", &KernelConfig::launch, "", choice({"stream", "graph"}),
     "Kernels are launched one by one, or from a CUDA graph"},
    {"collective.launch_ns", &KernelConfig::launch_ns, "ns", delay(),
     "Time before a kernel starts to work",
     nullptr, fitted_to("small all_reduce on 2 GB200 GPUs (aiconfigurator)")},
    {"collective.graph_launch_ns", &KernelConfig::graph_launch_ns, "ns", delay(),
     "The same in a graph; a longer launch keeps what it has beyond collective.launch_ns",
     nullptr, assumed_as("about the gap between two kernels of a graph")},
    {"collective.ll_launch_ns", &KernelConfig::ll_launch_ns, "ns", or_auto(delay()),
     "The launch of a collective under ll; auto is collective.launch_ns"},
    {"collective.ll128_launch_ns", &KernelConfig::ll128_launch_ns, "ns", or_auto(delay()),
     "Likewise under ll128; auto is 2.12 times as long, as in NCCL's cost model"},
    {"collective.simple_launch_ns", &KernelConfig::simple_launch_ns, "ns", or_auto(delay()),
     "Likewise under simple; auto is 1.27 times as long"},
    {"collective.in_switch_launch_ns", &KernelConfig::in_switch_launch_ns, "ns", or_auto(delay()),
     "Likewise for in_switch under simple; auto is that of simple", &kWithReduction},
    {"collective.p2p_launch_ns", &KernelConfig::p2p_launch_ns, "ns", or_auto(delay()),
     "Likewise for a kernel of messages, such as alltoall; auto is collective.launch_ns"},
    {"collective.peer_ns", &KernelConfig::peer_ns, "ns", delay(),
     "What each peer but the first adds to that",
     nullptr, fitted_to("small alltoall, 8 H100 GPUs against 2 (aiconfigurator)")},
    {"collective.dispatch_launch_ns", &KernelConfig::dispatch_launch_ns, "ns", delay(),
     "Time before an MoE dispatch starts to work",
     nullptr, fitted_to("a dispatch of one token on 8 GB200 GPUs (tensorrt-llm)")},
    {"collective.combine_launch_ns", &KernelConfig::combine_launch_ns, "ns", or_auto(delay()),
     "Likewise for a combine; auto is that of a dispatch"},
    {"collective.host_ns", &KernelConfig::host_ns, "ns", delay(),
     "What the host takes to enqueue a collective outside a graph, while the one before runs; no row of flitwise collective is shorter"},
    {"collective.host_channel_ns", &KernelConfig::host_channel_ns, "ns", delay(),
     "What each channel adds to that"},
    {"collective.tree_min_ranks", &KernelConfig::tree_min_ranks, "", count(2, kMaxGpus + 1),
     "The algorithm auto considers a tree from this many ranks on"},
    {"collective.direct_max_ranks", &KernelConfig::direct_max_ranks, "", count(0, kMaxGpus),
     "And direct up to this many"},

    {"routing.spread", &RoutingConfig::spread, "",
     policy<&Policies::routings>(),
     "Choice of a path: by source and destination, by address, in turn for each packet or cell, or by load"},
    {"routing.non_minimal", &SystemConfig::non_minimal, "", choice({"none", "valiant", "ugal"}),
     "A route leads by way of a third GPU, drawn at random: never, always, or if the load of its first port says so",
     &kWithLongerRoutes},
    {"routing.ugal_threshold_flits", &SystemConfig::ugal_threshold_flits, "flits", or_auto(count(0, kMebi)),
     "A route stays minimal while its port has at most twice the other's load, and this much more; "
     "auto is 8 longest packets", &kWithUgal},
    {"routing.detours", &SystemConfig::detours, "", flag(),
     "Where a fault cuts all shortest routes, packets take longer ones, on further virtual channels"},
    {"routing.virtual_channels", &RoutingConfig::virtual_channels, "", or_auto(even(2, 16)),
     "Virtual channels of each link, in pairs: one for requests and one for their responses; "
     "auto is what keeps the routes free of deadlock, for each traffic class"},
    {"routing.allow_deadlock", &SystemConfig::allow_deadlock, "", flag(),
     "Run even if the channel dependency graph has a cycle"},
    {"routing.unequal_paths", &SystemConfig::unequal_paths, "", flag(),
     "A GPU uses all ports that lead to the destination, in proportion to their rate, not only the nearest",
     &kUnequalPaths},
    {"routing.channel_by", &RoutingConfig::channel_by, "", choice({"destination", "stream"}),
     "What picks a packet's pair of virtual channels", &kSeveralPairs},

    {"cells.edge", &CellConfig::edge, "", choice({"gpu", "switch"}),
     "Where packets are cut into cells and put together again: in GPUs, or in their first switch", &kWithCells},
    {"cells.payload_bytes", &CellConfig::payload_bytes, "B", bytes(8, 16384),
     "What a cell carries of its flow's packets, with their own headers", &kWithCells},
    {"cells.header_bytes", &CellConfig::header_bytes, "B", header(),
     "Header of a cell, and the whole of a request or grant", &kWithCells},
    {"cells.frame_overhead_bytes", &CellConfig::frame_overhead_bytes, "B", header(),
     "The most that a frame of one packet spends on link.frame_overhead_bytes, on links between cell edges", &kWithCells},
    {"cells.window_packets", &CellConfig::window_packets, "packets", or_auto(count(0, kMebi)),
     "What a flow may send without waiting for a grant; auto shares two reassembly buffers among all sources", &kWithCells},
    {"cells.grant_bytes", &CellConfig::grant_bytes, "B", bytes(1, kMebi),
     "What a grant covers, rounded up to whole packets", &kWithCells},
    {"cells.reassembly_packets", &CellConfig::reassembly_packets, "packets", or_auto(count(1, kMebi)),
     "Reassembly buffer of each egress and virtual channel; auto covers a grant's round trip", &kWithCells},
    {"cells.queue_packets", &CellConfig::queue_packets, "packets", or_auto(count(1, kMebi)),
     "Ingress buffer of a switch port, or of a GPU for one destination, with four times it for all; auto as above",
     &kWithCells},

    {"fault.detection_ns", &FaultConfig::detection_ns, "ns", span(0, 1e9),
     "Time until both ends of a link know that it has failed"},
    {"fault.notification_ns", &FaultConfig::notification_ns, "ns", span(0, 1e9),
     "Time from a fault's detection until all chips know, and routes change"},
    {"fault.reduction_stuck_bits", &FaultConfig::reduction_stuck_bits, "", count(0, UINT32_MAX),
     "A mask of bits that read as 1 in every element of every sum: a planted fault for --check"},

    {"traffic.posted_stores", &SystemConfig::posted_stores, "", flag(),
     "Stores and puts of synthetic traffic take no tag, get no response and are timed at the target"},

    {"run.stall_ns", &SystemConfig::stall_ns, "ns", or_auto(span(1, 1e12)),
     "Time without progress that ends a run; auto follows from the slowest path"},
  };
  // clang-format on
  return table;
}

void refuse_taken_names(const Policies& own) {
  for (const Setting& setting : all_settings()) {
    if (setting.domain.kind != Kind::kPolicy) continue;
    for (const std::string& name : setting.domain.policies_in(own)) {
      if (std::ranges::count(setting.domain.choices, name) != 0)
        throw InputError(
            fmt::format("{} has a built-in policy named '{}'; give yours another name", setting.key, name));
    }
  }
}

const Setting& setting_named(std::string_view key) {
  const auto found = std::ranges::find(all_settings(), key, &Setting::key);
  check(found != all_settings().end(), "the program names an unknown setting");
  return *found;
}

}  // namespace flitwise
