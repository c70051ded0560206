#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "models/components/frame_port.h"

namespace flitwise {

// The shell of a whole chip, whose ports end in cables.
class ChipShell : public Shell {
 public:
  const Chip& chip() const { return *chip_; }

 protected:
  using Shell::Shell;

  ChipDescription describe(const std::vector<PortConfig>& ports, const RouteList& routes);
  void connect(std::unique_ptr<Chip> chip, sc_core::sc_vector<CableSocket>& cables,
               const std::vector<PortConfig>& ports);

  Time work() override;
  // For a chip that checks what it exchanges. Frames come with their first transmission.
  virtual void note_sent(const FrameItem& /*frame*/) {}

  std::unique_ptr<Chip> chip_;

 private:
  class Cable final : public Relay {
   public:
    Cable(ChipShell& shell, Port port, CableSocket& socket);

    void post(Wire* wire, const Frame& frame) override;
    void post(Wire* wire, Time arrival, Control control) override;

   private:
    ChipShell* shell_;
    CableSocket* socket_;
    FramePort port_;
  };

  std::deque<Cable> cables_;
};

}  // namespace flitwise
