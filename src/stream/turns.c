#include "stream/turns.h"

/* It lives on the stack of the thread that asked. */
typedef struct opn_turn {
    void (*work)(void *);
    void *argument;
    bool is_done;
    opn_condition has_finished;
    struct opn_turn *next;
} opn_turn;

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
        opn_unlock(&turns->lock);
        turn->work(turn->argument);
        opn_lock(&turns->lock);
        turn->is_done = true;
        opn_wake_one(&turn->has_finished);
    }
    opn_unlock(&turns->lock);
}

void opn_turns_run(opn_turns *turns, void (*work)(void *), void *argument)
{
    opn_turn turn = {work, argument};
    opn_lock(&turns->lock);
    if (!turns->thread && opn_thread_start("ortpin-turns", OPN_PRIORITY_NORMAL, serve, turns, &turns->thread, NULL)) {
        opn_unlock(&turns->lock);
        work(argument);
        return;
    }
    opn_turn **last = &turns->waiting;
    while (*last)
        last = &(*last)->next;
    *last = &turn;
    opn_wake_one(&turns->has_work);
    while (!turn.is_done)
        opn_wait(&turn.has_finished, &turns->lock);
    opn_unlock(&turns->lock); // NOLINT(clang-analyzer-core.StackAddressEscape): `serve` has unlisted the turn
}

void opn_turns_stop(opn_turns *turns)
{
    opn_lock(&turns->lock);
    turns->is_stopping = true;
    opn_wake_one(&turns->has_work);
    opn_unlock(&turns->lock);
    opn_thread_join(turns->thread);
}
