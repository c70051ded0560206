#include "models/switch/tiled_core.h"

#include "models/base/check.h"

namespace flitwise {

TiledCore::TiledCore(const CoreContext& context)
    : SwitchCore(context),
      sizes_(context.config, context.radix, context.longest_flits),
      vcs_(context.vcs),
      longest_flits_(context.longest_flits),
      wire_(context.config.wire_cycles),
      input_stop_{context.entry_span("input_queue"), context.pipeline},
      row_stop_{context.inner_span(1, "row_bus", "row_buffer"), context.clock.edge(wire_)},
      column_stop_{context.inner_span(2, "column_channel", "column_buffer"), context.clock.edge(wire_)},
      inputs_(context.radix, vcs_),
      rows_(std::size_t{context.radix} * sizes_.tiles, vcs_),
      row_charges_(std::size_t{context.radix} * sizes_.tiles * vcs_),
      channels_(std::size_t{context.radix} * sizes_.tiles),
      column_vcs_(channels_.size() * vcs_),
      input_arbiters_(std::size_t{context.radix} * vcs_),
      filled_rows_(input_arbiters_.size(), sizes_.tiles),
      outputs_(context) {
  for (unsigned port = 0; port < context.radix; ++port) tile_of_.push_back(port / sizes_.tile_ports);
}

void TiledCore::accept(Packet* packet, Port output, Vc output_vc) {
  const Port input = packet->input;
  check(packet->flits <= longest_flits_, "a packet is longer than a switch's buffers allow for");
  enter(*packet, output, output_vc);
  if (inputs_.push(input, packet->input_vc, packet)) inputs_to_try_.push_back(input);
}

void TiledCore::request_column(Port input, const Packet& head) {
  column_vc(head.output, tile_of(input), head.vc).requests |= place_in_tile(input);
  channels_to_try_.emplace_back(head.output, tile_of(input));
}

void TiledCore::handle(Cycle cycle, const Event& event) {
  const Port input = event.input;
  const Port output = event.output;
  const unsigned row = tile_of(input);
  switch (event.kind) {
    case Event::Kind::kLeftInput:
      release(cycle, input, event.vc, event.flits);
      inputs_.finish(input);
      inputs_to_try_.push_back(input);
      break;
    case Event::Kind::kReachedRow:
      if (rows_.push(row_buffer(input, output), event.vc, event.packet)) request_column(input, *event.packet);
      break;
    case Event::Kind::kLeftRow:
      rows_.finish(row_buffer(input, output));
      rows_.for_each_head(row_buffer(input, output),
                          [&](const Packet& head) { request_column(input, head); });
      channels_[channel_of(output, row)].busy = false;
      channels_to_try_.emplace_back(output, row);
      break;
    case Event::Kind::kRowCredit:
      row_charge(input, output, event.vc) -= event.flits;
      inputs_to_try_.push_back(input);
      break;
    case Event::Kind::kReachedColumn:
      column_vc(output, row, event.vc).buffer.push(event.packet);
      set(filled_rows_[(output * vcs_) + event.vc], row);
      outputs_.request(output, event.vc);
      break;
    case Event::Kind::kLeftColumn:
      outputs_.finish(output);
      break;
    case Event::Kind::kColumnCredit:
      column_vc(output, row, event.vc).charged -= event.flits;
      channels_to_try_.emplace_back(output, row);
      break;
  }
}

void TiledCore::drive_row_bus(Cycle cycle, Port input) {
  const auto [packet, vc] = inputs_.take(input, [&](const Packet& head, unsigned head_vc) {
    return row_charge(input, head.output, head_vc) + longest_flits_ <= sizes_.row_flits;
  });
  if (packet == nullptr) return;
  const Port output = packet->output;
  row_charge(input, output, vc) += packet->flits;
  const Cycle end = start_transfer(cycle, *packet, output, input_stop_);
  events_.add(cycle + wire_, {Event::Kind::kReachedRow, vc, input, output, packet->flits, packet});
  events_.add(end, {Event::Kind::kLeftInput, vc, input, output, packet->flits, nullptr});
}

void TiledCore::pick_input(Port output, unsigned row) {
  ColumnChannel& channel = channels_[channel_of(output, row)];
  if (channel.busy || channel.picked != kNoPort) return;
  Word eligible = 0;
  for (unsigned vc = 0; vc < vcs_; ++vc) {
    const ColumnVc& each = column_vc(output, row, vc);
    if (each.requests != 0 && each.charged + longest_flits_ <= sizes_.column_flits) eligible |= bit(vc);
  }
  if (eligible == 0) return;
  channel.picked_vc = static_cast<Vc>(channel.vc_arbiter.pick(eligible));
  const ColumnVc& to = column_vc(output, row, channel.picked_vc);
  channel.picked = static_cast<Port>((row * sizes_.tile_ports) + to.input_arbiter.pick(to.requests));
  picking_.emplace_back(output, row);
}

// The row buffer serves one of the outputs that have picked it, unless it has already.
void TiledCore::cross_subswitch(Cycle cycle, Port input, unsigned from) {
  const unsigned row = tile_of(input);
  const auto [packet, input_vc] = rows_.take(from, [&](const Packet& head, unsigned) {
    const ColumnChannel& channel = channels_[channel_of(head.output, row)];
    return channel.picked == input && channel.picked_vc == head.vc;
  });
  if (packet == nullptr) return;
  const Port output = packet->output;
  const Vc output_vc = packet->vc;
  ColumnChannel& channel = channels_[channel_of(output, row)];
  channel.vc_arbiter.commit(output_vc);
  channel.busy = true;
  ColumnVc& to = column_vc(output, row, output_vc);
  to.input_arbiter.commit(input - (row * sizes_.tile_ports));
  const auto withdraw = [&](const Packet& head) {
    column_vc(head.output, row, head.vc).requests &= ~place_in_tile(input);
  };
  withdraw(*packet);
  rows_.for_each_head(from, withdraw);

  const std::uint16_t flits = packet->flits;
  to.charged += flits;
  const Cycle end = start_transfer(cycle, *packet, output, row_stop_);
  events_.add(cycle + wire_, {Event::Kind::kReachedColumn, output_vc, input, output, flits, packet});
  events_.add(end, {Event::Kind::kLeftRow, input_vc, input, output, flits, nullptr});
  events_.add(end + wire_, {Event::Kind::kRowCredit, input_vc, input, output, flits, nullptr});
}

// All outputs pick at once. One whose input serves another picks again in the next cycle.
void TiledCore::allocate_subswitches(Cycle cycle) {
  for (const auto& [output, row] : channels_to_try_) pick_input(output, row);
  channels_to_try_.clear();
  for (const auto& [output, row] : picking_) {
    const Port input = channels_[channel_of(output, row)].picked;
    cross_subswitch(cycle, input, row_buffer(input, output));
  }
  for (const auto& [output, row] : picking_) {
    ColumnChannel& channel = channels_[channel_of(output, row)];
    channel.picked = kNoPort;
    if (!channel.busy) channels_to_try_.emplace_back(output, row);
  }
  picking_.clear();
}

// The round robin runs over the inputs that the first packets came from. One over rows would favour the
// senders of a row that has few.
void TiledCore::drive_output(Cycle cycle, Port output, Vc vc) {
  RrArbiter& arbiter = input_arbiters_[(output * vcs_) + vc];
  const Bits filled = filled_rows_[(output * vcs_) + vc];
  Port input = kNoPort;
  for_each_bit(filled, [&](unsigned row) {
    const Port candidate = column_vc(output, row, vc).buffer.front()->input;
    if (input == kNoPort || arbiter.prefers(candidate, input)) input = candidate;
  });
  arbiter.commit(input);
  Fifo<Packet>& buffer = column_vc(output, tile_of(input), vc).buffer;
  Packet* const packet = buffer.pop();
  if (buffer.empty()) reset(filled, tile_of(input));
  if (!any(filled)) outputs_.withdraw(output, vc);

  const Cycle end = start_transfer(cycle, *packet, output, column_stop_);
  events_.add(end, {Event::Kind::kLeftColumn, vc, input, output, packet->flits, nullptr});
  events_.add(end + wire_, {Event::Kind::kColumnCredit, vc, input, output, packet->flits, nullptr});
  submit(cycle, output, packet);
}

void TiledCore::step(Cycle cycle) {
  events_.take(cycle, [&](const Event& event) { handle(cycle, event); });
  for (const Port input : inputs_to_try_) drive_row_bus(cycle, input);
  inputs_to_try_.clear();
  allocate_subswitches(cycle);
  outputs_.grant([&](Port output, Vc vc) { drive_output(cycle, output, vc); });
}

}  // namespace flitwise
