// The model as the far end of a link controller's wire, through standard DPI-C. <flitwise/dpi.h> says what each
// function does, and flitwise_link_peer calls those of a cycle for you. Link with libflitwise_dpi.so.

package flitwise_dpi_pkg;

  typedef enum int {
    FlitwiseOk      = 0,
    FlitwiseBadCall = 2,
    FlitwiseFailed  = 4
  } flitwise_status_e;

  import "DPI-C" function chandle flitwise_link_new(int vcs, int frames, int beats, int seed);
  import "DPI-C" function void flitwise_link_free(chandle link);
  import "DPI-C" function int flitwise_link_set(chandle link, string name, real value);
  import "DPI-C" function void flitwise_link_reset(chandle link);
  import "DPI-C" function void flitwise_link_retrain(chandle link);

  import "DPI-C" function void flitwise_link_begin_cycle(
    chandle link, output bit timer_tick, output bit tx_ready, output bit tx_control_ready,
    output int unsigned tx_control_vc
  );
  import "DPI-C" function bit flitwise_link_rx_beat(
    chandle link, output bit last, output bit [111:0] beat, output int unsigned crc
  );
  import "DPI-C" function bit flitwise_link_rx_control(
    chandle link, output longint unsigned control, output int unsigned crc
  );
  import "DPI-C" function bit flitwise_link_retrain_counts(
    chandle link, output int unsigned vc, output int unsigned sent, output int unsigned freed
  );

  import "DPI-C" function void flitwise_link_offer(chandle link, int unsigned vc, longint unsigned descriptor);
  import "DPI-C" function void flitwise_link_take(chandle link, int unsigned vc);
  import "DPI-C" function void flitwise_link_deliver(chandle link, int unsigned vc, longint unsigned descriptor);
  import "DPI-C" function void flitwise_link_release(chandle link, int unsigned vc, int unsigned flits);
  import "DPI-C" function void flitwise_link_tx_beat(chandle link, bit last, bit [111:0] beat, int unsigned crc);
  import "DPI-C" function void flitwise_link_tx_control(chandle link, longint unsigned control, int unsigned crc);
  import "DPI-C" function int flitwise_link_end_cycle(chandle link, bit corrupted, bit timeout, bit overflow);

  import "DPI-C" function bit flitwise_link_is_drained(chandle link);
  import "DPI-C" function int flitwise_link_verdict(chandle link);
  import "DPI-C" function string flitwise_link_message(chandle link);
  import "DPI-C" function string flitwise_link_rule(chandle link);
  import "DPI-C" function longint flitwise_link_count(chandle link, string name);

endpackage
