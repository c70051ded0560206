#pragma once

#include <optional>

namespace flitwise {

// The communication software on a GPU. An empty optional stands for `auto`. Every system has these costs
// unless it was measured itself; the table of settings gives the source of each.
struct KernelConfig {
  int channels = 64;                     // thread blocks of a collective, at most
  double channel_gbyte_per_s = 39;       // what one copies, flags included
  int window_bytes = 131072;             // of one's accesses that may be outstanding
  std::optional<int> channels_per_peer;  // of an all-to-all; auto: all, or in a mesh an even share
  int p2p_channel_bytes = 65536;         // a message gets a channel for each of these
  double p2p_gbyte_per_s = 21.7;         // of the sending half of one
  int moe_channels = 64;
  double moe_gbyte_per_s = 40;

  int slots = 8;  // of a connection's buffer, a slice each
  int ll_slice_bytes = 4096;
  int ll128_slice_bytes = 38400;
  int simple_slice_bytes = 524288;
  double poll_ns = 150;    // from reading a flag until the channel goes on
  double fence_ns = 1500;  // from the last response of a slice until its flag is stored

  double ll_launch_ns = 5700;
  double ll128_launch_ns = 19000;
  double simple_launch_ns = 22000;
  double in_switch_launch_ns = 55000;
  double p2p_launch_ns = 5900;
  double dispatch_launch_ns = 12000;
  double combine_launch_ns = 24000;

  // The algorithm `auto` considers these only from, and up to, this many ranks.
  int tree_min_ranks = 16;
  int direct_max_ranks = 0;
};

}  // namespace flitwise
