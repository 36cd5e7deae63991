/* The header's inline probes, before logging starts, while it is on, and after it. Needs -O2. */
#include <flopsheet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
  if (!(condition)) fprintf(stderr, "line %d: not " #condition "\n", __LINE__), exit(1)
#define OK(call) CHECK((call) == FLOPSHEET_OK)

/* More than a row has marks, and more than there are rows. */
enum { EVENTS = 5000, THREADS = 300 };
static flopsheet_event events[EVENTS];
static pthread_barrier_t all_alive;

/* Begins and ends at random, also through the functions' addresses, and predicts each code. */
static void *wander(void *seed) {
  int (*volatile begin)(flopsheet_event) = flopsheet_event_begin;
  int (*volatile end)(flopsheet_event) = flopsheet_event_end;
  const flopsheet_event some[] = {events[0], events[1], events[4087], events[4088]};
  int open[4] = {0};

  pthread_barrier_wait(&all_alive);
  for (int step = 0; step < 400; step++) {
    int dice = rand_r(seed) >> 8, at = dice % 4, is_direct = dice / 4 % 4;
    if (dice / 16 % 5 < 2) {
      OK(is_direct ? flopsheet_event_begin(some[at]) : begin(some[at]));
      open[at]++;
    } else {
      int code = is_direct ? flopsheet_event_end(some[at]) : end(some[at]);
      CHECK(code == (open[at] ? FLOPSHEET_OK : FLOPSHEET_ERROR_NOT_OPEN));
      open[at] -= open[at] > 0;
    }
  }
  for (int at = 0; at < 4; at++)
    while (open[at]--) OK(flopsheet_event_end(some[at]));
  return NULL;
}

static void wander_on_all_threads(void) {
  pthread_t threads[THREADS];
  unsigned seeds[THREADS];

  pthread_barrier_init(&all_alive, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) {
    seeds[i] = i;
    CHECK(pthread_create(&threads[i], NULL, wander, &seeds[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static int begun_inline(void) {
  int count = 0;
  for (int row = 0; row < 256; row++)
    for (int at = 0; at < 4088; at++) count += flopsheet_inline_v1.rows[row].marks[at] == 2;
  return count;
}

static void call(flopsheet_event event, double amount) {
  OK(flopsheet_event_begin(event));
  OK(flopsheet_log_flops(amount));
  OK(flopsheet_log_bytes(8 * amount));
  OK(flopsheet_event_end(event));
}

static void across_the_start(flopsheet_event outer, flopsheet_event inner) {
  for (int i = 0; i < 3; i++) call(outer, 1000), call(inner, 1000);
  OK(flopsheet_event_begin(outer));
  OK(flopsheet_event_begin(inner));
  CHECK(begun_inline() == 2);
  OK(flopsheet_start((const char *const[]){"--log-summary=run.json", NULL}));
  call(inner, 1);
  OK(flopsheet_log_flops(10));
  OK(flopsheet_event_end(inner));
  OK(flopsheet_event_end(outer));
  CHECK(flopsheet_event_end(outer) == FLOPSHEET_ERROR_NOT_OPEN);

  OK(flopsheet_event_begin(outer));
  OK(flopsheet_log_flops(100));
  OK(flopsheet_finalize());
  call(outer, 1000);
  OK(flopsheet_event_end(outer));
  CHECK(flopsheet_event_end(outer) == FLOPSHEET_ERROR_NOT_OPEN);
}

int main(void) {
  for (int i = 0; i < EVENTS; i++) {
    char name[16];
    snprintf(name, sizeof name, "E%d", i);
    OK(flopsheet_event_register(name, FLOPSHEET_NO_CLASS, &events[i]));
  }
  across_the_start(events[2], events[3]);
  wander_on_all_threads();
  CHECK(begun_inline() == 0);
  return 0;
}
