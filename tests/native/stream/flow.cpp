// Threads, tickets, cancelling and recurrent state.
#include "pictures.hpp"

#include <atomic>
#include <thread>

namespace
{

// A frame of so many tiles that it is still in the works whenever a test looks.
struct Endless {
    static constexpr int32_t side = 4096;
    uint8_t level = 100;
    std::vector<uint8_t> result = std::vector<uint8_t>(size_t{side} * side);
    ortpin_frame from = ortpin_frame_of(&level, side, side, 0, "Y", ORTPIN_TYPE_UINT8);
    ortpin_frame to = ortpin_frame_of(result.data(), side, side, 0, "Y", ORTPIN_TYPE_UINT8);
    ortpin_item input = {&from, nullptr}, output = {&to, nullptr};

    Endless() { from.channels[0].x_stride = from.channels[0].y_stride = 0; }

    static Stream open(int32_t depth = 0)
    {
        auto options = tiles_of(2, 2);
        options.depth = depth;
        return open_stream(open_model("stream_double"), &options);
    }

    // Whether the first rows, where the work was, stay as they are.
    bool is_left_alone()
    {
        const auto end = result.begin() + side * 256;
        std::fill(result.begin(), end, uint8_t{0});
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        return std::count(result.begin(), end, 0) == side * 256;
    }
};

std::string fault_in_one_frame(ortpin_stream *stream, Random &random, int width, const char *order = "RGBA")
{
    const Picture input = plain_picture(random, width, 4, order), before = plain_picture(random, width, 4, order);
    const Picture after = before.copy();
    ortpin_error error;
    if (ortpin_stream_run_frame(stream, &input.frame, &after.frame, &error))
        return error.message;
    return find_fault(before, after, doubled(model_input(input.frame)), &input.frame);
}

ortpin_ticket submit(ortpin_stream *stream, const ortpin_item &input, const ortpin_item &output)
{
    ortpin_ticket ticket = 0;
    REQUIRE_OK(ortpin_stream_submit(stream, &input, 1, &output, 1, 0, &ticket, &error));
    return ticket;
}

Stream open_recurrent(ortpin_session *session, const char *output = "next", ortpin_tensor *initial = nullptr)
{
    const ortpin_feedback feedback = {output, "state", initial};
    auto options = ORTPIN_INIT(ortpin_stream_options);
    options.feedbacks = &feedback;
    options.feedback_count = 1;
    return open_stream(session, &options);
}

// Feeds one value, and gives the output's.
float step(ortpin_stream *stream, float value, const std::vector<int64_t> &shape = {1, 3, 2, 5})
{
    const Floats from(shape, value), to(shape);
    const ortpin_item input = from.item(), output = to.item();
    REQUIRE_OK(ortpin_stream_run(stream, &input, 1, &output, 1, nullptr, &error));
    CHECK(to.are_all(to.values[0]));
    return to.values[0];
}

} // namespace

TEST_SUITE("stream flow [providers] [threads] [worker] [windows-worker]")
{
    TEST_CASE("each of many threads gets its own result")
    {
        const auto options = tiles_of(8, 4);
        const Stream stream = open_stream(open_model("stream_double"), &options);
        std::vector<std::string> faults(8);
        std::vector<std::thread> threads;
        for (unsigned index = 0; index < faults.size(); index++)
            threads.emplace_back([&, index] {
                Random random(index);
                for (int round = 0; round < 12; round++) // on the CPU, with more sizes than the stream keeps
                    faults[index] += fault_in_one_frame(stream, random, pick(random, provider() == "cpu" ? 1 : 7, 20));
            });
        for (std::thread &thread : threads)
            thread.join();
        CHECK(faults == std::vector<std::string>(8));
        CHECK(info_of(stream).frame_count == 96);
    }

    TEST_CASE("each ticket gets its own result while the stream is kept full, and tries its ways of running them")
    {
        const Stream stream = open_stream(open_model("stream_double"));
        const std::vector<int64_t> shape = {1, 3, 2, 5};
        Floats inputs[] = {Floats(shape), Floats(shape), Floats(shape)};
        const Floats outputs[] = {Floats(shape), Floats(shape), Floats(shape)};
        ortpin_ticket tickets[3] = {};
        for (int frame = 0; frame < 153; frame++) {
            if (frame >= 3) {
                REQUIRE_OK(ortpin_stream_wait(stream, tickets[frame % 3], ORTPIN_FOREVER, nullptr, &error));
                CHECK(outputs[frame % 3].are_all(float(2 * (frame - 3))));
            }
            std::fill(inputs[frame % 3].values.begin(), inputs[frame % 3].values.end(), float(frame));
            tickets[frame % 3] = submit(stream, inputs[frame % 3].item(), outputs[frame % 3].item());
        }
        for (const ortpin_ticket ticket : tickets)
            REQUIRE_OK(ortpin_stream_wait(stream, ticket, ORTPIN_FOREVER, nullptr, &error));
    }

    TEST_CASE("tickets hold their room until they are waited for, in any order")
    {
        const Stream stream = open_stream(open_model("stream_double"));
        std::vector<Floats> inputs, outputs;
        std::vector<ortpin_ticket> tickets;
        for (size_t index = 0; index < 3; index++) {
            inputs.emplace_back(std::vector<int64_t>{1, 3, 2, 5}, float(index + 1));
            outputs.emplace_back(std::vector<int64_t>{1, 3, 2, 5});
            tickets.push_back(submit(stream, inputs[index].item(), outputs[index].item()));
            inputs[index].tensor.reset();
        }
        const ortpin_item item = outputs[0].item();
        ortpin_ticket refused = 1;
        for (const int64_t timeout : {0, 20})
            CHECK_FAILS(ortpin_stream_submit(stream, &item, 1, &item, 1, timeout, &refused, &error), ORTPIN_ERROR_BUSY,
                        "3 frames");
        CHECK(refused == 0);
        CHECK(step(stream, 7) == 14);
        for (const size_t index : {2U, 0U, 1U}) {
            REQUIRE_OK(ortpin_stream_wait(stream, tickets[index], ORTPIN_FOREVER, nullptr, &error));
            CHECK(outputs[index].are_all(float(2 * index + 2)));
        }
        for (const ortpin_ticket ticket : {tickets[0], ortpin_ticket{0}, tickets[2] + 100})
            CHECK_FAILS(ortpin_stream_wait(stream, ticket, 0, nullptr, &error), ORTPIN_ERROR_INVALID_ARGUMENT,
                        "Ticket");
        CHECK_FAILS(ortpin_stream_wait(stream, 1, -2, nullptr, &error), ORTPIN_ERROR_INVALID_ARGUMENT, "timeout_ms");
    }

    TEST_CASE("a wait with a wrong argument ends its frame, since the memory is then the caller's")
    {
        const Stream stream = Endless::open(1);
        auto damaged = ORTPIN_INIT(ortpin_wait_options);
        damaged.struct_size = 3;
        for (const bool has_options : {false, true}) {
            Endless endless;
            const ortpin_ticket ticket = submit(stream, endless.input, endless.output);
            CHECK_FAILS(ortpin_stream_wait(stream, ticket, 20, nullptr, &error), ORTPIN_ERROR_TIMEOUT);
            CHECK_FAILS(
                ortpin_stream_wait(stream, ticket, has_options ? 0 : -2, has_options ? &damaged : nullptr, &error),
                ORTPIN_ERROR_INVALID_ARGUMENT, has_options ? "struct_size" : "timeout_ms");
            CHECK(endless.is_left_alone());
            CHECK_FAILS(ortpin_stream_wait(stream, ticket, 0, nullptr, &error), ORTPIN_ERROR_INVALID_ARGUMENT,
                        "Ticket");
        }
    }

    TEST_CASE("a token cancels a run and a wait from another thread, and any later call")
    {
        const Stream stream = Endless::open();
        Endless ticketed, blocking;
        HANDLE_OF(cancel) token;
        REQUIRE_OK(ortpin_cancel_create(token.out(), &error));
        std::atomic<int> queued = 0;
        auto options = ORTPIN_INIT(ortpin_wait_options);
        options.cancel = token;
        options.user = &queued;
        options.queued = [](void *user) { ++*static_cast<std::atomic<int> *>(user); };
        const ortpin_ticket ticket = submit(stream, ticketed.input, ticketed.output);
        ortpin_status waited = ORTPIN_OK;
        std::thread other([&] {
            while (!queued)
                std::this_thread::yield();
            std::thread waiter([&] { waited = ortpin_stream_wait(stream, ticket, ORTPIN_FOREVER, &options, nullptr); });
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
            ortpin_cancel_request(token);
            waiter.join();
        });
        for (int call = 0; call < 2; call++)
            CHECK_FAILS(ortpin_stream_run(stream, &blocking.input, 1, &blocking.output, 1, &options, &error),
                        ORTPIN_ERROR_CANCELLED);
        other.join();
        CHECK(waited == ORTPIN_ERROR_CANCELLED);
        CHECK(queued == 2);
        CHECK(ticketed.is_left_alone());
        CHECK(step(stream, 1, {1, 1, 2, 2}) == 2);
    }

    TEST_CASE("a timeout keeps the ticket, and a cancel ends it and makes room")
    {
        Endless endless;
        const Stream stream = Endless::open(1);
        const ortpin_ticket ticket = submit(stream, endless.input, endless.output);
        for (const int64_t timeout : {0, 20})
            CHECK_FAILS(ortpin_stream_wait(stream, ticket, timeout, nullptr, &error), ORTPIN_ERROR_TIMEOUT);
        const Floats from({1, 1, 2, 2}, 3), to({1, 1, 2, 2});
        const ortpin_item input = from.item(), output = to.item();
        ortpin_ticket next = 0;
        std::thread source(
            [&] { ortpin_stream_submit(stream, &input, 1, &output, 1, ORTPIN_FOREVER, &next, nullptr); });
        auto once_begun = [](double done) { return done > 0; };
        const auto options = calling(once_begun);
        CHECK_FAILS(ortpin_stream_wait(stream, ticket, ORTPIN_FOREVER, &options, &error), ORTPIN_ERROR_CANCELLED);
        source.join();
        CHECK(endless.result[0] == (has_worker() ? 0 : 200)); // a worker's partial result is not copied back
        CHECK(endless.is_left_alone());
        CHECK_OK(ortpin_stream_wait(stream, next, ORTPIN_FOREVER, nullptr, &error));
        CHECK(to.are_all(6));
    }

    TEST_CASE("progress rises to 1 on the caller's thread, and can cancel")
    {
        Endless endless;
        const Stream stream = Endless::open();
        const auto caller = std::this_thread::get_id();
        std::vector<double> seen;
        double limit = 0;
        auto watch = [&](double done) {
            seen.push_back(std::this_thread::get_id() == caller ? done : -1);
            return done > limit;
        };
        const auto options = calling(watch);
        CHECK_FAILS(ortpin_stream_run(stream, &endless.input, 1, &endless.output, 1, &options, &error),
                    ORTPIN_ERROR_CANCELLED);
        CHECK((seen.back() > 0 && seen.back() < 1));
        CHECK(endless.is_left_alone());

        seen.clear();
        limit = 1;
        endless.from.width = endless.to.width = endless.from.height = endless.to.height = 10;
        CHECK_OK(ortpin_stream_run(stream, &endless.input, 1, &endless.output, 1, &options, &error));
        CHECK((seen.front() == 0 && seen.back() == 1 && std::is_sorted(seen.begin(), seen.end())));
        CHECK(endless.result[9 * Endless::side + 9] == 200);
        CHECK(info_of(stream).frame_count == 1);
    }

    TEST_CASE("the run that finds an output's size can be cancelled")
    {
        const Stream stream = open_stream(open_model("stream_ages"));
        const Floats from({1, 1, 2, 2});
        const ortpin_item input = from.item();
        int polls = 0;
        auto after_a_while = [&](double) { return ++polls > 3; };
        const auto options = calling(after_a_while);
        auto size = ORTPIN_INIT(ortpin_output_size);
        CHECK_FAILS(ortpin_stream_get_output_size(stream, &input, 1, 0, &options, &size, &error),
                    ORTPIN_ERROR_CANCELLED);
    }

    TEST_CASE("a release on any thread cancels what is in flight, and another thread's wait")
    {
        Endless first, second;
        Stream stream = Endless::open();
        ortpin_stream *const handle = stream;
        const ortpin_ticket ticket = submit(stream, first.input, first.output);
        submit(stream, second.input, second.output);
        std::thread releaser;
        ortpin_error refusal = {};
        auto release_once_begun = [&](double done) {
            if (done > 0 && !releaser.joinable())
                releaser = std::thread([&] {
                    ortpin_stream_wait(stream, ticket, 0, nullptr, &refusal);
                    stream.reset();
                });
            return false;
        };
        const auto options = calling(release_once_begun);
        CHECK_FAILS(ortpin_stream_wait(handle, ticket, ORTPIN_FOREVER, &options, &error), ORTPIN_ERROR_CANCELLED);
        releaser.join();
        CHECK_FAILS((error = refusal).status, ORTPIN_ERROR_INVALID_STATE, "already");
        CHECK(first.is_left_alone());
        CHECK(second.is_left_alone());
    }

    TEST_CASE("each stream has its own state, which may start smaller, and can be reset")
    {
        const Session session = open_model("stream_total");
        Floats hundred({1, 3, 2, 5}, 100);
        const Stream plain = open_recurrent(session), primed = open_recurrent(session, "next", hundred.tensor);
        hundred.values[0] = 0;
        CHECK((info_of(plain).input_count == 1 && info_of(plain).output_count == 1));
        for (int round = 0; round < 2; round++) {
            for (int count = 1; count <= 5; count++) {
                CHECK(step(plain, 1) == count);
                CHECK(step(primed, 2) == 100 + 2 * count);
            }
            REQUIRE_OK(ortpin_stream_reset(plain, &error));
            REQUIRE_OK(ortpin_stream_reset(primed, &error));
        }
        CHECK(step(plain, 4, {1, 3, 4, 4}) == 4);
    }

    TEST_CASE("state follows the order of the submissions and the resets")
    {
        const Stream stream = open_recurrent(open_model("stream_total"));
        const Floats one({1, 3, 2, 5}, 1),
            outputs[] = {Floats({1, 3, 2, 5}), Floats({1, 3, 2, 5}), Floats({1, 3, 2, 5})};
        ortpin_ticket tickets[3] = {};
        for (int frame = 0; frame < 63; frame++) {
            if (frame >= 3) {
                REQUIRE_OK(ortpin_stream_wait(stream, tickets[frame % 3], ORTPIN_FOREVER, nullptr, &error));
                CHECK(outputs[frame % 3].are_all(float((frame - 3) % 20 + 1)));
            }
            if (frame % 20 == 0)
                REQUIRE_OK(ortpin_stream_reset(stream, &error));
            if (frame < 60)
                tickets[frame % 3] = submit(stream, one.item(), outputs[frame % 3].item());
        }
    }

    TEST_CASE("a frame that is cancelled or fails leaves the state as it was")
    {
        const Stream stream = open_recurrent(open_model("stream_total"));
        const Floats from({1, 3, 2, 5}, 1), to({1, 3, 2, 5}), other({1, 3, 2, 4});
        const ortpin_item input = from.item(), output = to.item(), wrong = other.item();
        auto at_once = [](double) { return true; };
        const auto options = calling(at_once);
        float total = step(stream, 1);
        CHECK_FAILS(ortpin_stream_run(stream, &input, 1, &output, 1, &options, &error), ORTPIN_ERROR_CANCELLED);
        CHECK_FAILS(ortpin_stream_run(stream, &input, 1, &wrong, 1, nullptr, &error), ORTPIN_ERROR_MISMATCH);
        for (int round = 0; round < 30; round++) { // a cancel that comes too late gives the frame
            const ortpin_ticket ticket = submit(stream, input, output);
            std::this_thread::sleep_for(std::chrono::microseconds(round * round));
            const ortpin_status status = ortpin_stream_wait(stream, ticket, ORTPIN_FOREVER, &options, nullptr);
            CHECK((status == ORTPIN_OK || status == ORTPIN_ERROR_CANCELLED));
            total += status == ORTPIN_OK ? 1.0F : 0.0F;
        }
        CHECK(step(stream, 1) == total + 1);
    }

    TEST_CASE("a state may start empty, and grow with each frame")
    {
        if (is_on_stand_in())
            SKIP("the stand-in has no Concat");
        const int64_t none = 0;
        Tensor empty;
        REQUIRE_OK(ortpin_tensor_create(nullptr, ORTPIN_TYPE_FLOAT32, &none, 1, empty.out(), &error));
        const Stream stream = open_recurrent(open_model("stream_history"), "next", empty);
        for (int count = 1; count <= 10; count++)
            CHECK(2 * step(stream, float(count), {1}) == count * (count + 1));
    }

    TEST_CASE("wrong feedback is refused, and so are tiles with it")
    {
        const Session session = open_model("stream_total");
        const Floats flat({4});
        const auto open = [&](ortpin_session *on, std::vector<ortpin_feedback> feedbacks, int32_t tile,
                              ortpin_error &error) {
            auto options = tiles_of(tile, tile);
            options.feedbacks = feedbacks.data();
            options.feedback_count = feedbacks.size();
            Stream stream;
            return ortpin_stream_open(on, &options, stream.out(), &error);
        };
        const ortpin_feedback good = {"next", "state", nullptr};
        CHECK_FAILS(open(session, {good}, 16, error), ORTPIN_ERROR_INVALID_ARGUMENT, "tiles and feedback");
        CHECK_FAILS(open(session, {good, good}, 0, error), ORTPIN_ERROR_INVALID_ARGUMENT, "two feedbacks");
        CHECK_FAILS(open(session, {{"nxt", "state", nullptr}}, 0, error), ORTPIN_ERROR_MISMATCH, "nxt", "next");
        CHECK_FAILS(open(session, {{"next", nullptr, nullptr}}, 0, error), ORTPIN_ERROR_INVALID_ARGUMENT, "NULL");
        CHECK_FAILS(open(session, {{"next", "state", flat.tensor}}, 0, error), ORTPIN_ERROR_MISMATCH, "[4]");
    }

    TEST_CASE("silero-vad gives what plain runs on the CPU do when the caller carries the state")
    {
        NEEDS_SHARED_MODELS();
        if (is_on_stand_in())
            SKIP("the stand-in lacks its operators");
        const Runtime runtime = open_runtime();
        Device cpu;
        Session plain, session;
        Tensor rate;
        int64_t hertz = 16000;
        auto how = ORTPIN_INIT(ortpin_session_options);
        how.intra_op_threads = 1; // ThreadSanitizer cannot see the atomics of ONNX Runtime's pool
        REQUIRE_OK(ortpin_device_open(runtime, "cpu", nullptr, cpu.out(), &error));
        REQUIRE_OK(ortpin_session_open(cpu, shared_model("silero-vad").c_str(), &how, plain.out(), &error));
        REQUIRE_OK(
            ortpin_session_open(open_device(runtime), shared_model("silero-vad").c_str(), &how, session.out(), &error));
        REQUIRE_OK(ortpin_tensor_wrap(&hertz, sizeof hertz, ORTPIN_TYPE_INT64, nullptr, 0, rate.out(), &error));
        const Stream stream = open_recurrent(session, "stateN");
        Floats audio({1, 576}), state({2, 1, 128});
        const Floats next({2, 1, 128}), expected({1, 1}), actual({1, 1});
        std::vector<float> answers;
        for (int block = 0; block < 12; block++) {
            for (size_t index = 0; index < audio.values.size(); index++) // the same buzz each time
                audio.values[index] = 0.3F * std::sin(0.25F * float(index)) * float(index % 128) / 128;
            ortpin_tensor *inputs[] = {audio.tensor, state.tensor, rate}, *outputs[] = {expected.tensor, next.tensor};
            REQUIRE_OK(ortpin_session_run(plain, inputs, 3, nullptr, outputs, 2, &error));
            std::copy(next.values.begin(), next.values.end(), state.values.begin());
            const ortpin_item items[] = {audio.item(), {nullptr, rate}}, output = actual.item();
            REQUIRE_OK(ortpin_stream_run(stream, items, 2, &output, 1, nullptr, &error));
            CHECK(std::abs(actual.values[0] - expected.values[0]) < 1e-4F);
            answers.push_back(expected.values[0]);
        }
        CHECK(std::abs(answers.front() - answers.back()) > 1e-3F); // so the state matters
    }
}
