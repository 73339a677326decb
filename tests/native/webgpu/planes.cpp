// YUV frames and alpha that graph nodes convert, on the plain route and in replays, against the reference of
// reference.cpp.
#include "logged_device.hpp"
#include "stream/pictures.hpp"

namespace
{

Picture make_yuv(Random &random, const char *format, int width, int height)
{
    Picture picture = plain_picture(random, 3 * width, height); // room for three floats in each pixel
    picture.frame = ortpin_frame_of_yuv(picture.bytes.data(), nullptr, nullptr, width, height, 0, 0, format,
                                        ORTPIN_MATRIX_BT709, ORTPIN_RANGE_LIMITED);
    return picture;
}

// Makes the frame undo a model that negates.
void negate(ortpin_frame &frame)
{
    for (int c = 0; c < 3; c++)
        frame.channels[c].scale = -1;
}

} // namespace

TEST_SUITE("webgpu planes [gpu]")
{
    TEST_CASE("YUV is converted on the GPU in each direction, and replays")
    {
        const LoggedDevice gpu;
        Random random = seeded();
        // A frame of floats stays on the CPU, so the route then speaks of the other frame alone.
        const struct {
            const char *model, *from, *to;
            int width;
            ortpin_filter filter;
            bool clamps;
        } cases[] = {
            {"negation_nchw", "nv12", "yuv444pf32", 16, ORTPIN_FILTER_BILINEAR, false},
            {"negation_nchw", "yuv444pf32", "nv12", 21, ORTPIN_FILTER_BILINEAR, false},
            {"negation_nhwc", "p010", "yuv444pf32", 13, ORTPIN_FILTER_BICUBIC, true},
            {"negation_nhwc", "yuv444pf32", "yuy2", 14, ORTPIN_FILTER_BICUBIC, true},
            {"negation_opset9", "yuv422p", "yuv420p", 9, ORTPIN_FILTER_NEAREST, false},
        };
        for (const auto &[name, from, to, width, filter, clamps] : cases) {
            INFO(std::string(name), ": ", std::string(from), " to ", std::string(to));
            auto options = ORTPIN_INIT(ortpin_stream_options);
            Fitting fitting;
            options.filter = fitting.filter = filter;
            Session session;
            REQUIRE_OK(ortpin_session_open(gpu.device, model(name).c_str(), nullptr, session.out(), &error));
            const Stream stream = open_stream(session, &options);
            for (int run = 0; run < 3; run++) {
                Picture input = make_yuv(random, from, width, 7), before = make_yuv(random, to, width, 7);
                for (size_t top = 3; contains(from, "f32") && top < input.bytes.size(); top += 4)
                    input.bytes[top] = 0x3e; // from 1/8 to 1/2
                input.frame.clamp = clamps;
                negate(before.frame);
                if (clamps) { // the reference clamps only with a positive scale
                    before.frame.clamp = true;
                    for (int c = 0; c < 3; c++)
                        before.frame.channels[c] = {nullptr, 0, 0, ORTPIN_TYPE_FLOAT32, 0.5F, -0.75F, c};
                }
                Planes result = model_input(input.frame, fitting);
                for (double &value : result.values)
                    value = -value;
                const Picture after = before.copy();
                REQUIRE_OK(ortpin_stream_run_frame(stream, &input.frame, &after.frame, &error));
                CHECK(find_fault(before, after, result, nullptr, 2e-5, fitting) == "");
                const std::string route = get_route(stream);
                CHECK_MESSAGE(contains(route, "converted on the GPU"), route);
                CHECK_MESSAGE(contains(route, "replayed") == (run == 2), route);
            }
        }
    }

    TEST_CASE("an enlarged alpha is filtered in the graph, and replays")
    {
        const LoggedDevice gpu;
        Random random = seeded();
        Session session;
        REQUIRE_OK(ortpin_session_open(gpu.device, model("blocks").c_str(), nullptr, session.out(), &error));
        for (const ortpin_filter filter : {ORTPIN_FILTER_NEAREST, ORTPIN_FILTER_BICUBIC}) {
            auto options = ORTPIN_INIT(ortpin_stream_options);
            Fitting fitting;
            options.filter = fitting.filter = filter;
            const Stream stream = open_stream(session, &options);
            for (int run = 0; run < 3; run++) {
                const Picture input = plain_picture(random, 9, 5), before = plain_picture(random, 27, 10, "ABGR");
                const Picture after = before.copy();
                Planes values = model_input(input.frame);
                const Planes result =
                    make_planes(3, 27, 10, [&](int c, int x, int y) { return values.at(c, x / 3, y / 2); });
                REQUIRE_OK(ortpin_stream_run_frame(stream, &input.frame, &after.frame, &error));
                CHECK(find_fault(before, after, result, &input.frame, 2e-5, fitting) == "");
            }
            CHECK(contains(get_route(stream), "converted on the GPU, and go through replayed"));
        }
        CHECK(!contains(gpu.log, "leaves"));

        // The taps differ from tile to tile, so they cannot be part of a graph.
        const auto options = tiles_of(8, 8);
        const Picture input = plain_picture(random, 19, 5), output = plain_picture(random, 57, 10);
        REQUIRE_OK(ortpin_stream_run_frame(open_stream(session, &options), &input.frame, &output.frame, &error));
        CHECK(contains(gpu.log, "leaves"));
    }

    TEST_CASE("a grey result crosses the bus as one byte for each pixel")
    {
        constexpr int side = 64, area = side * side;
        const LoggedDevice gpu;
        Random random = seeded();
        const Stream stream = gpu.open(model("stream_double"));
        const Floats values({1, 1, side, side}, 0.1F);
        Picture frame = plain_picture(random, side, side);
        frame.frame.color = ORTPIN_COLOR_LUMA;
        frame.frame.layout = ORTPIN_LAYOUT_NCHW;
        const ortpin_item input = values.item(), output = frame.item();
        REQUIRE_OK(ortpin_stream_prepare(stream, &input, 1, &output, 1, nullptr, &error));
        REQUIRE_OK(ortpin_stream_run(stream, &input, 1, &output, 1, nullptr, &error));
        CHECK(contains(get_route(stream), "converted on the GPU, and go through replayed"));
        CHECK(std::count(frame.bytes.begin(), frame.bytes.end(), 51) == 3 * area);
        // Three slots and the replay each have the input's floats and the output's bytes. One more tensor has its
        // floats.
        CHECK(info_of(stream).device_memory == 4 * (4 * area + area) + 4 * area);
    }

    TEST_CASE("the CPU resizes a frame, so that only the model's values cross the bus")
    {
        const LoggedDevice gpu;
        Random random = seeded();
        auto options = ORTPIN_INIT(ortpin_stream_options);
        options.fit = ORTPIN_FIT_STRETCH;
        options.fit_width = options.fit_height = 8;
        Session session;
        REQUIRE_OK(ortpin_session_open(gpu.device, model("relu").c_str(), nullptr, session.out(), &error));
        const Stream stream = open_stream(session, &options);
        const Picture frame = make_yuv(random, "nv12", 200, 100);
        REQUIRE_OK(ortpin_stream_run_frame(stream, &frame.frame, &frame.frame, &error));
        CHECK(contains(get_route(stream), "converted on the CPU"));
        CHECK(info_of(stream).device_memory < 200 * 100);
    }
}
