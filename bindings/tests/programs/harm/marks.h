/* What the programs here mark. With -DBARE they know nothing of flopsheet. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef BARE
#define START(count, words) (void)0
#define BEGIN(name) (void)(name)
#define END(name) (void)(name)
#define FLOPS(amount) (void)(amount)
#define COLLECTIVE(name, comm) (void)0
#else
#include <flopsheet.h>
static inline flopsheet_event named(const char *name) {
  flopsheet_event event = 0;
  flopsheet_event_register(name, FLOPSHEET_NO_CLASS, &event);
  return event;
}
#define START(count, words) flopsheet_init(count, words)
#define BEGIN(name) flopsheet_event_begin(named(name))
#define END(name) flopsheet_event_end(named(name))
#define FLOPS(amount) flopsheet_log_flops(amount)
#define COLLECTIVE(name, comm) flopsheet_event_set_collective(named(name), MPI_Comm_c2f(comm))
#endif

/* Three calls of Step, with 30 flops. */
static inline void steps(void) {
  for (int step = 0; step < 3; step++) {
    BEGIN("Step");
    FLOPS(10);
    END("Step");
  }
}

/* Runs the function that $CASE names. */
#define CASE(function) if (!strcmp(getenv("CASE"), #function)) function()
