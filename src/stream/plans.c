#include "stream/plans.h"

#include "base/memory.h"
#include "stream/transfer.h"

#include <string.h>

enum { KEPT_PLANS = 4 };

typedef struct opn_cached_plan {
    opn_plan plan;      /* first, so that a job's plan leads to this struct */
    opn_plan_port *key; /* the ports as they were asked for */
    bool was_offered;   /* to the back end's engine */
    size_t slot_capacity;
    uint64_t buffer_size;
    opn_arena arena;

    /* The stream's lock guards these. */
    size_t users;
    long recorded_choice;
    uint64_t preparation; /* the latest that ran it, or zero */
    struct opn_cached_plan *next;
} opn_cached_plan;

static bool ports_equal(const opn_plan_port *a, const opn_plan_port *b)
{
    if (a->carrier != b->carrier || a->layout != b->layout || a->needs_buffer != b->needs_buffer ||
        !opn_form_equal(&a->form, &b->form))
        return false;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a map's unused bytes are zero */
    if (a->layout && (a->margin != b->margin || memcmp(&a->map, &b->map, sizeof a->map) != 0))
        return false;
    return a->carrier != OPN_CARRY_TEXTURE || a->texture_format == b->texture_format;
}

/* Gives the job its plan, if that is in the cache, and moves it to the front. */
static bool find_plan(opn_plan_cache *cache, opn_job *job)
{
    opn_stream_core *stream = job->stream;
    const size_t count = opn_stream_port_count(stream);
    opn_lock(&stream->lock);
    for (opn_cached_plan **link = &cache->latest; *link; link = &(*link)->next) {
        opn_cached_plan *cached = *link;
        size_t port = 0;
        while (port < count && ports_equal(&cached->key[port], &job->ports[port]))
            port++;
        if (port < count || cached->was_offered != job->wants_engine)
            continue;
        *link = cached->next;
        cached->next = cache->latest;
        cache->latest = cached;
        job->plan = &cached->plan;
        cached->users++;
        break;
    }
    opn_unlock(&stream->lock);
    return job->plan != NULL;
}

static void close_plan(opn_cached_plan *cached)
{
    opn_plan *plan = &cached->plan;
    if (plan->engine)
        plan->engine->close_plan(plan);
    for (size_t slot = 0; slot < cached->slot_capacity; slot++)
        for (size_t port = 0; port < plan->input_count + plan->output_count; port++) {
            opn_transfer_release_value(plan, &plan->slots[slot].inputs[port]);
            ortpin_tensor_release(plan->slots[slot].inputs[port].buffer);
            opn_converter_destroy(plan->slots[slot].inputs[port].converter);
        }
    opn_arena_free(&cached->arena);
    opn_free(cached);
}

/* Closes the plans that nobody uses. Unless `kept` is zero, it spares that many of the latest, and the prepared ones.
 */
static void evict(opn_plan_cache *cache, opn_stream_core *stream, size_t kept)
{
    opn_cached_plan *evicted = NULL;
    opn_lock(&stream->lock);
    opn_cached_plan **link = &cache->latest;
    for (size_t position = 0; *link;) {
        opn_cached_plan *cached = *link;
        const bool is_prepared = kept && opn_preparation_is_recent(cached->preparation, cache->preparation_count);
        if (is_prepared || position++ < kept || cached->users) {
            link = &cached->next;
            continue;
        }
        *link = cached->next;
        cached->next = evicted;
        evicted = cached;
    }
    opn_unlock(&stream->lock);
    while (evicted) {
        opn_cached_plan *next = evicted->next;
        close_plan(evicted);
        evicted = next;
    }
}

void opn_plans_close(opn_plan_cache *cache, opn_stream_core *stream) { evict(cache, stream, 0); }

static ortpin_status lay_out(const opn_job *job, opn_cached_plan *cached, ortpin_error *error)
{
    opn_stream_core *stream = job->stream;
    opn_arena *arena = &cached->arena;
    const size_t inputs = stream->ports->input_count, count = opn_stream_port_count(stream);
    const size_t depth = (size_t)stream->options.depth;
    opn_plan_port *ports = opn_arena_copy(arena, job->ports, count, sizeof *ports);
    const opn_form **forms = opn_arena_allocate(arena, inputs, sizeof *forms);
    opn_slot *slots = opn_arena_allocate(arena, depth, sizeof *slots);
    opn_transfer *transfers = opn_arena_allocate(arena, depth * count, sizeof *transfers);
    cached->key = opn_arena_copy(arena, job->ports, count, sizeof *ports);
    OPN_TRY(opn_arena_check(arena, error));
    for (size_t input = 0; input < inputs; input++)
        forms[input] = ports[input].carrier ? &ports[input].form : NULL;
    for (size_t index = 0; index < depth; index++, transfers += count)
        slots[index] = (opn_slot){.index = index, .inputs = transfers, .outputs = transfers + inputs};
    cached->plan = (opn_plan){.context = &stream->context,
                              .inputs = ports,
                              .input_count = inputs,
                              .outputs = ports + inputs,
                              .output_count = count - inputs,
                              .source = job->source,
                              .input_forms = forms,
                              .slots = slots,
                              .is_recurrent = stream->options.feedback_count > 0,
                              .slot_count = stream->options.measure ? 1 : depth,
                              .route = ""};
    cached->slot_capacity = depth;
    cached->was_offered = job->wants_engine;
    return ORTPIN_OK;
}

/* Makes buffers for the ports that the engine has no memory for, and starts threads to convert the large ones. */
static ortpin_status add_buffers(opn_stream_core *stream, opn_cached_plan *cached, ortpin_error *error)
{
    const opn_plan *plan = &cached->plan;
    for (size_t index = 0; index < plan->input_count + plan->output_count; index++) {
        const opn_plan_port *port = &plan->inputs[index];
        const opn_form form = opn_plan_port_form(port);
        if (port->needs_buffer || plan->slots[0].inputs[index].memory)
            OPN_TRY(opn_pool_grow(&stream->pool, (port->map.has_one_plane ? 4 : 1) * form.size, error));
        for (size_t slot = 0; port->needs_buffer && slot < plan->slot_count; slot++) {
            opn_transfer *transfer = &plan->slots[slot].inputs[index];
            OrtValue *value;
            OPN_TRY(opn_transfer_open(&stream->pool, port, transfer, error));
            if (transfer->memory)
                continue;
            OPN_TRY(opn_tensor_create(NULL, &form, false, &transfer->buffer, error));
            OPN_TRY(opn_tensor_get_value(transfer->buffer, stream->context.device->api, &value, error));
            cached->buffer_size += form.size;
        }
    }
    return ORTPIN_OK;
}

static ortpin_status open_plan(opn_plan_cache *cache, opn_job *job, const opn_engine *engine, ortpin_error *error)
{
    opn_stream_core *stream = job->stream;
    opn_cached_plan *cached = OPN_NEW(opn_cached_plan);
    if (!cached)
        return OPN_NO_MEMORY(error);
    ortpin_status status = lay_out(job, cached, error);
    if (!status) {
        cached->plan.engine = engine;
        cached->recorded_choice = engine->choices ? opn_shapes_get_choice(cache->shapes, job) : 0;
        opn_atomic_set(&cached->plan.choice, cached->recorded_choice);
        status = engine->open_plan(&cached->plan, job->cancel, error);
    }
    if (!status)
        status = add_buffers(stream, cached, error);
    if (status) {
        close_plan(cached);
        return status;
    }
    opn_lock(&stream->lock);
    cached->users = 1;
    cache->has_opened_any = true;
    cached->next = cache->latest;
    cache->latest = cached;
    job->plan = &cached->plan;
    opn_unlock(&stream->lock);
    return ORTPIN_OK;
}

static ortpin_status make_plan(opn_plan_cache *cache, opn_job *job, ortpin_error *error)
{
    opn_stream_core *stream = job->stream;
    evict(cache, stream, KEPT_PLANS - 1);
    if (job->wants_engine) {
        const ortpin_status status = open_plan(cache, job, stream->engine, error);
        if (status != ORTPIN_ERROR_UNSUPPORTED || job->has_texture)
            return status;
        opn_log(stream->context.session->runtime, ORTPIN_LOG_INFO, "A stream takes the general route: %s",
                error->message);
    }
    return open_plan(cache, job, &opn_general_engine, error);
}

/* After memory has run out, it closes the unused plans, so that another try has more room. It needs `open_lock`. */
static void make_room(opn_plan_cache *cache, const opn_job *job, ortpin_error *error)
{
    evict(cache, job->stream, 0);
    if (job->source != SIZE_MAX)
        opn_error_append(error, " Smaller tiles, or a lower `depth`, need less memory.");
}

ortpin_status opn_plans_acquire(opn_plan_cache *cache, opn_job *job, ortpin_error *error)
{
    if (find_plan(cache, job))
        return ORTPIN_OK;
    opn_lock(&cache->open_lock);
    const ortpin_status status = find_plan(cache, job) ? ORTPIN_OK : make_plan(cache, job, error);
    if (status == ORTPIN_ERROR_OUT_OF_MEMORY)
        make_room(cache, job, error);
    opn_unlock(&cache->open_lock);
    return status;
}

void opn_plans_release(opn_plan_cache *cache, opn_job *job, ortpin_status status, ortpin_error *error)
{
    opn_cached_plan *cached = (opn_cached_plan *)job->plan;
    const long choice = status ? 0 : opn_atomic_get(&cached->plan.choice);
    opn_lock(&job->stream->lock);
    const bool is_new_choice = choice && choice != cached->recorded_choice;
    if (is_new_choice)
        cached->recorded_choice = choice;
    if (job->preparation && !status) {
        cached->preparation = job->preparation;
        cache->preparation_count = job->preparation;
    }
    cached->users--;
    job->plan = NULL;
    opn_unlock(&job->stream->lock);
    if (is_new_choice)
        opn_shapes_set_choice(cache->shapes, job, choice);
    if (status == ORTPIN_ERROR_OUT_OF_MEMORY) { /* a provider takes most of its memory in the first run */
        opn_lock(&cache->open_lock);
        make_room(cache, job, error);
        opn_unlock(&cache->open_lock);
    }
}

bool opn_plans_is_prepared(const opn_job *job)
{
    opn_lock(&job->stream->lock);
    const bool is_prepared = ((const opn_cached_plan *)job->plan)->preparation != 0;
    opn_unlock(&job->stream->lock);
    return is_prepared;
}

uint64_t opn_plans_get_device_memory(const opn_plan_cache *cache, const opn_stream_core *stream)
{
    uint64_t size = 0;
    for (const opn_cached_plan *cached = cache->latest; cached; cached = cached->next)
        size += opn_device_is_cpu(stream->context.device) ? cached->buffer_size : cached->plan.device_memory;
    return size;
}
