#include "stream/pace.h"

#include <math.h>

/* The rounds alternate between the two ways. The first frames of each still began in the other. */
enum { SKIPPED_FRAMES = 4, TIMED_FRAMES = 9 };

#define LONGEST_FRAME_SECONDS 0.01 /* beside a longer one, the hand-overs do not matter */
#define SIDE_BY_SIDE_SHARE 0.97    /* that way is kept only if it takes at most this share of the time */

/* Frames that run side by side end in bursts, so the shortest of their rounds would flatter them. */
static double get_median(const opn_pace *pace, bool in_turns)
{
    const double a = pace->seconds[in_turns], b = pace->seconds[2 + in_turns], c = pace->seconds[4 + in_turns];
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

void opn_pace_add_frame(opn_pace *pace, double now, bool is_busy)
{
    const double last_end = pace->last_end;
    pace->last_end = is_busy ? now : 0;
    if (pace->round == OPN_PACE_ROUNDS || last_end == 0 || ++pace->frame_count <= SKIPPED_FRAMES)
        return;
    pace->seconds[pace->round] += now - last_end;
    if (pace->frame_count < SKIPPED_FRAMES + TIMED_FRAMES)
        return;
    pace->frame_count = 0;
    if (pace->seconds[0] > TIMED_FRAMES * LONGEST_FRAME_SECONDS) {
        pace->seconds[0] = 0; /* the machine may only have been busy, so it starts again */
        return;
    }
    pace->takes_turns = ++pace->round < OPN_PACE_ROUNDS
                            ? !pace->takes_turns
                            : get_median(pace, false) > SIDE_BY_SIDE_SHARE * get_median(pace, true);
}
