/* One pool serves all callers. Each posts a team, which workers join while it has room. */
#include "cpu/pool.h"

#include "base/fpenv.h"
#include "base/integers.h"
#include "cpu/tuning.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum {
    MAX_WORKERS = 1023
};

typedef struct team {
    pvi_task *task;
    void *context;
    int64_t count;
    _Atomic int64_t next_task;
    atomic_int members; /* The workers that have joined it, and not left. */
    int vacancies;
    struct team *next;
} team;

typedef struct worker_pool {
    pthread_mutex_t lock; /* It guards all that is not atomic, here and in the teams. */
    pthread_cond_t posted;
    pthread_cond_t left;
    team *teams;
    int worker_count;
    bool is_closed;
} worker_pool;

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0,    \
            false                                                                                  \
    }

static worker_pool pool = EMPTY_POOL;
static pthread_t workers[MAX_WORKERS];
static _Thread_local bool is_in_task;

bool pvi_is_in_task(void) {
    return is_in_task;
}

static void take_tasks(team *own) {
    const pvi_fpenv saved = pvi_fpenv_enter();
    is_in_task = true;
    for (int64_t number; (number = atomic_fetch_add_explicit(&own->next_task, 1,
                                                             memory_order_relaxed)) < own->count;) {
        own->task(own->context, number);
    }
    is_in_task = false;
    pvi_fpenv_leave(saved);
}

/* ---- Workers ---- */

static void *serve(void *unused) {
    pthread_mutex_lock(&pool.lock);
    while (!pool.is_closed) {
        team *own = pool.teams;
        while (own && own->vacancies == 0) {
            own = own->next;
        }
        if (!own) {
            pthread_cond_wait(&pool.posted, &pool.lock);
            continue;
        }
        own->vacancies--;
        own->members++;
        pthread_mutex_unlock(&pool.lock);
        take_tasks(own);
        pthread_mutex_lock(&pool.lock);
        own->vacancies = 0;
        /* The team's memory may be gone as soon as it has no member. */
        if (--own->members == 0) {
            pthread_cond_broadcast(&pool.left);
        }
    }
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* Workers take none of the program's signals, but for those of their own faults. */
static void add_workers(int wanted) {
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t blocked;
    sigset_t saved;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    while (pool.worker_count < wanted &&
           pthread_create(&workers[pool.worker_count], NULL, serve, NULL) == 0) {
        pool.worker_count++;
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

/* A forked child has none of the workers, and starts its own. */
static void forget_workers(void) {
    pool = (worker_pool)EMPTY_POOL;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pool.is_closed = pthread_atfork(NULL, NULL, forget_workers) != 0;
}

/* The workers must end before their code is unloaded. Later calls run on their callers alone. */
__attribute__((destructor)) static void close_pool(void) {
    pthread_mutex_lock(&pool.lock);
    pool.is_closed = true;
    pthread_cond_broadcast(&pool.posted);
    pthread_mutex_unlock(&pool.lock);
    for (int i = 0; i < pool.worker_count; i++) {
        pthread_join(workers[i], NULL);
    }
}

/* ---- Callers ---- */

static void post(team *own) {
    const int wanted = own->vacancies;
    pthread_mutex_lock(&pool.lock);
    if (pool.worker_count < wanted && !pool.is_closed) {
        add_workers(wanted);
    }
    own->next = pool.teams;
    pool.teams = own;
    const bool wants_all = wanted >= pool.worker_count;
    pthread_mutex_unlock(&pool.lock);
    for (int i = 0; i < (wants_all ? 1 : wanted); i++) {
        (wants_all ? pthread_cond_broadcast : pthread_cond_signal)(&pool.posted);
    }
}

static int64_t now_ns(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The members are on their last tasks, which usually end sooner than a sleeper would wake. */
static void disband(team *own) {
    const int64_t deadline = now_ns() + PVI_TUNE_LAST_TASK_NS;
    while (own->members != 0 && now_ns() < deadline) {
    }
    pthread_mutex_lock(&pool.lock);
    team **link = &pool.teams;
    while (*link != own) {
        link = &(*link)->next;
    }
    *link = own->next;
    while (own->members != 0) {
        pthread_cond_wait(&pool.left, &pool.lock);
    }
    pthread_mutex_unlock(&pool.lock);
}

void pvi_run_tasks(int threads, pvi_task *task, void *context, int64_t count) {
    team own = {.task = task,
                .context = context,
                .count = count,
                .vacancies = (int)pvi_min(pvi_min(threads, count) - 1, MAX_WORKERS)};
    /* Workers use the caller's stack, so it may not be cancelled while it waits for them. */
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    post(&own);
    take_tasks(&own);
    disband(&own);
    pthread_setcancelstate(cancellation, NULL);
}
