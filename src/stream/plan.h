/* A plan holds all that is needed to run a model at one set of shapes and pixel maps. Frames of different sizes share a
 * plan if they are cut into tiles of the same size. */
#ifndef ORTPIN_SRC_STREAM_PLAN_H
#define ORTPIN_SRC_STREAM_PLAN_H

#include "frame/map.h"
#include "session/session.h"
#include "stream/pace.h"

#include <ortpin/stream.h>

/* How an input reaches the engine, or an output leaves it. */
typedef enum opn_carrier {
    OPN_CARRY_NOTHING, /* an output that nobody wants, or an optional input that was left out */
    OPN_CARRY_VALUES,  /* the model's own values, in the process's memory */
    OPN_CARRY_TENSOR,  /* a tensor on the device, such as recurrent state. Each run may have a different one. */
    OPN_CARRY_PIXELS,  /* the map's staged copy of a frame, in the process's memory. The engine runs the map. */
    OPN_CARRY_TEXTURE  /* a frame in the caller's GPU memory. The engine runs the map. */
} opn_carrier;

/* An input or an output. A plan has one for each of the model's, in the model's order. */
typedef struct opn_plan_port {
    opn_carrier carrier;
    opn_form form; /* the model's tensor. It is never empty in a plan that a GPU's engine gets. */

    /* For an image, these are the size and layout of its tensor. Otherwise zero. */
    int32_t width;
    int32_t height;
    ortpin_layout layout; /* NCHW or NHWC, of the last three dimensions. A rank of 2 is one NCHW channel. */

    /* For a frame: the images in the tensor, where the frame lies in the first run, and the conversion. The stream sets
     * the first two, and opn_job_describe_frames the map. The staged copy of OPN_CARRY_PIXELS has `image_count` times
     * the map's `staged_size` bytes. */
    int32_t image_count;
    opn_frame_placement placement;
    opn_pixel_map map;
    uint32_t texture_format; /* what the engine's check_surface gave */
    /* The engine may set this in open_plan, for an output with OPN_CARRY_PIXELS. The stream then converts the alpha on
     * the CPU, and the engine may leave any value in that plane of the staged copy. */
    bool cpu_writes_alpha;

    /* Only the stream uses these. */
    int32_t margin; /* see opn_placed_frame */
    bool needs_buffer;
} opn_plan_port;

/* What a stream keeps of a frame in GPU memory, for later runs: the model's values for it, in tensors on the device.
 * The engine copies the port's `form.size` bytes, at `offset` in those tensors. Either may be NULL. */
typedef struct opn_kept_values {
    ortpin_tensor *copy;        /* gets an input's converted values, or an output's results */
    ortpin_tensor *replacement; /* for an input: once that copy is made, the model gets these values instead */
    size_t offset;
} opn_kept_values;

/* One port's part in one run. */
typedef struct opn_transfer {
    /* The engine may set this in open_plan, to memory of opn_plan_port_size() bytes that stays mapped. The stream only
     * writes an input's, so that may be write-combined. */
    void *memory;

    /* The stream sets the rest before each run. */

    /* VALUES and PIXELS: where an input is, or where an output must be once `finish` returns. It is `memory` if there
     * is any, unless a tensor lies in memory from ortpin. Otherwise it is the caller's own memory where that will do,
     * or else a buffer of the stream's. */
    void *data;
    /* TENSOR: the tensor. Otherwise the one in the process's memory that `data` belongs to, or NULL. */
    ortpin_tensor *tensor;
    /* For an image: the port's `image_count` whole frames, as opn_frame_read gives them. */
    const ortpin_frame *frame;
    /* The pixels of an output's frames that this run writes. They lie inside the map's window, and there are none while
     * the stream prepares. An engine needs this only for frames in GPU memory. */
    opn_rectangle kept;
    /* Where each frame lies in the tensor in this run. opn_transfer_inputs derives `geometry` from it, for outputs too.
     */
    opn_frame_placement placement;
    opn_geometry geometry;
    opn_kept_values values; /* for TEXTURE */

    /* Only the stream uses these. */
    struct opn_converter *converter;
    ortpin_tensor *buffer;
    OrtValue *wrapped;
    void *wrapped_data;
} opn_transfer;

/* What one run needs. A slot serves one thread at a time, and a plan's slots run side by side. */
typedef struct opn_slot {
    size_t index;
    opn_transfer *inputs;
    opn_transfer *outputs;
    ortpin_cancel *cancel; /* the run's, for opn_call */
    /* ortpin_stream_prepare is running, and discards the results. In its first such run on a plan, `compute` does all
     * the loading and trials that would otherwise delay a later frame. Each slot gets such a run, one slot at a time.
     */
    bool is_preparing;
    /* `compute` may set it if runs are so short that waking a thread matters. Threads then poll a little before they
     * sleep. */
    bool is_brief;
    void *call;        /* what the engine's begin_item made for the run's call, or NULL */
    void *state;       /* for the engine to use */
    const char *route; /* `compute` may set it, where the route changes from run to run. It replaces the plan's. */
    bool is_taken;     /* only the stream uses it */
} opn_slot;

/* What all the plans of a stream share. */
typedef struct opn_engine_context {
    ortpin_session *session;
    ortpin_device *device;
    struct opn_pool *pool; /* the stream's threads for large copies */
    void *state;           /* for the engine to use. It starts as NULL, and open_plan may fill it. */
} opn_engine_context;

typedef struct opn_plan {
    opn_engine_context *context;
    const struct opn_engine *engine;
    opn_plan_port *inputs;
    size_t input_count;
    opn_plan_port *outputs;
    size_t output_count;
    size_t source;                      /* the first input item that is a frame, or SIZE_MAX */
    const opn_form *const *input_forms; /* for opn_variant */
    opn_slot *slots;
    bool is_recurrent; /* each run takes its state from the one before */
    size_t next_slot;  /* only the stream uses it */
    opn_pace pace;     /* the same */
    /* Which of the engine's `choices` the plan runs with, counted from 1, or 0 until it has chosen. The engine sets
     * it. If it is set before open_plan, it comes from a stored route or an earlier plan of these
     * shapes: the engine then skips its trials and uses that choice from the first frame, unless the model's structure
     * forbids that, in which case it resets it to 0. */
    opn_atomic choice;

    /* The engine sets these in open_plan. */
    size_t slot_count;      /* it starts as the stream's depth, and may be lowered */
    bool borrows_frames;    /* `data` may be a frame's own memory, and then `tensor` is NULL */
    bool rotates_slots;     /* `finish` leaves work running, so runs take the slots in turn */
    bool may_take_turns;    /* its steps may be faster on one thread: see pace.h */
    const char *route;      /* static, for ortpin_stream_info */
    uint64_t device_memory; /* the bytes of the plan's own buffers */
    void *state;
} opn_plan;

/* The tensor that `data` holds: the port's form for VALUES, and a list of uint32 words for PIXELS. */
opn_form opn_plan_port_form(const opn_plan_port *port);
size_t opn_plan_port_size(const opn_plan_port *port);

/* Whether an output's form is known, and is not the one that the model declares. ONNX Runtime makes such a result, but
 * refuses a tensor to put it in. */
bool opn_plan_port_differs_from_declaration(const opn_plan_port *port, const opn_port *model);

/* The transfer's tensor, or else its `data`, as a value that is borrowed until the slot's next run. */
ortpin_status opn_transfer_get_value(const opn_plan *plan, const opn_plan_port *port, opn_transfer *transfer,
                                     OrtValue **value, ortpin_error *error);
void opn_transfer_release_value(const opn_plan *plan, opn_transfer *transfer);

#endif
