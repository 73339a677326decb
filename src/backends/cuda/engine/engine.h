/* The inside of the `cuda` engine.
 *
 * A *slot* has a CUDA stream, pinned staging and device buffers. It carries one tile up, through a lane, and down.
 * A *lane* is a session of the plan's shapes, with its own input and output tensors and the graph that replays it.
 * Lanes compute side by side. There may be fewer lanes than slots, and the slots then take turns on them. */
#ifndef ORTPIN_SRC_BACKENDS_CUDA_ENGINE_ENGINE_H
#define ORTPIN_SRC_BACKENDS_CUDA_ENGINE_ENGINE_H

#include "backends/cuda/cuda.h"
#include "backends/cuda/engine/convert.h"
#include "session/bindings.h"
#include "stream/engine.h"

enum { OPN_CUDA_MOST_LANES = 4, OPN_CUDA_MOST_SLOTS = 64 };

/* How the provider runs convolutions. */
typedef enum opn_cuda_layout { OPN_CUDA_NCHW, OPN_CUDA_NHWC, OPN_CUDA_NHWC_FUSED, OPN_CUDA_LAYOUTS } opn_cuda_layout;

typedef struct opn_cuda_lane {
    opn_plan *plan;
    opn_cuda_layout layout;
    opn_bindings bindings;  /* a tensor for each port that is in use, in the ports' order */
    opn_instance *instance; /* NULL if the lane runs the caller's session itself */
    opn_cuda_queue queue;   /* the instance's */
    cu_executable graph;    /* NULL unless the lane replays */
    cu_host_call cleanup;   /* frees what the provider staged for the recorded run */
    opn_mutex lock;         /* held while a slot queues its work */
    cu_event is_free;       /* follows the latest slot's work */
} opn_cuda_lane;

/* Rows of a frame's memory that one copy moves to or from the device. Interleaved planes share one. */
typedef struct opn_cuda_span {
    cu_address start, on_device;
    size_t width, rows, pitch, device_pitch;
    uint8_t *staging; /* pinned memory that is laid out as on the device, or NULL if the copy needs none */
} opn_cuda_span;

/* One frame of a batch, as the kernel sees it in this run. */
typedef struct opn_cuda_image {
    opn_cuda_plane planes[OPN_MAX_PLANES];
    opn_cuda_span spans[OPN_MAX_PLANES]; /* if the kernel works on a copy */
    size_t span_count;
} opn_cuda_image;

/* What a slot has for one port. */
typedef struct opn_cuda_port {
    cu_address buffer;
    size_t buffer_size;
    /* Where this run's copy over the bus begins or ends: `buffer`, or the lane's own tensor. With the staging memory
     * itself, there is no copy. */
    cu_address landing;
    opn_cuda_image *images;
    /* The map's tap tables, and the geometry that they are for. */
    cu_address tables;
    uint8_t *host_tables;
    size_t tables_size;
    opn_geometry geometry;
    bool has_tables;
} opn_cuda_port;

typedef struct opn_cuda_slot {
    opn_cuda_queue queue;
    cu_event finished;
    opn_cuda_port *ports;
    bool is_queued; /* all three steps have succeeded */
} opn_cuda_slot;

typedef struct opn_cuda_plan {
    ortpin_device *device;
    opn_cuda *cuda;
    const char **names; /* of the ports that are in use, for runs of the caller's session */
    opn_mutex lock;     /* held while the lanes are made, which the first run does */
    opn_atomic lane_count;
    opn_cuda_lane *lanes[OPN_CUDA_MOST_LANES];
    opn_atomic turn;
    double run_seconds; /* of one lane alone, or 0 if that is unknown */
    bool may_reload, may_replay;
    bool has_idle_cores; /* so that threads may spin */
    bool waits;          /* a port is in the process's memory */
    int carries; /* for the route's text: 0 for tensors only, 1 for frames that the CPU converts, 2 for the GPU */
    opn_arena arena;
} opn_cuda_plan;

/* A call's place on the caller's streams. */
typedef struct opn_cuda_call opn_cuda_call;

/* What the plans of a stream share. */
typedef struct opn_cuda_shared {
    opn_mutex lock;
    opn_cuda_call *calls; /* in use or not */
    opn_atomic latest_choice;
} opn_cuda_shared;

static inline size_t opn_cuda_count_ports(const opn_plan *plan) { return plan->input_count + plan->output_count; }

static inline bool opn_cuda_converts(const opn_plan_port *port)
{
    return port->carrier == OPN_CARRY_PIXELS || port->carrier == OPN_CARRY_TEXTURE;
}

/* calls.c. The first two are the functions of opn_engine with these names. */

ortpin_status opn_cuda_begin_item(opn_engine_context *context, const ortpin_frame *frames, int32_t frame_count,
                                  const ortpin_tensor *tensor, void **call, ortpin_error *error);
void opn_cuda_end_call(opn_engine_context *context, void *call);
void opn_cuda_free_calls(opn_engine_context *context);

/* These put a slot's work after the caller's, and note where it ends. `call` may be NULL. */
ortpin_status opn_cuda_call_await(const opn_cuda *cuda, opn_cuda_call *call, const opn_slot *slot, ortpin_error *error);
ortpin_status opn_cuda_call_mark(const opn_cuda *cuda, opn_cuda_call *call, const opn_slot *slot, ortpin_error *error);

/* frames.c. `index` counts the plan's inputs, and then its outputs. */

/* Checks a frame in the caller's CUDA memory, and describes the allocation of its first plane. It is only reachable if
 * all of its planes are. */
ortpin_status opn_cuda_check_frame(const ortpin_device *device, const ortpin_frame *frame,
                                   opn_cuda_allocation *allocation, ortpin_error *error);

/* The function of opn_engine: true for frames whose rows can be copied as they are. */
bool opn_cuda_takes_frames(opn_plan *plan, opn_slot *slot, size_t index);

/* The most bytes by which a copy of the port's frames, as they are, exceeds their staged copy. */
size_t opn_cuda_get_padding(const opn_plan_port *port);

/* Sets the port's `images` for this run. It may enlarge the port's buffer. */
ortpin_status opn_cuda_place_frames(opn_plan *plan, opn_slot *slot, size_t index, ortpin_error *error);

/* Copies rows of frames in ordinary memory to the port's pinned staging, or for an output from there. */
void opn_cuda_stage_frames(opn_plan *plan, opn_slot *slot, size_t index);

/* Queues the copies between the frames and the port's buffer, if there are any. */
ortpin_status opn_cuda_copy_frames(opn_plan *plan, opn_slot *slot, size_t index, ortpin_error *error);

/* The kernel's name for a type. */
int32_t opn_cuda_get_sample_type(ortpin_type type);

/* pixels.c */

ortpin_status opn_cuda_load_kernel(opn_cuda *cuda, ortpin_error *error);
size_t opn_cuda_get_tables_size(const opn_pixel_map *map);

/* Queues an upload of the port's tap tables, unless they are there. */
ortpin_status opn_cuda_update_tables(opn_plan *plan, opn_slot *slot, size_t index, ortpin_error *error);

/* Queues the conversion between the port's images and the model's tensor at that address. */
ortpin_status opn_cuda_convert(opn_plan *plan, opn_slot *slot, size_t index, cu_address tensor, ortpin_error *error);

/* lane.c */

/* Whether the driver can capture a graph without making the host's calls fail. */
bool opn_cuda_may_capture(const opn_plan *plan);

/* Makes a lane with its tensors, which runs the caller's session. `*lane` may be set even after a failure. */
ortpin_status opn_cuda_lane_create(opn_plan *plan, opn_cuda_layout layout, opn_cuda_lane **lane, ortpin_error *error);

/* Gives the lane a session of its own, runs it once on the inputs that it has, and records its graph if it can. */
ortpin_status opn_cuda_lane_load(opn_cuda_lane *lane, ortpin_cancel *cancel, ortpin_error *error);

/* Takes NULL. The lane's work must have finished. */
void opn_cuda_lane_destroy(opn_cuda_lane *lane);

/* These queue their work in the order of the slot's stream, or of `queue`. */
ortpin_status opn_cuda_lane_fill(opn_cuda_lane *lane, opn_slot *slot, ortpin_error *error);
ortpin_status opn_cuda_lane_run(opn_cuda_lane *lane, opn_cuda_queue queue, bool is_profiled, ortpin_cancel *cancel,
                                ortpin_error *error);
ortpin_status opn_cuda_lane_drain(opn_cuda_lane *lane, opn_slot *slot, ortpin_error *error);

/* layouts.c */

/* Gives the number of layouts that the model and the session's options allow. The others must agree with the first. */
size_t opn_cuda_list_layouts(const opn_plan *plan, opn_cuda_layout layouts[OPN_CUDA_LAYOUTS]);

/* For lanes that have run on the slot's inputs: ORTPIN_ERROR_MISMATCH if their outputs differ by more than rounding
 * explains. It may leave other inputs in both. */
ortpin_status opn_cuda_compare_lanes(opn_cuda_lane *reference, opn_cuda_lane *candidate, const opn_slot *slot,
                                     ortpin_error *error);

/* trial.c */

/* opn_engine's `choices`: each layout with two lanes, and then each with one for every slot, up to the most. */
extern const char *const opn_cuda_choices[2 * OPN_CUDA_LAYOUTS + 1];

/* Makes the plan's lanes. Unless the plan has a choice that works, it first measures the layouts on the slot's inputs.
 */
ortpin_status opn_cuda_open_lanes(opn_plan *plan, opn_slot *slot, ortpin_error *error);

#endif
