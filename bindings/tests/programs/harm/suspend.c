/* As in a suspend, the monotonic clocks stand still for a second while the counter runs on. */
#include "marks.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile long asleep;

int clock_gettime(clockid_t clock, struct timespec *time) {
  int code = syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW) time->tv_sec -= asleep;
  return code;
}

int main(void) {
  START(0, 0);
  BEGIN("Half a second");
  usleep(500000);
  END("Half a second");
  sleep(1);
  asleep = 1;
}
