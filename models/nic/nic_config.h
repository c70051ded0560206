#pragma once

namespace flitwise {

struct NicConfig {
  double delay_ns = 891;         // from the end of a packet on one side to its start on the other
  double messages_per_us = 200;  // requests, in each direction
  int packet_bytes = 4096;       // largest payload; a power of two
};

}  // namespace flitwise
