/* Finds out whether the engine runs a plan's tickets faster side by side, or in turns on the thread of turns.h.
 *
 * Where a frame's time goes mostly to a driver that has one lock, more threads only add hand-overs. That depends on the
 * machine, so it is measured on the caller's own frames, while the caller keeps the stream busy. */
#ifndef ORTPIN_SRC_STREAM_PACE_H
#define ORTPIN_SRC_STREAM_PACE_H

#include <stdbool.h>

enum { OPN_PACE_ROUNDS = 6 };

/* Starts zeroed. */
typedef struct opn_pace {
    int round, frame_count;
    double last_end;
    double seconds[OPN_PACE_ROUNDS]; /* the even rounds run side by side, and the odd ones in turns */
    bool takes_turns;
} opn_pace;

/* Records that a frame has ended at `now`, and updates `takes_turns`. `is_busy` says that another frame has begun or is
 * waiting. */
void opn_pace_add_frame(opn_pace *pace, double now, bool is_busy);

#endif
