#include "stream/job.h"

#include "base/memory.h"

ortpin_status opn_jobs_open(opn_stream_core *stream, opn_arena *arena, ortpin_error *error)
{
    const opn_ports *ports = stream->ports;
    const size_t count = 2 * (size_t)stream->options.depth;
    stream->jobs = opn_arena_allocate(arena, count, sizeof *stream->jobs);
    if (!stream->jobs)
        return OPN_NO_MEMORY(error);
    while (stream->job_count < count) {
        opn_job *job = &stream->jobs[stream->job_count];
        job->stream = stream;
        job->has_ticket = stream->job_count < count / 2;
        job->inputs = opn_arena_allocate(arena, opn_stream_port_count(stream), sizeof *job->inputs);
        job->ports = opn_arena_allocate(arena, opn_stream_port_count(stream), sizeof *job->ports);
        job->shapes = opn_arena_allocate(arena, ports->output_count, sizeof *job->shapes);
        job->grown_shapes = opn_arena_allocate(arena, ports->output_count, sizeof *job->grown_shapes);
        job->input_forms = opn_arena_allocate(arena, ports->input_count, sizeof *job->input_forms);
        OPN_TRY(opn_arena_check(arena, error));
        job->outputs = job->inputs + ports->input_count;
        stream->job_count++;
        /* Only a batch can need more of these two. */
        job->surfaces = opn_allocate(job->surface_capacity = opn_stream_port_count(stream), sizeof *job->surfaces);
        job->spans = opn_allocate(job->span_capacity = ports->output_count, sizeof *job->spans);
        if (!job->surfaces || !job->spans)
            return OPN_NO_MEMORY(error);
        OPN_TRY(ortpin_cancel_create(&job->cancel, error));
    }
    return ORTPIN_OK;
}

void opn_jobs_close(opn_stream_core *stream)
{
    for (opn_job *job = stream->jobs; job < stream->jobs + stream->job_count; job++) {
        opn_job_clear(job);
        for (size_t port = 0; port < opn_stream_port_count(stream); port++)
            opn_free(job->inputs[port].batch);
        ortpin_cancel_release(job->cancel);
        opn_free(job->surfaces);
        opn_free(job->spans);
        opn_free_aligned(job->input_copies);
    }
}

/* Replaces a block of a job that is free, if it is smaller than `needed` items. The lock is held before and after. */
static bool match_block(opn_job *job, void **block, size_t *capacity, size_t needed, size_t item_size, bool is_aligned)
{
    if (job->stage != OPN_JOB_FREE || *capacity >= needed)
        return true;
    opn_unlock(&job->stream->lock);
    void *spare = is_aligned ? opn_allocate_aligned(needed * item_size) : opn_allocate(needed, item_size);
    const bool has_memory = spare != NULL;
    opn_lock(&job->stream->lock);
    if (spare && job->stage == OPN_JOB_FREE && *capacity < needed) {
        void *old = *block;
        *block = spare;
        *capacity = needed;
        spare = old;
    }
    (is_aligned ? opn_free_aligned : opn_free)(spare);
    return has_memory;
}

ortpin_status opn_jobs_match_memory(const opn_job *model, ortpin_error *error)
{
    opn_stream_core *stream = model->stream;
    bool has_memory = true;
    opn_lock(&stream->lock);
    for (opn_job *job = stream->jobs; job < stream->jobs + stream->job_count; job++) {
        has_memory &= match_block(job, &job->input_copies, &job->input_copies_size, model->input_copies_size, 1, true);
        has_memory &= match_block(job, (void **)&job->spans, &job->span_capacity, model->span_capacity,
                                  sizeof *job->spans, false);
        has_memory &= match_block(job, (void **)&job->surfaces, &job->surface_capacity, model->surface_capacity,
                                  sizeof *job->surfaces, false);
        for (size_t port = 0; port < opn_stream_port_count(stream); port++)
            has_memory &= match_block(job, (void **)&job->inputs[port].batch, &job->inputs[port].batch_capacity,
                                      model->inputs[port].batch_capacity, sizeof(ortpin_frame), false);
    }
    opn_unlock(&stream->lock);
    return has_memory ? ORTPIN_OK : OPN_NO_MEMORY(error);
}

void opn_job_clear(opn_job *job)
{
    for (size_t index = 0; index < opn_stream_port_count(job->stream); index++) {
        opn_argument *argument = &job->inputs[index];
        opn_plan_port *port = &job->ports[index];
        if (argument->tensor)
            ortpin_tensor_release(argument->tensor);
        /* Only a frame sets the port's large pixel map, so a model with thousands of tensors need not clear those. */
        if (argument->frames)
            *port = (opn_plan_port){0};
        port->carrier = OPN_CARRY_NOTHING;
        port->form = (opn_form){0};
        port->needs_buffer = false;
        argument->frames = NULL;
        argument->tensor = argument->initial_state = NULL;
        argument->is_overwritten = argument->is_fed_back = argument->is_read = false;
        argument->is_image = argument->is_asked_for = false;
        argument->values = (opn_kept_values){0};
    }
    job->source = SIZE_MAX;
    job->state = NULL;
    job->preparation = 0;
    job->has_texture = job->is_tiled = job->keeps_input_values = false;
}

void opn_job_cancel(opn_job *job)
{
    if (opn_job_is_committed(job))
        return;
    job->is_cancelled = true;
    ortpin_cancel_request(job->cancel);
    opn_wake_all(&job->stream->changed);
}

void opn_job_set_tensor(opn_job *job, size_t port, ortpin_tensor *tensor)
{
    ortpin_tensor *replaced = job->inputs[port].tensor;
    job->inputs[port].tensor = opn_tensor_retain(tensor);
    job->ports[port].carrier = tensor->device ? OPN_CARRY_TENSOR : OPN_CARRY_VALUES;
    job->ports[port].form = tensor->form;
    if (replaced)
        ortpin_tensor_release(replaced);
}

ortpin_status opn_name_port(ortpin_status status, const char *role, const opn_port *port, ortpin_error *error)
{
    if (status)
        opn_error_prepend(error, "%s \"%s\": ", role, port->info.name);
    return status;
}
