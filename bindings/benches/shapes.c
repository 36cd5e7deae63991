/* One run from C for shapes.py: `shapes SHAPE SIZE` prints its milliseconds, the report included. */
#include <flopsheet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static flopsheet_event   events[10000];
static pthread_barrier_t all_alive;

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

static void call_all(int count, int stages) {
  for (int number = 0; number < stages; number++) {
    char name[32];
    flopsheet_stage stage;
    snprintf(name, sizeof name, "Stage%d", number);
    flopsheet_stage_register(name, &stage);
    flopsheet_stage_push(stage);
    for (int event = 0; event < count; event++) {
      flopsheet_event_begin(events[event]);
      flopsheet_log_flops(8);
      flopsheet_event_end(events[event]);
    }
    flopsheet_stage_pop();
  }
}

static void *work(void *nothing) {
  call_all(200, 1);
  pthread_barrier_wait(&all_alive);
  return nothing;
}

int main(int argc, char **argv) {
  if (flopsheet_init(&argc, &argv) != FLOPSHEET_OK || argc != 3) return 2;
  int size = atoi(argv[2]);
  double start = milliseconds();
  for (int event = 0; event < (size > 200 ? size : 200); event++) {
    char name[32];
    snprintf(name, sizeof name, "Event%d", event);
    flopsheet_event_register(name, FLOPSHEET_NO_CLASS, &events[event]);
  }
  if (!strcmp(argv[1], "events")) call_all(size, 4);
  if (!strcmp(argv[1], "stages")) call_all(20, size);
  if (!strcmp(argv[1], "depth")) {
    for (int event = 0; event < size; event++) flopsheet_event_begin(events[event]);
    for (int event = size; event-- > 0;) flopsheet_event_end(events[event]);
  }
  if (!strcmp(argv[1], "threads")) {
    pthread_t threads[size];
    pthread_barrier_init(&all_alive, NULL, size);
    for (int thread = 0; thread < size; thread++) pthread_create(&threads[thread], NULL, work, NULL);
    for (int thread = 0; thread < size; thread++) pthread_join(threads[thread], NULL);
  }
  flopsheet_finalize();
  printf("%f\n", milliseconds() - start);
}
