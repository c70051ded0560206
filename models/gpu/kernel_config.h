#pragma once

#include <cstdint>
#include <optional>

namespace flitwise {

// How methods are chosen: by a dry run, or by NCCL's tables for a generation of GPUs.
enum class Tuning : std::uint8_t { kFastest, kVolta, kAmpere, kHopper, kBlackwell };
enum class NcclRelease : std::uint8_t { k227, k229 };
enum class Launch : std::uint8_t { kStream, kGraph };

// The communication software on a GPU. An empty optional stands for `auto`. Every system has these costs
// unless it was measured itself; the table of settings gives the source of each.
struct KernelConfig {
  Tuning tuning = Tuning::kFastest;
  NcclRelease nccl_release = NcclRelease::k229;
  bool symmetric = false;   // every rank can reach the input and output of every other
  bool peer_reads = false;  // under simple, a connection's buffer is at its sender

  int channels = 64;                      // thread blocks of a collective, at most
  double channel_gbyte_per_s = 41;        // what one copies, flags included
  double ll_share = 0.5;                  // of that rate
  int window_bytes = 131072;              // of one's accesses that may be outstanding
  int network_window_bytes = 131072;      // likewise, of those to other nodes
  std::optional<int> channels_per_peer;   // of an all-to-all; auto: all, or in a mesh an even share
  int p2p_channel_bytes = 65536;          // a message gets a channel for each of these
  std::optional<double> p2p_gbyte_per_s;  // of the sending or the receiving half of one
  int moe_channels = 64;
  double moe_gbyte_per_s = 40;
  int combine_tokens = 5;  // that a channel adds up at once
  // Of an MoE layer whose tokens cross the network once for each node.
  int by_node_channels = 20;
  double by_node_gbyte_per_s = 17;
  double by_node_dispatch_launch_ns = 21000;
  double by_node_combine_launch_ns = 42000;

  int slots = 8;  // of a connection's buffer, a slice each
  int ll_slice_bytes = 8192;
  int ll128_slice_bytes = 38400;
  int simple_slice_bytes = 524288;
  double poll_ns = 150;    // from reading a flag until the channel goes on
  double fence_ns = 1500;  // from the last response of a slice until its flag is stored
  double proxy_ns = 1000;  // from then until a slice for another node is handed to the NIC

  Launch launch = Launch::kStream;
  double launch_ns = 5500;
  double graph_launch_ns = 1000;
  std::optional<double> ll_launch_ns;
  std::optional<double> ll128_launch_ns;
  std::optional<double> simple_launch_ns;
  std::optional<double> in_switch_launch_ns;
  std::optional<double> p2p_launch_ns;
  double peer_ns = 200;  // more, for each peer of an exchange but the first
  double dispatch_launch_ns = 12000;
  std::optional<double> combine_launch_ns;
  double host_ns = 0;  // to enqueue a collective, while the one before it runs
  double host_channel_ns = 0;

  // The algorithm `auto` considers these only from, and up to, this many ranks.
  int tree_min_ranks = 16;
  int direct_max_ranks = 0;
};

}  // namespace flitwise
