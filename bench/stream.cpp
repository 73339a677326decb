// What a stream achieves on one model, in milliseconds per frame, with default options.
//   bench_stream RUNTIME SELECTOR MODEL HEIGHT WIDTH WHITE FRAMES
// The model has one NCHW float input, in which level 255 becomes WHITE; only its first output is read.
// MODES="frames tensors" in the environment picks some of the modes, which main lists. The word "isolated" among them
// isolates the runtime.
#include "baseline/modes.h"
#include "common.hpp"

#include <ortpin/cuda.h>

#include <cmath>
#include <cstring>
#include <deque>
#include <string>

namespace
{

constexpr int depth = 3, input_count = 2, warm_up = 6, rounds = 5;
constexpr float luma_weights[] = {0.299F, 0.587F, 0.114F};

using Pixels = std::vector<uint8_t>;
using Values = std::vector<float>;

// An input, and what the CPU makes of it.
struct Example {
    Pixels pixels, expected_pixels;
    Pixels video, expected_mask;
    Values values, expected_values;
};

std::vector<int64_t> input_shape, output_shape;
Example examples[input_count];
float white;

bool gives_image() { return output_shape.size() == 4 && output_shape[1] <= 3; }

// RGBA. A model with one channel gets the luma, and one with two the red and the green.
ortpin_frame describe(void *pixels, const std::vector<int64_t> &shape)
{
    ortpin_frame frame = ortpin_frame_of(pixels, int32_t(shape[3]), int32_t(shape[2]), 0, "RGBA", ORTPIN_TYPE_UINT8);
    if (shape[1] == 1)
        frame.color = ORTPIN_COLOR_LUMA;
    else
        frame.channel_count = int32_t(shape[1]);
    return frame;
}

void make_input(Example &example, int number)
{
    const size_t area = size_t(input_shape[2] * input_shape[3]), channels = size_t(input_shape[1]);
    example.pixels.resize(4 * area);
    example.values.resize(channels * area);
    for (size_t pixel = 0; pixel < area; pixel++)
        for (size_t byte = 0; byte < 4; byte++) {
            const auto level = uint8_t(128 + 127 * std::sin(double(pixel) * 0.013 * (number + 1) + double(byte)));
            example.pixels[4 * pixel + byte] = level;
            if (channels == 1 && byte < 3)
                example.values[pixel] += luma_weights[byte] * float(level) * (white / 255);
            else if (byte < channels)
                example.values[byte * area + pixel] = float(level) * (white / 255);
        }
}

// The rivals write a constant alpha. The nearest filter is the closest to that, but CUDA's targets are for the default.
bool repeats_alpha;

// The input's alpha, enlarged by repeating it, or bilinearly.
uint8_t enlarge_alpha(const Example &example, size_t x, size_t y)
{
    const int64_t width = input_shape[3], height = input_shape[2];
    const double factor = double(output_shape[3]) / double(width);
    if (repeats_alpha)
        return example.pixels[4 * (size_t(double(y) / factor) * size_t(width) + size_t(double(x) / factor)) + 3];
    const double u = std::clamp((double(x) + 0.5) / factor - 0.5, 0.0, double(width - 1));
    const double v = std::clamp((double(y) + 0.5) / factor - 0.5, 0.0, double(height - 1));
    double sum = 0;
    for (auto row = int64_t(v); row <= int64_t(v) + 1 && row < height; row++)
        for (auto column = int64_t(u); column <= int64_t(u) + 1 && column < width; column++)
            sum += (1 - std::abs(u - double(column))) * (1 - std::abs(v - double(row))) *
                   example.pixels[size_t(4 * (row * width + column) + 3)];
    return uint8_t(std::lround(sum));
}

void make_expected_pixels(Example &example)
{
    const size_t height = size_t(output_shape[2]), width = size_t(output_shape[3]), channels = size_t(output_shape[1]);
    example.expected_pixels.resize(4 * width * height);
    for (size_t pixel = 0; pixel < width * height; pixel++) {
        for (size_t byte = 0; byte < (channels == 1 ? 3 : channels); byte++) {
            const float value = example.expected_values[byte % channels * width * height + pixel];
            example.expected_pixels[4 * pixel + byte] = uint8_t(std::lround(std::clamp(value, 0.0F, 1.0F) * 255));
        }
        example.expected_pixels[4 * pixel + 3] = enlarge_alpha(example, pixel % width, pixel / width);
    }
}

void make_examples(ortpin_session *cpu, int height, int width)
{
    auto port = ORTPIN_INIT(ortpin_port_info);
    check(ortpin_session_get_input(cpu, 0, &port, &error));
    input_shape = {1, port.shape[1], height, width};
    for (Example &example : examples) {
        make_input(example, int(&example - examples));
        ortpin_tensor *input = wrap(example.values, input_shape), *output = nullptr;
        auto info = ORTPIN_INIT(ortpin_tensor_info);
        check(ortpin_session_run(cpu, &input, 1, nullptr, &output, 1, &error));
        check(ortpin_tensor_get_info(output, &info, &error));
        output_shape.assign(info.shape, info.shape + info.rank);
        const auto *values = static_cast<const float *>(info.data);
        example.expected_values.assign(values, values + info.element_count);
        if (gives_image())
            make_expected_pixels(example);
        ortpin_tensor_release(output);
    }
}

// Video frames have this size, and are stretched to the model's. The result is a mask of the model's last channel.
constexpr int32_t video_width = 1920, video_height = 1080;
constexpr size_t video_area = size_t(video_width) * video_height;

ortpin_frame describe_video(void *pixels, bool is_output)
{
    ortpin_frame frame = is_output ? ortpin_frame_of(pixels, video_width, video_height, 0, "Y", ORTPIN_TYPE_UINT8)
                                   : ortpin_frame_of_yuv(pixels, nullptr, nullptr, video_width, video_height, 0, 0,
                                                         "nv12", ORTPIN_MATRIX_BT709, ORTPIN_RANGE_LIMITED);
    if (is_output)
        check(ortpin_frame_select_matte(&frame, int32_t(output_shape[1]) - 1, int32_t(output_shape[1]), &error));
    return frame;
}

ortpin_stream *open_stream(ortpin_session *session, bool is_video)
{
    ortpin_stream *stream = nullptr;
    auto options = ORTPIN_INIT(ortpin_stream_options);
    options.fit = is_video ? ORTPIN_FIT_STRETCH : ORTPIN_FIT_TILE;
    if (repeats_alpha && !is_video)
        options.filter = ORTPIN_FILTER_NEAREST;
    check(ortpin_stream_open(session, &options, &stream, &error));
    return stream;
}

void make_video_examples(ortpin_session *cpu)
{
    ortpin_stream *stream = open_stream(cpu, true);
    for (Example &example : examples) {
        example.video.resize(video_area * 3 / 2);
        example.expected_mask.resize(video_area);
        for (size_t at = 0; at < example.video.size(); at++) {
            const double phase = double(at % video_width) * 0.011 * double(&example - examples + 1);
            const size_t row = at / video_width;
            example.video[at] = uint8_t(126 + (at < video_area ? 100 : 30) * std::sin(phase + double(row) * 0.02));
        }
        ortpin_frame input = describe_video(example.video.data(), false);
        const ortpin_frame output = describe_video(example.expected_mask.data(), true);
        check(ortpin_frame_normalize(&input, white, nullptr, nullptr, &error));
        check(ortpin_stream_run_frame(stream, &input, &output, &error));
    }
    ortpin_stream_release(stream);
}

enum class Kind : uint8_t { tensors, frames, video };
enum class Memory : uint8_t { ordinary, from_ortpin, device };

struct Mode {
    const char *name;
    Kind kind;
    Memory memory = Memory::ordinary;
    bool is_blocking = false;
};

// An input or an output, in the mode's kind of memory. All CUDA memory is ordered on the device's one stream.
class Buffer
{
  public:
    Buffer(ortpin_device *device, const Mode &mode, size_t bytes, bool is_output) : size(bytes)
    {
        const std::vector<int64_t> &shape = is_output ? output_shape : input_shape;
        const auto length = int64_t(size);
        struct CUstream_st *queue = nullptr;
        if (mode.memory == Memory::device) {
            check(ortpin_tensor_create(device, ORTPIN_TYPE_UINT8, &length, 1, &whole, &error));
            check(ortpin_tensor_get_cuda(whole, &data, &error));
            check(ortpin_device_get_cuda(device, nullptr, nullptr, &queue, &error));
        } else {
            check(ortpin_memory_allocate(mode.memory == Memory::ordinary ? nullptr : device, size, &owned, &error));
            check(ortpin_tensor_wrap(data = owned, size, ORTPIN_TYPE_UINT8, &length, 1, &whole, &error));
        }
        if (mode.kind == Kind::tensors || (is_output && !gives_image())) {
            check(queue ? ortpin_tensor_wrap_cuda(device, data, queue, ORTPIN_TYPE_FLOAT32, shape.data(), shape.size(),
                                                  &item.tensor, &error)
                        : ortpin_tensor_wrap(data, size, ORTPIN_TYPE_FLOAT32, shape.data(), shape.size(), &item.tensor,
                                             &error));
            return;
        }
        frame = mode.kind == Kind::video ? describe_video(data, is_output) : describe(data, shape);
        frame = queue ? ortpin_frame_on_cuda(frame, queue) : frame;
        item.frame = &frame;
        if (!is_output)
            check(ortpin_frame_normalize(&frame, white, nullptr, nullptr, &error));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer()
    {
        ortpin_tensor_release(item.tensor);
        ortpin_tensor_release(whole);
        ortpin_memory_free(owned);
    }

    void write(const void *source) { check(ortpin_tensor_write(whole, source, size, &error)); }

    // Clears the contents too, so that a result which is not written again shows.
    template <typename T> bool take_and_compare(const std::vector<T> &expected, float tolerance, T cleared)
    {
        std::vector<T> actual(expected.size());
        check(ortpin_tensor_read(whole, actual.data(), size, &error));
        const bool agrees = std::equal(actual.begin(), actual.end(), expected.begin(),
                                       [&](T x, T y) { return std::abs(float(x) - float(y)) <= tolerance; });
        std::fill(actual.begin(), actual.end(), cleared);
        write(actual.data());
        return agrees;
    }

    ortpin_item item{};
    ortpin_ticket ticket = 0;
    const Example *example = nullptr; // whose result it is

  private:
    size_t size;
    void *data = nullptr, *owned = nullptr;
    ortpin_tensor *whole = nullptr;
    ortpin_frame frame{};
};

double get_megabytes(ortpin_device *device)
{
    auto memory = ORTPIN_INIT(ortpin_memory_info);
    return ortpin_device_get_memory(device, &memory, nullptr) ? 0 : double(memory.usage) / 1e6;
}

class Runner
{
  public:
    Runner(ortpin_session *session, const Mode &chosen) : mode(chosen)
    {
        check(ortpin_session_get_info(session, &info, &error));
        const bool is_video = mode.kind == Kind::video;
        for (const Example &example : examples) {
            const Pixels &pixels = is_video ? example.video : example.pixels;
            const bool takes_values = mode.kind == Kind::tensors;
            inputs.emplace_back(info.device, mode, takes_values ? 4 * example.values.size() : pixels.size(), false)
                .write(takes_values ? static_cast<const void *>(example.values.data()) : pixels.data());
        }
        for (int i = 0; i < depth; i++)
            results.emplace_back(
                info.device, mode,
                fills_frames() ? expected_pixels(examples[0]).size() : 4 * examples[0].expected_values.size(), true);
        const int64_t one = 1;
        if (mode.memory == Memory::device)
            check(ortpin_tensor_create(info.device, ORTPIN_TYPE_UINT8, &one, 1, &marker, &error));
        stream = open_stream(session, is_video);
    }
    Runner(const Runner &) = delete;
    ~Runner()
    {
        ortpin_stream_release(stream);
        ortpin_tensor_release(marker);
    }

    // Gives the route.
    std::string prepare(const std::string &stored_route = "")
    {
        const char *route = nullptr;
        if (!stored_route.empty())
            check(ortpin_stream_set_route(stream, stored_route.c_str(), &error));
        check(ortpin_stream_prepare(stream, &inputs[0].item, 1, &results[0].item, 1, nullptr, &error));
        check(ortpin_stream_get_route(stream, &route, &error));
        return route;
    }

    void measure(int frames)
    {
        std::vector<double> times;
        prepare();
        run(std::max(frames, warm_up), true);
        run(2 * frames, false); // a stream finds its fastest way only at full speed
        for (int round = 0; round < rounds; round++) {
            run(depth, false); // the GPU slows down while it waits for the checks
            times.push_back(milliseconds([&] { run(frames, false); }) / frames);
            for (Buffer &result : results)
                verify(result);
        }
        auto done = ORTPIN_INIT(ortpin_stream_info);
        check(ortpin_stream_get_info(stream, &done, &error));
        std::fprintf(stderr, "%s: %s\n", mode.name, done.route);
        report(mode.name, median(times), is_right);
    }

  private:
    bool fills_frames() const { return mode.kind != Kind::tensors && gives_image(); }

    const Pixels &expected_pixels(const Example &example) const
    {
        return mode.kind == Kind::video ? example.expected_mask : example.expected_pixels;
    }

    // Returns with all the frames finished, also those in the GPU's memory.
    void run(int frames, bool checks_each)
    {
        uint8_t byte;
        for (int frame = 0; frame < frames + depth; frame++) {
            Buffer &result = results[size_t(frame % depth)];
            if (frame >= depth && !mode.is_blocking)
                check(ortpin_stream_wait(stream, result.ticket, ORTPIN_FOREVER, nullptr, &error));
            if (frame >= depth && checks_each)
                verify(result);
            if (frame >= frames)
                continue;
            const ortpin_item *input = &inputs[size_t(frame % input_count)].item;
            result.example = &examples[frame % input_count];
            check(mode.is_blocking
                      ? ortpin_stream_run(stream, input, 1, &result.item, 1, nullptr, &error)
                      : ortpin_stream_submit(stream, input, 1, &result.item, 1, 0, &result.ticket, &error));
        }
        if (marker)
            check(ortpin_tensor_read(marker, &byte, 1, &error));
    }

    // With TF32 it allows three levels, as the CUDA baseline does.
    void verify(Buffer &result)
    {
        if (!result.example)
            return;
        is_right &=
            fills_frames()
                ? result.take_and_compare(expected_pixels(*result.example), info.uses_tf32 ? 3 : 1, uint8_t(0))
                : result.take_and_compare(result.example->expected_values, info.uses_tf32 ? 3.0F / 255 : 1e-3F, NAN);
        result.example = nullptr;
    }

    Mode mode;
    ortpin_session_info info = ORTPIN_INIT(ortpin_session_info);
    std::deque<Buffer> inputs, results;
    ortpin_tensor *marker = nullptr; // reading it waits for the device's stream
    ortpin_stream *stream = nullptr;
    bool is_right = true;
};

// The time from the model's file to a prepared stream, without and with a stored route, and the device memory taken.
void measure_preparing(ortpin_device *device, const char *model)
{
    std::string route;
    for (const char *name : {"prepare", "stored"}) {
        ortpin_session *session = nullptr;
        const double before = get_megabytes(device);
        double time = milliseconds([&] { check(ortpin_session_open(device, model, nullptr, &session, &error)); });
        {
            Runner runner(session, {name, Kind::frames});
            time += milliseconds([&] { route = runner.prepare(route); });
            report(name, time, true);
            report((std::string(name) + "-memory").c_str(), get_megabytes(device) - before, true);
        }
        ortpin_session_release(session);
    }
}

} // namespace

int main(int count, char **arguments) // NOLINT(bugprone-exception-escape)
{
    if (count != 8)
        fail("usage: bench_stream RUNTIME SELECTOR MODEL HEIGHT WIDTH WHITE FRAMES");
    ortpin_runtime *runtime = nullptr;
    auto options = ORTPIN_INIT(ortpin_runtime_options);
    options.isolated = is_wanted("isolated") && std::getenv("MODES");
    check(ortpin_runtime_open(arguments[1], &options, &runtime, &error));
    white = std::stof(arguments[6]);
    repeats_alpha = std::strncmp(arguments[2], "cuda", 4) != 0;
    const bool has_modes = std::getenv("MODES") != nullptr;
    ortpin_session *cpu = open_session(runtime, "cpu", arguments[3]);
    make_examples(cpu, std::stoi(arguments[4]), std::stoi(arguments[5]));
    if (has_modes && (is_wanted("video") || is_wanted("video-blocking")))
        make_video_examples(cpu);
    ortpin_session_release(cpu);

    ortpin_session *session = open_session(runtime, arguments[2], arguments[3]);
    const Mode modes[] = {{"frames", Kind::frames},
                          {"tensors", Kind::tensors},
                          {"frames-blocking", Kind::frames, Memory::ordinary, true},
                          {"tensors-blocking", Kind::tensors, Memory::ordinary, true},
                          {"frames-pinned", Kind::frames, Memory::from_ortpin},
                          {"frames-device", Kind::frames, Memory::device}, // only for cuda
                          {"video", Kind::video},                          // only for a model that gives a mask
                          {"video-blocking", Kind::video, Memory::ordinary, true}};
    for (const Mode &mode : modes)
        if (has_modes ? is_wanted(mode.name) : mode.memory != Memory::device && mode.kind != Kind::video)
            Runner(session, mode).measure(std::stoi(arguments[7]));
    auto info = ORTPIN_INIT(ortpin_session_info);
    check(ortpin_session_get_info(session, &info, &error));
    if (is_wanted("prepare"))
        measure_preparing(info.device, arguments[3]);
    std::puts("");
    std::fflush(nullptr);
    std::_Exit(0);
}
