#include "testbench/cosim/rtl_fabric/port_monitor.h"

#include <utility>

#include "testbench/cosim/benches/wire_format.h"

namespace flitwise {
namespace {

constexpr std::size_t kWatchedBytes = std::size_t{2} * kFlitBytes;

void gather(Bytes& packet, std::span<const std::uint8_t> word) {
  word = word.first(std::min(word.size(), kWatchedBytes - packet.size()));
  packet.insert(packet.end(), word.begin(), word.end());
}

}  // namespace

PortMonitor::PortMonitor(const RtlInstance& port, Listener on_leaving, Listener on_arrival, Counts& counts)
    : up_(port["up_o"]),
      error_(port["rx_error_o"]),
      on_leaving_(std::move(on_leaving)),
      on_arrival_(std::move(on_arrival)),
      counts_(&counts) {
  const unsigned vcs = port["tx_valid_i"].width;
  for (unsigned vc = 0; vc < vcs; ++vc) {
    const auto own = [&](const char* pin) { return port[pin].part(vc, vcs); };
    channels_.push_back({own("tx_valid_i"), own("tx_last_i"), own("tx_data_i"), own("tx_left_o"),
                         own("rx_valid_o"), own("rx_ready_i"), own("rx_last_o"), own("rx_poisoned_o"),
                         own("rx_data_o"), own("rx_flits_o")});
  }
}

void PortMonitor::look_at_sender(Channel& channel, Cycle cycle) {
  if (channel.tx_left.get() != 0 && !channel.queued.empty()) {
    on_leaving_(channel.queued.front(), cycle - 1);
    channel.queued.pop_front();
  }
  if (channel.tx_valid.get() == 0) return;
  if (!std::exchange(channel.in_packet, channel.tx_last.get() == 0)) channel.queued.emplace_back();
  if (!channel.queued.empty()) gather(channel.queued.back(), channel.tx_data.span());
}

void PortMonitor::look_at_receiver(Channel& channel, Cycle cycle) {
  const std::uint64_t offered = channel.taken_flits + channel.rx_flits.get();
  if (offered > (channel.offers.empty() ? channel.taken_flits : channel.offers.back().first))
    channel.offers.emplace_back(offered, cycle);
  if (channel.rx_valid.get() == 0 || channel.rx_ready.get() == 0) return;
  gather(channel.received, channel.rx_data.span());
  if (channel.rx_last.get() == 0) return;
  channel.received.resize(kWatchedBytes);
  const bool is_poisoned = channel.rx_poisoned.get() != 0;
  if (!is_poisoned && !channel.offers.empty()) on_arrival_(channel.received, channel.offers.front().second);
  ++counts_->packets;
  counts_->poisoned += is_poisoned ? 1 : 0;
  channel.taken_flits += kFlitsField.of(channel.received);
  while (!channel.offers.empty() && channel.offers.front().first <= channel.taken_flits)
    channel.offers.pop_front();
  channel.received.clear();
}

void PortMonitor::look(Cycle cycle) {
  for (Channel& channel : channels_) {
    look_at_sender(channel, cycle);
    look_at_receiver(channel, cycle);
  }
  counts_->codewords_lost += error_.get();
  counts_->falls += std::exchange(was_up_, up_.get() != 0) && !was_up_ ? 1 : 0;
}

}  // namespace flitwise
