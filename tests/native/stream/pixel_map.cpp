// Holds every engine's translation of the pixel map to the one reference of reference.cpp.
#include "pictures.hpp"

namespace
{

// A new plan costs a GPU's engine a session, and its shaders.
unsigned case_count(unsigned on_cpu)
{
    return provider() == "cpu" && environment("ORTPIN_TEST_EMULATED").empty() ? on_cpu : on_cpu / 5;
}

Planes enlarged(Planes planes)
{
    return make_planes(planes.depth, 2 * planes.width, 2 * planes.height,
                       [&](int c, int x, int y) { return planes.at(c, x / 2, y / 2); });
}

struct Case {
    Random random;
    ortpin_stream_options options = ORTPIN_INIT(ortpin_stream_options);
    Picture input, before;
    Fitting fitting;

    explicit Case(unsigned seed) : random(seed)
    {
        options.filter = fitting.filter = pick(random, 0, 1) ? ORTPIN_FILTER_BILINEAR : pick(random, 0, 3);
        options.no_antialias = fitting.no_antialias = !pick(random, 0, 3);
    }

    void make_frames(int width, int height, int output_width, int output_height)
    {
        input = random_video_picture(random, width, height, false);
        before = random_video_picture(random, output_width, output_height, true);
        input.frame.layout = before.frame.layout = ORTPIN_LAYOUT_NCHW;
        if (!pick(random, 0, 3)) {
            input.frame.color = ORTPIN_COLOR_LUMA;
            before.frame.color = pick(random, 0, 2) ? ORTPIN_COLOR_LUMA_KEEP_CHROMA : ORTPIN_COLOR_LUMA;
        }
    }

    void check(ortpin_stream *stream, const Planes &result, const Fitting &output_fitting)
    {
        INFO(input.description, " to ", before.description, "; colour ", before.frame.color, ", filter ",
             fitting.filter, ", tiles ", options.tile_width, "x", options.tile_height);
        for (int run = pick(random, 0, 3) ? 1 : 3; run; run--) { // an engine may change its route once it is warm
            const Picture after = before.copy();
            REQUIRE_OK(ortpin_stream_run_frame(stream, &input.frame, &after.frame, &error));
            INFO(std::string(info_of(stream).route));
            CHECK(find_fault(before, after, result, &input.frame, 2e-5, output_fitting) == "");
        }
    }
};

// The model doubles the values, or the size.
void check_tiles(ortpin_session *session, bool enlarges, unsigned seed)
{
    INFO("seed ", seed);
    Case test(seed);
    const int width = pick(test.random, 1, 70), height = pick(test.random, 1, 50), scale = enlarges ? 2 : 1;
    test.make_frames(width, height, scale * width, scale * height);
    if (pick(test.random, 0, 2)) {
        test.options.overlap = pick(test.random, 0, 2);
        test.options.tile_width = pick(test.random, 30, 44);
        test.options.tile_height = pick(test.random, 30, 44);
    }
    test.options.multiple = pick(test.random, 0, 3) || test.options.tile_width ? 1 : 8;
    const Planes values = model_input(test.input.frame, test.fitting);
    test.check(open_stream(session, &test.options), enlarges ? enlarged(values) : doubled(values), test.fitting);
}

// The stream's own tests hold its rectangles to their definitions, so this one takes them from the stream.
void check_fit(ortpin_session *session, bool enlarges, unsigned seed)
{
    INFO("seed ", seed);
    Case test(seed);
    Random &random = test.random;
    const int width = pick(random, 1, 90), height = pick(random, 1, 60);
    const int output_width = pick(random, 1, 90), output_height = pick(random, 1, 60);
    const bool keeps_size = pick(random, 0, 1);
    test.make_frames(width, height, keeps_size ? width : output_width, keeps_size ? height : output_height);
    test.options.fit = pick(random, ORTPIN_FIT_STRETCH, ORTPIN_FIT_COVER);
    test.options.fit_width = pick(random, 4, 40);
    test.options.fit_height = pick(random, 4, 40);
    test.options.pad = float(pick(random, 0, 255)) / 255;
    const Stream stream = open_stream(session, &test.options);
    auto mapping = ORTPIN_INIT(ortpin_mapping);
    REQUIRE_OK(ortpin_stream_get_mapping(stream, &test.input.frame, 0, &mapping, &error));
    const auto fitting_at = [&](int scale) {
        const auto whole = [&](double number) { return scale * int(std::lround(number)); };
        return Fitting{whole(mapping.offset_x),
                       whole(mapping.offset_y),
                       whole(mapping.scale_x * width),
                       whole(mapping.scale_y * height),
                       scale * test.options.fit_width,
                       scale * test.options.fit_height,
                       test.fitting.filter,
                       test.fitting.no_antialias,
                       test.options.pad};
    };
    INFO("fit ", test.options.fit, " to ", test.options.fit_width, "x", test.options.fit_height);
    const Planes values = model_input(test.input.frame, fitting_at(1));
    test.check(stream, enlarges ? enlarged(values) : doubled(values), fitting_at(enlarges ? 2 : 1));
}

// A model that doubles gets half of each value, which is exact.
void check_halves(const char *order, ortpin_type type, int bits, int side)
{
    INFO(order, " of ", ortpin_type_get_name(type), ", ", side, " pixels on a side");
    const int depth = order[0] == 'Y' ? 1 : 3;
    Floats source({1, depth, side, side});
    Picture before;
    before.bytes.resize(size_t(side) * size_t(side) * 8);
    before.frame = ortpin_frame_of(before.bytes.data(), side, side, 0, order, type);
    before.frame.bits = bits;
    before.frame.layout = ORTPIN_LAYOUT_NCHW;
    const Session session = open_model("stream_double");
    for (const bool counts_levels : {false, true}) {
        for (size_t index = 0; index < source.values.size(); index++)
            source.values[index] = (counts_levels ? float(index % 255) + 0.5F : 0.5F) / 2;
        for (int c = 0; c < depth; c++)
            before.frame.channels[c].scale = counts_levels ? 1 : 0;
        const Planes result = make_planes(depth, side, side, [&](int c, int x, int y) {
            const int index = (c * side + y) * side + x;
            return 2 * source.values[size_t(index)];
        });
        const Stream stream = open_stream(session);
        for (int run = 0; run < 3; run++) {
            const Picture after = before.copy();
            const ortpin_item from = source.item(), to = after.item();
            REQUIRE_OK(ortpin_stream_run(stream, &from, 1, &to, 1, nullptr, &error));
            CHECK(find_fault(before, after, result, nullptr, 0) == "");
        }
    }
}

} // namespace

TEST_SUITE("pixel map [providers] [worker]")
{
    TEST_CASE("any format to any other, whole or in tiles")
    {
        const Session session = open_model("stream_double");
        for (unsigned seed = 0; seed < case_count(100); seed++)
            check_tiles(session, false, seed);
    }

    TEST_CASE("alpha and chroma are resized with the filter when the model enlarges")
    {
        const Session session = open_model("stream_enlarge");
        for (unsigned seed = 0; seed < case_count(50); seed++)
            check_tiles(session, true, 1000 + seed);
    }

    TEST_CASE("any fit and filter, to frames of any size")
    {
        const Session doubling = open_model("stream_double"), enlarging = open_model("stream_enlarge");
        for (unsigned seed = 0; seed < case_count(125); seed++)
            check_fit(seed % 4 ? doubling : enlarging, seed % 4 == 0, 2000 + seed);
    }

    TEST_CASE("subsampled chroma has no seams, even where tiles are given no overlap")
    {
        const Session session = open_model("stream_double");
        for (unsigned seed = 0; seed < case_count(20); seed++) {
            Case test(3000 + seed);
            test.input = random_yuv_picture(test.random, 75, 51);
            test.before = random_yuv_picture(test.random, 75, 51);
            test.options.tile_width = 31;
            test.options.tile_height = 27;
            test.check(open_stream(session, &test.options), doubled(model_input(test.input.frame, test.fitting)),
                       test.fitting);
        }
    }

    TEST_CASE("halves round up")
    {
        check_halves("RGBA", ORTPIN_TYPE_UINT8, 0, 16);
        check_halves("Y", ORTPIN_TYPE_UINT8, 0, 17);
        check_halves("BGR", ORTPIN_TYPE_UINT16, 10, 16);
    }

    TEST_CASE("YUV in place gives what separate frames would")
    {
        const Session session = open_model("stream_double");
        for (unsigned seed = 0; seed < 4; seed++) {
            Random random(seed);
            Picture before = random_yuv_picture(random, 45, 31);
            before.frame.color = seed % 2 ? ORTPIN_COLOR_LUMA_KEEP_CHROMA : ORTPIN_COLOR_NONE;
            const Picture after = before.copy();
            const auto options = seed < 2 ? tiles_of(0, 0) : tiles_of(24, 24);
            REQUIRE_OK(ortpin_stream_run_frame(open_stream(session, &options), &after.frame, &after.frame, &error));
            CHECK(find_fault(before, after, doubled(model_input(before.frame)), &before.frame, 2e-5) == "");
        }
    }

    TEST_CASE("a grey result fills each channel of 8-bit pixels, and leaves alpha and spare bytes right")
    {
        const Session session = open_model("stream_double");
        const struct {
            const char *from, *to; // with no `to`, the frame is changed in place
            int width, tile_width;
        } cases[] = {{"RGBA", "BGRA", 7, 0},    {"RGB", "ARGB", 8, 0}, {"ARGB", "XRGB", 9, 0}, {"RGBA", "BGR", 2051, 0},
                     {"BGRA", nullptr, 30, 11}, {"YA", "YA", 5, 0},    {"Y", "Y", 6, 0}};
        for (const auto &[from, to, width, tile_width] : cases) {
            INFO(std::string(from), " to ", std::string(to ? to : "itself"));
            Random random = seeded();
            const auto options = tiles_of(tile_width, 0);
            const Stream stream = open_stream(session, &options);
            for (int run = 0; run < 3; run++) {
                Picture input = plain_picture(random, width, 3, from);
                Picture before = to ? plain_picture(random, width, 3, to) : input.copy();
                if (input.frame.channel_count == 3)
                    input.frame.color = before.frame.color = ORTPIN_COLOR_LUMA;
                const Picture after = before.copy();
                REQUIRE_OK(ortpin_stream_run_frame(stream, to ? &input.frame : &after.frame, &after.frame, &error));
                CHECK(find_fault(before, after, doubled(model_input(input.frame)), &input.frame, 2e-5) == "");
            }
        }
    }

    TEST_CASE("a model may take and give uint8")
    {
        if (is_on_stand_in())
            SKIP("the stand-in has only float32");
        Random random = seeded();
        const Picture input = plain_picture(random, 21, 13, "BGRA"), before = plain_picture(random, 21, 13, "RGB");
        const Picture after = before.copy();
        REQUIRE_OK(
            ortpin_stream_run_frame(open_stream(open_model("pixels_bytes")), &input.frame, &after.frame, &error));
        Planes inverted = model_input(input.frame);
        for (double &value : inverted.values)
            value = 1 - value;
        CHECK(find_fault(before, after, inverted, nullptr) == "");
    }

    TEST_CASE("a model's labels reach an integer frame unscaled")
    {
        if (is_on_stand_in())
            SKIP("the stand-in has no ArgMax");
        uint8_t colors[] = {9, 1, 2, 3, 4, 200, 0, 7, 6, 1, 1, 5}, labels[4] = {};
        const ortpin_frame input = ortpin_frame_of(colors, 2, 2, 0, "RGB", ORTPIN_TYPE_UINT8);
        const ortpin_frame output = ortpin_frame_of(labels, 2, 2, 0, "Y", ORTPIN_TYPE_UINT8);
        REQUIRE_OK(ortpin_stream_run_frame(open_stream(open_model("pixels_labels")), &input, &output, &error));
        CHECK(std::vector<int>(labels, labels + 4) == std::vector<int>{0, 2, 1, 2});
    }

    TEST_CASE("no byte after the last sample is touched, wherever the spare byte of a pixel is")
    {
        // At an address of 3 mod 4, the three samples of "XRGB" begin an aligned word that ends past the buffer. The
        // buffers end with their last sample, so that AddressSanitizer sees any such access.
        const Stream stream = open_stream(open_model("stream_double"));
        for (const size_t offset : {0, 1, 2, 3}) {
            Random random = seeded();
            Picture input = plain_picture(random, 4 * 19 * 5 + int(offset), 1, "Y");
            input.frame = ortpin_frame_of(&input.bytes[offset], 19, 5, 0, "XRGB", ORTPIN_TYPE_UINT8);
            const Picture after = input.copy();
            REQUIRE_OK(ortpin_stream_run_frame(stream, &input.frame, &after.frame, &error));
            CHECK(find_fault(input, after, doubled(model_input(input.frame)), nullptr) == "");
        }
    }
}
