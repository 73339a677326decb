#include "worker/staging.h"

#include "base/memory.h"
#include "frame/convert.h"
#include "tensor/tensor.h"

/* A copy keeps its address's offset in a cache line. The bytes of a pixel fit a mask. */
enum { ALIGNMENT = 64, LARGEST_PIXEL = 64 };

void *opn_array_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    void *grown = opn_reallocate(items, 2 * count + 8, size);
    if (grown)
        *capacity = 2 * count + 8;
    return grown;
}

static opn_staging *acquire(opn_proxy *subject, opn_staging **staging)
{
    if (*staging)
        return *staging;
    opn_lock(&subject->lock);
    *staging = subject->idle_stagings;
    if (*staging)
        subject->idle_stagings = (*staging)->next;
    opn_unlock(&subject->lock);
    if (!*staging)
        *staging = OPN_NEW(opn_staging);
    return *staging;
}

ortpin_status opn_staging_add(opn_proxy *subject, opn_staging **staging, const opn_staged_plane *plane,
                              ortpin_error *error)
{
    opn_staging *self = acquire(subject, staging);
    opn_staged_plane *planes =
        self ? opn_array_grow(self->planes, self->plane_count, &self->plane_capacity, sizeof *planes) : NULL;
    if (!planes)
        return OPN_NO_MEMORY(error);
    self->planes = planes;
    planes[self->plane_count++] = *plane;
    return ORTPIN_OK;
}

ortpin_status opn_staging_hold(opn_proxy *subject, opn_staging **staging, ortpin_tensor *tensor, ortpin_error *error)
{
    opn_staging *self = acquire(subject, staging);
    void *tensors =
        self ? opn_array_grow((void *)self->tensors, self->tensor_count, &self->tensor_capacity, sizeof(void *)) : NULL;
    if (!tensors)
        return OPN_NO_MEMORY(error);
    self->tensors = (ortpin_tensor **)tensors;
    self->tensors[self->tensor_count++] = opn_tensor_retain(tensor);
    return ORTPIN_OK;
}

static size_t magnitude(int64_t value) { return (size_t)(value < 0 ? -value : value); }
static size_t round_up(size_t size) { return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

/* The bytes from the lowest sample of a row to its first, and from the lowest row to the first. */
static size_t get_left(const opn_staged_plane *plane)
{
    return plane->x_stride < 0 ? magnitude(plane->x_stride) * (size_t)(plane->width - 1) : 0;
}

static size_t get_rise(int64_t stride, int32_t height)
{
    return stride < 0 ? magnitude(stride) * (size_t)(height - 1) : 0;
}

static size_t get_row_size(const opn_staged_plane *plane)
{
    return magnitude(plane->x_stride) * (size_t)(plane->width - 1) + plane->sample_size;
}

/* Shell sort by the first address. qsort may allocate. */
static void sort_planes(opn_staged_plane *planes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        opn_staged_plane *plane = &planes[i];
        plane->span.first = (uintptr_t)plane->data - get_left(plane) - get_rise(plane->y_stride, plane->height);
        plane->span.end =
            plane->span.first + magnitude(plane->y_stride) * (size_t)(plane->height - 1) + get_row_size(plane);
    }
    for (size_t gap = count / 2; gap; gap /= 2) {
        for (size_t i = gap; i < count; i++) {
            const opn_staged_plane moved = planes[i];
            size_t at = i;
            for (; at >= gap && planes[at - gap].span.first > moved.span.first; at -= gap)
                planes[at] = planes[at - gap];
            planes[at] = moved;
        }
    }
}

/* Sorted planes whose addresses overlap. */
typedef struct region {
    opn_staged_plane *first, *end;
    opn_span span;
    size_t pitch; /* if the rows are packed closer in the copy, the bytes from one to the next; or 0 */
    size_t size;  /* of the copy */
} region;

/* The rows of a narrow crop of a wide image are packed, if all the planes have the same rows. */
static region find_region(opn_staged_plane *first, const opn_staged_plane *end)
{
    region found = {first, first, first->span};
    size_t row = 0;
    bool has_same_rows = true;
    for (; found.end < end && found.end->span.first < found.span.end; found.end++) {
        const opn_staged_plane *plane = found.end;
        const size_t reach = plane->span.first - found.span.first + get_row_size(plane);
        row = reach > row ? reach : row;
        found.span.end = plane->span.end > found.span.end ? plane->span.end : found.span.end;
        has_same_rows &= plane->stride_at && plane->y_stride == first->y_stride && plane->height == first->height;
    }
    if (has_same_rows && first->height > 1 && round_up(row) < magnitude(first->y_stride) / 2)
        found.pitch = round_up(row);
    found.size = found.pitch ? found.pitch * (size_t)first->height : found.span.end - found.span.first;
    found.size = round_up(found.span.first % ALIGNMENT + found.size);
    return found;
}

static uint64_t get_mask(size_t offset, size_t size) { return (UINT64_MAX >> (64 - size)) << offset; }

/* If the plane's samples lie in the pixels of an earlier plane, one pass copies both. */
static bool join(opn_staged_plane *leader, const opn_staged_plane *plane)
{
    const size_t offset = plane->span.first - leader->span.first, pixel = magnitude(leader->x_stride);
    if (!leader->staged || plane->flags != leader->flags || plane->x_stride != leader->x_stride ||
        plane->y_stride != leader->y_stride || plane->width != leader->width || plane->height != leader->height ||
        pixel > LARGEST_PIXEL || leader->sample_size > pixel || offset + plane->sample_size > pixel)
        return false;
    leader->mask |= get_mask(0, leader->sample_size) | get_mask(offset, plane->sample_size);
    return true;
}

/* `copy` is where the region goes, or NULL if it stays. `remote` is the worker's address of that place. */
static void place_region(const region *of, uint8_t *copy, uintptr_t remote, uint8_t *request)
{
    for (opn_staged_plane *plane = of->first; plane < of->end; plane++) {
        size_t offset = (uintptr_t)plane->data - of->span.first;
        plane->staged_stride = plane->y_stride;
        if (copy && of->pitch) {
            plane->staged_stride = plane->y_stride < 0 ? -(int64_t)of->pitch : (int64_t)of->pitch;
            offset += get_rise(plane->staged_stride, plane->height) - get_rise(plane->y_stride, plane->height);
            memcpy(request + plane->stride_at, &plane->staged_stride, sizeof plane->staged_stride);
        }
        const uintptr_t address = remote + offset;
        memcpy(request + plane->data_at, &address, sizeof address);
        bool is_joined = false;
        for (opn_staged_plane *leader = plane;
             copy && !is_joined && leader > of->first && plane - leader < LARGEST_PIXEL;)
            is_joined = join(--leader, plane);
        plane->staged = copy && !is_joined ? copy + offset : NULL;
    }
}

typedef struct row_copy {
    uint8_t *target;
    const uint8_t *source;
    int64_t target_stride, source_stride;
    size_t size, step, count; /* each row has `count` pieces of `size` bytes, `step` apart */
} row_copy;

static inline void copy_pieces(uint8_t *target, const uint8_t *source, const row_copy *copy, size_t size)
{
    for (size_t at = 0, end = copy->count * copy->step, step = copy->step; at < end; at += step)
        memcpy(target + at, source + at, size);
}

static void copy_rows(const void *user, size_t first, size_t end)
{
    const row_copy *copy = user;
    for (size_t y = first; y < end; y++) {
        uint8_t *target = copy->target + (int64_t)y * copy->target_stride;
        const uint8_t *source = copy->source + (int64_t)y * copy->source_stride;
        switch (copy->size) { /* a constant size becomes a plain move */
        case 1: copy_pieces(target, source, copy, 1); break;
        case 2: copy_pieces(target, source, copy, 2); break;
        case 3: copy_pieces(target, source, copy, 3); break;
        case 4: copy_pieces(target, source, copy, 4); break;
        default: copy_pieces(target, source, copy, copy->size);
        }
    }
}

/* Copies `size` bytes at `offset` in each of the plane's pixels. An input's rows are copied with their small gaps. */
static void copy_part(opn_pool *pool, const opn_staged_plane *plane, size_t offset, size_t size)
{
    const bool is_input = plane->flags & OPN_READS;
    uint8_t *own = plane->data - get_left(plane) + offset, *staged = plane->staged - get_left(plane) + offset;
    const size_t step = magnitude(plane->x_stride), rows = plane->y_stride ? (size_t)plane->height : 1;
    row_copy copy = {staged, own, plane->staged_stride, plane->y_stride, size, step, (size_t)plane->width};
    if (!is_input)
        copy = (row_copy){own, staged, plane->y_stride, plane->staged_stride, size, step, (size_t)plane->width};
    if (copy.count == 1 || step <= size || (is_input && step <= LARGEST_PIXEL)) {
        copy.size = copy.step = step * (copy.count - 1) + size;
        copy.count = 1;
    }
    if (copy.count == 1 &&
        (rows == 1 || (plane->y_stride == (int64_t)copy.size && plane->staged_stride == plane->y_stride)))
        opn_copy(pool, copy.target, copy.source, copy.size * rows, false);
    else
        opn_pool_run(pool, copy_rows, &copy, rows, copy.size * copy.count);
}

static void copy_planes(opn_pool *pool, const opn_staging *staging, unsigned flag)
{
    for (size_t i = 0; i < staging->plane_count; i++) {
        const opn_staged_plane *plane = &staging->planes[i];
        if (!plane->staged || !(plane->flags & flag))
            continue;
        if (!plane->mask)
            copy_part(pool, plane, 0, plane->sample_size);
        for (size_t first = 0, end; first < LARGEST_PIXEL && plane->mask >> first; first = end + 1) {
            for (end = first; end < LARGEST_PIXEL && (flag == OPN_READS ? plane->mask >> end : plane->mask >> end & 1);)
                end++;
            if (end > first)
                copy_part(pool, plane, first, end - first);
        }
    }
}

static ortpin_status make_room(opn_proxy *subject, opn_staging *staging, size_t size, ortpin_error *error)
{
    const size_t old_size = staging->segment ? staging->segment->size : 0;
    if (size <= old_size)
        return ORTPIN_OK;
    OPN_TRY(opn_pool_grow(&subject->pool, size, error));
    opn_segment_destroy(staging->segment);
    staging->segment = NULL;
    /* A size that creeps up, as a growing state's does, should not cost a new segment for each call. */
    return opn_segment_create(subject->worker->runtime->isolation, size + old_size / 4, false, &staging->segment,
                              error);
}

ortpin_status opn_staging_place(opn_proxy *subject, opn_staging *staging, uint8_t *request, ortpin_cancel *cancel,
                                ortpin_error *error)
{
    opn_isolation *isolation = subject->worker->runtime->isolation;
    if (!staging->plane_count)
        return ORTPIN_OK;
    const opn_staged_plane *end = staging->planes + staging->plane_count;
    size_t size = 0;
    sort_planes(staging->planes, staging->plane_count);
    for (region each = {.end = staging->planes}; each.end < end;) {
        each = find_region(each.end, end);
        size += opn_segment_find(isolation, each.span.first, each.span.end) ? 0 : each.size;
    }
    OPN_TRY(make_room(subject, staging, size, error));
    staging->used = size;
    size = 0;
    for (region each = {.end = staging->planes}; each.end < end;) {
        each = find_region(each.end, end);
        opn_segment *shared = opn_segment_find(isolation, each.span.first, each.span.end);
        const size_t offset = shared ? each.span.first - (uintptr_t)shared->data : size + each.span.first % ALIGNMENT;
        uintptr_t remote = 0;
        OPN_TRY(opn_segment_map(shared ? shared : staging->segment, subject, cancel, &remote, error));
        place_region(&each, shared ? NULL : staging->segment->data + offset, remote + offset, request);
        size += shared ? 0 : each.size;
    }
    copy_planes(&subject->pool, staging, OPN_READS);
    return ORTPIN_OK;
}

void opn_staging_finish(opn_proxy *subject, opn_staging *staging, bool has_succeeded)
{
    if (!staging)
        return;
    if (has_succeeded)
        copy_planes(&subject->pool, staging, OPN_WRITES);
    staging->plane_count = 0;
    while (staging->tensor_count)
        ortpin_tensor_release(staging->tensors[--staging->tensor_count]);
    opn_lock(&subject->lock);
    staging->next = subject->idle_stagings;
    subject->idle_stagings = staging;
    opn_unlock(&subject->lock);
}

static ortpin_status enlarge(opn_proxy *subject, opn_staging *staging, size_t size, size_t plane_count,
                             ortpin_cancel *cancel, ortpin_error *error)
{
    uintptr_t address = 0;
    if (staging->plane_capacity < plane_count || staging->tensor_capacity < plane_count) {
        void *planes = opn_reallocate(staging->planes, plane_count, sizeof *staging->planes);
        staging->planes = planes ? planes : staging->planes;
        void *tensors = planes ? opn_reallocate((void *)staging->tensors, plane_count, sizeof(void *)) : NULL;
        if (!tensors)
            return OPN_NO_MEMORY(error);
        staging->tensors = (ortpin_tensor **)tensors;
        staging->plane_capacity = staging->tensor_capacity = plane_count;
    }
    OPN_TRY(make_room(subject, staging, size, error));
    if (!staging->segment)
        return ORTPIN_OK;
    memset(staging->segment->data, 0, size); /* so that no frame waits for the system to supply the pages */
    return opn_segment_map(staging->segment, subject, cancel, &address, error);
}

ortpin_status opn_staging_reserve(opn_proxy *subject, size_t count, ortpin_cancel *cancel, ortpin_error *error)
{
    opn_staging *taken = NULL;
    ortpin_status status = ORTPIN_OK;
    size_t size = 0, plane_count = 0;
    for (opn_staging *each = NULL; count; count--, each = NULL) {
        if (!acquire(subject, &each)) {
            status = OPN_NO_MEMORY(error);
            break;
        }
        size = each->used > size ? each->used : size;
        plane_count = each->plane_capacity > plane_count ? each->plane_capacity : plane_count;
        each->next = taken;
        taken = each;
    }
    while (taken) {
        opn_staging *each = taken;
        taken = each->next;
        if (!status)
            status = enlarge(subject, each, size, plane_count, cancel, error);
        opn_staging_finish(subject, each, false);
    }
    return status;
}

void opn_staging_destroy(opn_staging *staging)
{
    opn_segment_destroy(staging->segment);
    opn_free(staging->planes);
    opn_free((void *)staging->tensors);
    opn_free(staging);
}
