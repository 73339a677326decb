// Running tickets in turns, and the choice between that and side by side, on made-up times.
#include "support.hpp"

extern "C" {
#include "stream/pace.h"
#include "stream/turns.h"
}

#include <algorithm>
#include <future>
#include <thread>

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

TEST_SUITE("stream turns [threads]")
{
    TEST_CASE("one thread does the work of all, before each call returns")
    {
        using Id = std::thread::id;
        opn_turns turns{};
        std::vector<Id> doers(400), askers;
        std::vector<std::thread> threads;
        for (size_t first = 0; first < doers.size(); first += 100) {
            threads.emplace_back([&, first] {
                for (size_t index = first; index < first + 100; index++) {
                    Id doer;
                    (void)opn_turns_run(
                        &turns, [](void *id) { *static_cast<Id *>(id) = std::this_thread::get_id(); }, &doer, nullptr,
                        nullptr);
                    doers[index] = doer;
                }
            });
            askers.push_back(threads.back().get_id());
        }
        for (std::thread &thread : threads)
            thread.join();
        opn_turns_stop(&turns);
        CHECK(doers[0] != Id());
        CHECK(std::count(doers.begin(), doers.end(), doers[0]) == 400);
        CHECK(std::count(askers.begin(), askers.end(), doers[0]) == 0);
    }

    TEST_CASE("a cancel ends the wait for a turn at once, but not a turn that has begun")
    {
        opn_turns turns{};
        HANDLE_OF(cancel) cancel;
        REQUIRE_OK(ortpin_cancel_create(cancel.out(), &error));
        struct Work {
            std::promise<void> has_begun, may_end;
            std::future<void> end = may_end.get_future();
            bool has_ended = false;
        } first, second;
        const auto ask = [&](Work *work) {
            const auto run = [](void *user) {
                auto *self = static_cast<Work *>(user);
                self->has_begun.set_value();
                self->end.wait();
                self->has_ended = true;
            };
            return opn_turns_run(&turns, run, work, cancel, nullptr);
        };
        std::future<void> has_begun = first.has_begun.get_future();
        std::future<ortpin_status> running = std::async(std::launch::async, ask, &first);
        has_begun.wait();
        std::future<ortpin_status> waiting = std::async(std::launch::async, ask, &second);
        CHECK(waiting.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
        ortpin_cancel_request(cancel);
        CHECK(waiting.get() == ORTPIN_ERROR_CANCELLED);
        CHECK(running.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
        first.may_end.set_value();
        CHECK(running.get() == ORTPIN_OK);
        opn_turns_stop(&turns);
        CHECK(first.has_ended);
        CHECK(!second.has_ended);
    }
}
