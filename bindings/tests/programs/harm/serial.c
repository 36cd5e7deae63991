/* Programs that a profiler could change. Each prints what it finds. */
#include "marks.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **arguments;

static void traps_floating_point(void) {
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_ALL_EXCEPT);
  fesetround(FE_UPWARD);
  BEGIN("Long");
  usleep(200000);
  FLOPS(NAN);
  END("Long");
  printf("flags %d, traps %d\n", fetestexcept(FE_ALL_EXCEPT), fegetexcept());
}

static void nothing(int number) { (void)number; }

static void reads_its_signals(void) {
  stack_t stack;
  sigaltstack(0, &stack);
  printf("stack %zu %d\n", stack.ss_size, stack.ss_flags);
  for (int number = 1; number < 32; number++) {
    struct sigaction found, own = {.sa_handler = nothing, .sa_flags = SA_NODEFER};
    sigaction(number, 0, &found);
    printf("%d: %d %x", number, found.sa_handler == SIG_DFL, found.sa_flags);
    if (sigaction(number, &own, 0) == 0 && sigaction(number, 0, &found) == 0)
      printf(" %d %x", found.sa_handler == nothing, found.sa_flags);
    printf(" %d", signal(number, SIG_DFL) == nothing);
    printf(" %d\n", signal(number, SIG_DFL) == SIG_DFL);
  }
}

static void loads_a_library_that_reads_its_signals(void) { dlopen(getenv("PLUGIN"), RTLD_NOW); }

static void (*earlier)(int);

static void chain(int number) {
  if (earlier != SIG_DFL) return earlier(number);
  signal(number, SIG_DFL);
  raise(number);
}

static void chains_its_handler(void) {
  earlier = signal(SIGTERM, chain);
  raise(SIGTERM);
}

static void handles_once(void) {
  struct sigaction once = {.sa_handler = nothing, .sa_flags = SA_RESETHAND};
  sigaction(SIGUSR1, &once, 0);
  raise(SIGUSR1);
  raise(SIGUSR1);
}

static sigjmp_buf place;
static void jump(int number) { siglongjmp(place, number); }

static void jumps_out_of_a_fault(void) {
  signal(SIGSEGV, jump);
  if (!sigsetjmp(place, 1)) *(volatile int *)8 = 1;
  puts("recovered");
}

static void *late_work(void *unused) {
  usleep(100000);
  printf("unflushed until exit");
  return unused;
}

static void leave(int number) { exit(number); }

static void *volatile kept;

static void exits_from_a_handler_inside_malloc(void) {
  pthread_t thread;
  pthread_create(&thread, 0, late_work, 0);
  signal(SIGALRM, leave);
  ualarm(20000, 0);
  for (;;) free(kept = malloc(100000));
}

static void ends_main_with_pthread_exit(void) {
  pthread_t thread;
  pthread_create(&thread, 0, late_work, 0);
  pthread_exit(0);
}

static void gets_sigterm(void) {
  kill(getpid(), SIGTERM);
  puts("still here");
}

static void corrupts_its_heap(void) {
  pthread_t thread;
  pthread_create(&thread, 0, late_work, 0);
  size_t *block = kept = malloc(100000), *volatile next = malloc(100000);
  next[-1] = 3;
  free(block);
}

static void lists_its_descriptors(void) {
  usleep(50000);
  DIR *all = opendir("/proc/self/fd");
  for (struct dirent *entry; (entry = readdir(all));) puts(entry->d_name);
}

static void prints(void) { puts("\u0394t = 0.1"); }

static void reuses_its_descriptors(void) {
  FILE *log = fopen("log", "w");
  for (int descriptor = 4; descriptor < 1024; descriptor++) close(descriptor);
  dup2(fileno(log), 960);
  BEGIN("After");
  END("After");
  dprintf(960, "still its own\n");
  for (time_t start = time(0); time(0) < start + 2;) {
    int ends[2];
    char byte = 0;
    if (pipe(ends) || write(ends[1], "x", 1) != 1 || read(ends[0], &byte, 1) != 1 || ends[0] != 4)
      fprintf(log, "disturbed\n");
    close(ends[0]), close(ends[1]);
  }
  close(1), close(2);
  dprintf(open("first", O_WRONLY | O_CREAT, 0600), "data\n");
  dprintf(open("second", O_WRONLY | O_CREAT, 0600), "data\n");
}

static void *register_names(void *unused) {
  char name[32];
  for (unsigned number = 0;; number++) {
    snprintf(name, sizeof name, "Name %u", number % 5000);
#ifndef BARE
    flopsheet_event_set_active(named(name), 1);
    flopsheet_set_metadata("name", name);
#endif
  }
  return unused;
}

static void forks_beside_a_thread(void) {
  pthread_t thread;
  pthread_create(&thread, 0, register_names, 0);
  int failures = 0, status;
  for (int round = 0; round < 300; round++) {
    if (fork() == 0) {
      alarm(5);
      BEGIN("In a child");
#ifndef BARE
      flopsheet_set_metadata("child", "yes");
      flopsheet_pause();
#endif
      _exit(0);
    }
    wait(&status);
    failures += status != 0;
    if (failures) break;
  }
  printf("%d failures\n", failures);
}

static void reads_a_child(void) {
  char command[4096];
  snprintf(command, sizeof command, "CASE=prints '%s'", arguments[0]);
  int bytes = 0;
  for (FILE *child = popen(command, "r"); fgetc(child) != EOF;) bytes++;
  printf("%d bytes\n", bytes);
}

static void prints_its_arguments(void) {
  for (char **word = arguments + 1; *word; word++) puts(*word);
}

static void changes_its_environment(void) {
  char name[32];
  for (int number = 0; number < 5000; number++) {
    snprintf(name, sizeof name, "V%d", number);
    setenv(name, "1", 1);
  }
}

static void faults(void) { *(volatile int *)8 = 1; }

static int descend(volatile int depth) { return depth < 0 ? 0 : 1 + descend(depth + 1) * depth; }
static void overflows_its_stack(void) { descend(0); }

static void overflows_beneath_a_handler(void) {
  signal(SIGSEGV, leave);
  descend(0);
}

static void *overflow_in_an_event(void *unused) {
  BEGIN("Deep");
  descend(0);
  return unused;
}

static void overflows_on_a_thread(void) {
  pthread_t thread;
  pthread_create(&thread, 0, overflow_in_an_event, 0);
  pthread_join(thread, 0);
}

static void aborts_past_its_handler(void) {
  signal(SIGABRT, nothing);
  abort();
}

static void runs_out_of_memory(void) {
  setrlimit(RLIMIT_AS, &(struct rlimit){400 << 20, 400 << 20});
  for (size_t bytes = 1 << 20; bytes > 0; bytes /= 2)
    while ((kept = malloc(bytes)));
  exit(3);
}

static void exits_at_once(void) { _exit(3); }

static void raises(void) { raise(atoi(getenv("SIGNAL"))); }

static void is_killed_after_15_seconds(void) {
  sleep(15);
  raise(SIGKILL);
}

int main(int count, char **words) {
  START(&count, &words);
  arguments = words;
  steps();
  CASE(traps_floating_point);
  CASE(reads_its_signals);
  CASE(loads_a_library_that_reads_its_signals);
  CASE(chains_its_handler);
  CASE(handles_once);
  CASE(jumps_out_of_a_fault);
  CASE(exits_from_a_handler_inside_malloc);
  CASE(ends_main_with_pthread_exit);
  CASE(gets_sigterm);
  CASE(corrupts_its_heap);
  CASE(lists_its_descriptors);
  CASE(prints);
  CASE(reuses_its_descriptors);
  CASE(forks_beside_a_thread);
  CASE(reads_a_child);
  CASE(prints_its_arguments);
  CASE(changes_its_environment);
  CASE(faults);
  CASE(overflows_its_stack);
  CASE(overflows_beneath_a_handler);
  CASE(overflows_on_a_thread);
  CASE(aborts_past_its_handler);
  CASE(runs_out_of_memory);
  CASE(exits_at_once);
  CASE(raises);
  CASE(is_killed_after_15_seconds);
}
