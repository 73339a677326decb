/* A job is one call to a stream, from the moment its items are read until the caller has its result. */
#ifndef ORTPIN_SRC_STREAM_JOB_H
#define ORTPIN_SRC_STREAM_JOB_H

#include "frame/pool.h"
#include "stream/engine.h"
#include "stream/tiling.h"
#include "stream/turns.h"

enum { OPN_MAX_DEPTH = 64, OPN_MAX_BATCH = 4096 };

typedef struct opn_job opn_job;

/* What all parts of a stream share. */
typedef struct opn_stream_core {
    /* These never change once the stream is open. */
    opn_engine_context context;
    const opn_ports *ports;
    bool has_free_input;           /* the model declares an input with a free dimension or rank */
    const opn_engine *engine;      /* the back end's own, or NULL */
    ortpin_stream_options options; /* with its defaults filled in, and without its arrays */
    /* The model's input or output that each item of a call is for. The outputs that are fed back follow the others, and
     * `output_item_count` leaves them out. */
    size_t *input_items, *output_items;
    size_t input_item_count, output_item_count;
    size_t *previous_inputs, *previous_sources; /* the model's inputs, for each ortpin_previous */
    opn_job *jobs; /* `depth` for tickets, and as many for blocking calls, so that neither starves the other */
    size_t job_count;

    opn_pool pool;
    opn_turns turns;
    opn_mutex measure_lock;                             /* held during each tile of a stream that measures */
    opn_atomic seam_warnings, ambiguous_scale_warnings; /* each warning is logged only once */

    opn_mutex lock;        /* guards the jobs' progress, and `route`. It is taken after any other lock. */
    opn_condition changed; /* signals every change to what `lock` guards */
    const char *route;
    bool runs_are_brief;
    opn_atomic queued_count, done_count; /* of jobs, for threads that poll without the lock */
} opn_stream_core;

/* What a job has for one of the model's inputs or outputs: frames, a tensor, or neither. */
typedef struct opn_argument {
    ortpin_frame *frames;  /* NULL, or the port's `image_count` frames */
    ortpin_tensor *tensor; /* retained */
    bool is_overwritten;   /* an input that shares memory with an output */

    /* For recurrent state. */
    ortpin_tensor *initial_state; /* an input's, borrowed */
    bool is_fed_back;             /* an output that becomes the next state, */
    bool is_read;                 /* and for which the caller also gave a frame or a tensor */
    ortpin_tensor *next_state;    /* borrowed */

    /* For an input that gets a previous frame: the copy that it gets now, and the one that it gets in the next call. */
    struct opn_kept_input *kept_now, *kept_next;

    /* For a frame in GPU memory that is fed back or becomes a previous frame. The tensors are borrowed. */
    opn_kept_values values;

    /* For an output. */
    bool is_image;              /* it has frames, or the caller wants to know the frames that it needs */
    bool is_asked_for;          /* the caller wants to know its shape */
    opn_ratio scales[OPN_AXES]; /* of an image */

    /* The memory behind `frames`. */
    ortpin_frame single, *batch;
    size_t batch_capacity;
} opn_argument;

static inline bool opn_argument_has_gpu_frames(const opn_argument *argument)
{
    return argument->frames && opn_frame_is_on_device(argument->frames);
}

/* An output's form. Its type is ORTPIN_TYPE_UNDEFINED while it is not known. */
typedef struct opn_shape {
    opn_form form;
    bool is_proven; /* it follows from the inputs' forms, whatever their data */
} opn_shape;

/* The addresses of one output frame or tensor. A job sorts them, so that a search among thousands is quick. */
typedef struct opn_output_span {
    opn_span span;
    uintptr_t furthest_end; /* of this span and all before it */
    uint32_t output, image;
} opn_output_span;

typedef enum opn_job_kind {
    OPN_JOB_RUN,
    OPN_JOB_PREPARE, /* it takes inputs and outputs like a run, but writes nothing */
    OPN_JOB_QUERY,   /* it takes only inputs */
    OPN_JOB_STATE    /* it takes no items, but has a place in the order of the runs */
} opn_job_kind;

typedef enum opn_job_stage {
    OPN_JOB_FREE,
    OPN_JOB_RESERVED,
    OPN_JOB_QUEUED,
    OPN_JOB_RUNNING,
    OPN_JOB_DONE
} opn_job_stage;

/* A job's work. It is called from inside the device, without the stream's lock. */
typedef ortpin_status (*opn_task)(opn_job *job, void *user, ortpin_error *error);

enum { OPN_UPLOAD, OPN_COMPUTE, OPN_DOWNLOAD, OPN_PHASE_COUNT };

struct opn_job {
    opn_stream_core *stream;
    bool has_ticket;

    /* The thread that reserved the job, and then the one that runs it, sets these. They do not change while other
     * threads help with its tiles. */
    opn_job_kind kind;
    opn_task task;
    void *user;
    opn_argument *inputs, *outputs; /* one array, with an entry for each of the model's */
    opn_plan_port *ports;           /* likewise */
    opn_shape *shapes;              /* for each output */
    size_t source;                  /* the first input item that is a frame, or SIZE_MAX */
    bool has_texture;
    bool is_tiled;
    bool keeps_input_values;  /* its run makes the next call's previous frames, from frames in GPU memory */
    bool wants_engine;        /* its plan is offered to the back end's engine */
    bool shapes_are_doubtful; /* some were seen with other data, or only follow from the stated scale */
    opn_cut cuts[OPN_AXES];
    opn_plan *plan;
    struct opn_state *state; /* what the job's run advances, or NULL */
    uint64_t preparation;    /* the number of an OPN_JOB_PREPARE, and otherwise zero */
    ortpin_cancel *cancel;
    void *call; /* the engine's: see its begin_item */

    /* Working memory, which is kept so that a warm frame allocates nothing. */
    opn_form *input_forms;
    opn_shape *grown_shapes;
    opn_output_span *spans;
    size_t span_capacity;
    void *input_copies; /* for inputs that the outputs would overwrite too early */
    size_t input_copies_size;

    /* The stream's lock guards these, once the job is queued. */
    opn_job_stage stage;
    ortpin_ticket ticket;  /* every job has one, which gives their order */
    uint64_t reset_count;  /* the stream's, when the job was queued */
    opn_surface *surfaces; /* those of its frames in GPU memory, to which it holds references */
    size_t surface_count, surface_capacity;
    bool is_for_workers;
    bool has_waiter;
    bool is_cancelled;
    bool has_advanced_state;
    size_t tile_count, tiles_begun, tiles_ended;
    double progress;
    double seconds[OPN_PHASE_COUNT];
    ortpin_error error; /* the first failure */
};

#define OPN_CANCELLED(error) OPN_FAIL(error, ORTPIN_ERROR_CANCELLED, "The frame was cancelled.")

static inline size_t opn_stream_port_count(const opn_stream_core *stream)
{
    return stream->ports->input_count + stream->ports->output_count;
}

static inline opn_plan_port *opn_job_output_port(const opn_job *job, size_t output)
{
    return &job->ports[job->stream->ports->input_count + output];
}

/* Whether the other job uses the state or signals fences, was queued before that ticket, and has yet to end. */
static inline bool opn_job_precedes(const opn_job *other, ortpin_ticket ticket)
{
    return (other->stage == OPN_JOB_QUEUED || other->stage == OPN_JOB_RUNNING) &&
           (other->kind == OPN_JOB_RUN || other->kind == OPN_JOB_STATE) && other->ticket < ticket;
}

/* Whether the next frame needs something that this job's run makes. */
static inline bool opn_job_makes_state(const opn_job *job)
{
    return job->stream->options.feedback_count || job->keeps_input_values;
}

/* Whether the next frame already builds on this job's state, so that the job can be neither cancelled nor repeated. */
static inline bool opn_job_is_committed(const opn_job *job)
{
    return job->has_advanced_state && opn_job_makes_state(job);
}

ortpin_status opn_jobs_open(opn_stream_core *stream, opn_arena *arena, ortpin_error *error);
void opn_jobs_close(opn_stream_core *stream);

/* Gives each free job as much working memory as this one has needed, so that none allocates for such items. */
ortpin_status opn_jobs_match_memory(const opn_job *model, ortpin_error *error);

/* Releases the job's tensors, and forgets its items. */
void opn_job_clear(opn_job *job);

/* Call with the stream's lock held. */
void opn_job_cancel(opn_job *job);

/* Makes `tensor`, which it retains, the argument of a port. `port` counts the inputs, and then the outputs. */
void opn_job_set_tensor(opn_job *job, size_t port, ortpin_tensor *tensor);

/* Puts the name of the model's input or output in front of a failure's message. Returns `status`. */
ortpin_status opn_name_port(ortpin_status status, const char *role, const opn_port *port, ortpin_error *error);

#endif
