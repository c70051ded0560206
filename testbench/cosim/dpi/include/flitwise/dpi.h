// The far end of a link controller's wire, and the judge of its contract, for any simulator that can call C.
// flitwise_dpi_pkg.sv imports these through DPI-C, and docs/dpi.md describes them. A bit is an svBit, and a
// beat is four svBitVecVal words, lowest first. Links share nothing, and each belongs to one thread at a
// time.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

// The status of a link. Once it is not OK it stays so, and the link drives and checks nothing more.
#define FLITWISE_OK 0
#define FLITWISE_BAD_CALL 2
#define FLITWISE_FAILED 4

// The three sizes are the design's shape.
void* flitwise_link_new(int vcs, int frames, int beats, int seed);
void flitwise_link_free(void* link);
// Returns the status.
int flitwise_link_set(void* link, const char* name, double value);
// The design is being reset. Settings and counts stay.
void flitwise_link_reset(void* link);
// The wire falls silent, both ends are trained, and it comes back.
void flitwise_link_retrain(void* link);

// A cycle begins, and these give what the PHY drives in it. The last three return whether their values are
// valid.
void flitwise_link_begin_cycle(void* link, unsigned char* timer_tick, unsigned char* tx_ready,
                               unsigned char* tx_control_ready, unsigned* tx_control_vc);
unsigned char flitwise_link_rx_beat(void* link, unsigned char* last, unsigned* beat, unsigned* crc);
unsigned char flitwise_link_rx_control(void* link, unsigned long long* control, unsigned* crc);
unsigned char flitwise_link_retrain_counts(void* link, unsigned* vc, unsigned* sent, unsigned* freed);

// What is valid on the design's other ports just before the rising edge, in any order.
void flitwise_link_offer(void* link, unsigned vc, unsigned long long descriptor);
void flitwise_link_take(void* link, unsigned vc);
void flitwise_link_deliver(void* link, unsigned vc, unsigned long long descriptor);
void flitwise_link_release(void* link, unsigned vc, unsigned flits);
void flitwise_link_tx_beat(void* link, unsigned char last, const unsigned* beat, unsigned crc);
void flitwise_link_tx_control(void* link, unsigned long long control, unsigned crc);
// Checks the cycle, and returns the status. In one that has not begun, the PHY was idle.
int flitwise_link_end_cycle(void* link, unsigned char corrupted, unsigned char timeout,
                            unsigned char overflow);

// Every packet has arrived and is freed, and both ends know.
unsigned char flitwise_link_is_drained(void* link);
// For the end of a test: the status, which is OK only if packets have passed both ways and the link is
// drained.
int flitwise_link_verdict(void* link);
// What is wrong, and the name of a rule that is broken. Each is empty if there is none.
const char* flitwise_link_message(void* link);
const char* flitwise_link_rule(void* link);
// Of "cycles", "packets_sent", "packets_delivered", or the hits of a cover point; -1 for any other name.
long long flitwise_link_count(void* link, const char* name);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
