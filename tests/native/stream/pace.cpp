// The choice between running tickets side by side and in turns, on made-up times.
#include "support.hpp"

extern "C" {
#include "stream/pace.h"
}

namespace
{

// Runs frames that take these times in the two ways, and gives how many of them took turns.
int count_turns(opn_pace &pace, double side_by_side, double in_turns, bool is_busy = true)
{
    int count = 0;
    double now = 1;
    for (int frame = 0; frame < 1000; frame++) {
        count += pace.takes_turns;
        opn_pace_add_frame(&pace, now += pace.takes_turns ? in_turns : side_by_side, is_busy);
    }
    return count;
}

} // namespace

TEST_SUITE("stream pace")
{
    TEST_CASE("frames run side by side only if that is faster")
    {
        opn_pace faster{}, equal{};
        CHECK(count_turns(faster, 0.0017, 0.002) < 50);
        CHECK(!faster.takes_turns);
        count_turns(equal, 0.002, 0.002);
        CHECK(equal.takes_turns);
    }

    TEST_CASE("one frame that is far too short or too long does not decide")
    {
        for (const bool are_turns_faster : {false, true})
            for (const double odd_time : {0.0, 0.05})
                for (int odd_frame = 0; odd_frame < 100; odd_frame++) {
                    opn_pace pace{};
                    double now = 1;
                    for (int frame = 0; frame < 200; frame++) {
                        const double usual_time = pace.takes_turns == are_turns_faster ? 0.0019 : 0.002;
                        opn_pace_add_frame(&pace, now += frame == odd_frame ? odd_time : usual_time, true);
                    }
                    CAPTURE(odd_frame);
                    CHECK(pace.takes_turns == are_turns_faster);
                }
    }

    TEST_CASE("turns are not tried on slow frames, nor while the caller sets the pace")
    {
        opn_pace slow{}, idle{};
        CHECK(count_turns(slow, 0.02, 0.01) == 0);
        CHECK(count_turns(idle, 0.002, 0.001, false) == 0);
    }
}
