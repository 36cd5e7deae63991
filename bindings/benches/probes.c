/* Times begin, flops and end through libflopsheet.so and through PETSc, turn by turn.
 * With --off, neither logs. */
#include <flopsheet.h>
#include <petscsys.h>
#include <string.h>
#include <time.h>

enum { CALLS = 200000, ROUNDS = 41, MOST_EVENTS = 200 };

static flopsheet_event ours[MOST_EVENTS];
static PetscLogEvent theirs[MOST_EVENTS];

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static PetscErrorCode play_ours(int events) {
  for (int pass = 0; pass < CALLS / events; pass++)
    for (int i = 0; i < events; i++) {
      PetscCall(flopsheet_event_begin(ours[i]));
      PetscCall(flopsheet_log_flops(2.0 * pass));
      PetscCall(flopsheet_event_end(ours[i]));
    }
  return 0;
}

static PetscErrorCode play_theirs(int events) {
  for (int pass = 0; pass < CALLS / events; pass++)
    for (int i = 0; i < events; i++) {
      PetscCall(PetscLogEventBegin(theirs[i], 0, 0, 0, 0));
      PetscCall(PetscLogFlops(2.0 * pass));
      PetscCall(PetscLogEventEnd(theirs[i], 0, 0, 0, 0));
    }
  return 0;
}

static PetscErrorCode compare(int events) {
  PetscErrorCode (*players[2])(int) = {play_ours, play_theirs};
  PetscReal times[2][ROUNDS];

  for (int round = 0; round < ROUNDS; round++)
    for (int side = 0; side < 2; side++) {
      double start = nanoseconds();
      PetscCall(players[side](events));
      times[side][round] = (nanoseconds() - start) / CALLS;
    }
  for (int side = 0; side < 2; side++) PetscCall(PetscSortReal(ROUNDS, times[side]));
  double our = times[0][ROUNDS / 2], their = times[1][ROUNDS / 2];
  printf("C, %3d events: flopsheet %5.1f ns, PETSc %5.1f ns, ratio %.2f\n", events, our, their,
         their / our);
  return 0;
}

int main(int argc, char **argv) {
  const char *const options[] = {"--log-summary=/dev/null", NULL};
  PetscClassId class_id;
  char name[32];

  PetscCall(PetscInitialize(NULL, NULL, NULL, NULL));
  if (argc < 2 || strcmp(argv[1], "--off") != 0) {
    PetscCall(PetscLogDefaultBegin());
    PetscCall(flopsheet_start(options));
  }
  PetscCall(PetscClassIdRegister("Bench", &class_id));
  for (int i = 0; i < MOST_EVENTS; i++) {
    snprintf(name, sizeof name, "Event%d", i);
    PetscCall(flopsheet_event_register(name, FLOPSHEET_NO_CLASS, &ours[i]));
    PetscCall(PetscLogEventRegister(name, class_id, &theirs[i]));
  }
  PetscCall(compare(1));
  PetscCall(compare(MOST_EVENTS));
  return PetscFinalize();
}
