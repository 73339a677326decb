#include "stream/turns.h"

#include "os/cancel.h"

/* It lives on the stack of the thread that asked, and is listed until its work begins. */
typedef struct opn_turn {
    opn_watcher watcher; /* first, so that it leads to this struct */
    opn_turns *turns;
    void (*work)(void *);
    void *argument;
    bool has_begun, is_done;
    opn_condition changed;
    struct opn_turn *next;
} opn_turn;

static opn_turn **find_link(opn_turns *turns, const opn_turn *turn)
{
    opn_turn **link = &turns->waiting;
    while (*link != turn)
        link = &(*link)->next;
    return link;
}

static void serve(void *argument)
{
    opn_turns *turns = argument;
    opn_lock(&turns->lock);
    while (!turns->is_stopping) {
        opn_turn *turn = turns->waiting;
        if (!turn) {
            opn_wait(&turns->has_work, &turns->lock);
            continue;
        }
        turns->waiting = turn->next;
        turn->has_begun = true;
        opn_unlock(&turns->lock);
        turn->work(turn->argument);
        opn_lock(&turns->lock);
        turn->is_done = true;
        opn_wake_one(&turn->changed);
    }
    opn_unlock(&turns->lock);
}

ortpin_status opn_turns_start(opn_turns *turns, ortpin_error *error)
{
    opn_lock(&turns->lock);
    const ortpin_status status =
        turns->thread ? ORTPIN_OK
                      : opn_thread_start("ortpin-turns", OPN_PRIORITY_NORMAL, serve, turns, &turns->thread, error);
    opn_unlock(&turns->lock);
    return status;
}

static void on_cancel_request(opn_watcher *watcher)
{
    opn_turn *turn = (opn_turn *)watcher;
    opn_lock(&turn->turns->lock);
    opn_wake_one(&turn->changed);
    opn_unlock(&turn->turns->lock);
}

ortpin_status opn_turns_run(opn_turns *turns, void (*work)(void *), void *argument, ortpin_cancel *cancel,
                            ortpin_error *error)
{
    opn_turn turn = {{on_cancel_request}, turns, work, argument};
    if (opn_turns_start(turns, NULL)) {
        work(argument);
        return ORTPIN_OK;
    }
    opn_cancel_watch(cancel, &turn.watcher);
    opn_lock(&turns->lock);
    *find_link(turns, NULL) = &turn;
    opn_wake_one(&turns->has_work);
    while (turn.has_begun ? !turn.is_done : !opn_cancel_is_requested(cancel))
        opn_wait(&turn.changed, &turns->lock);
    if (!turn.has_begun)
        *find_link(turns, &turn) = turn.next;
    opn_unlock(&turns->lock);
    opn_cancel_unwatch(cancel, &turn.watcher);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the turn is no longer listed */
    return turn.has_begun ? ORTPIN_OK : opn_cancel_check(cancel, error);
}

void opn_turns_stop(opn_turns *turns)
{
    opn_lock(&turns->lock);
    turns->is_stopping = true;
    opn_wake_one(&turns->has_work);
    opn_unlock(&turns->lock);
    opn_thread_join(turns->thread);
}
