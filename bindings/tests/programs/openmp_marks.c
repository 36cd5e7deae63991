/* The ways in which people put events into OpenMP code. The work is sleep. The program prints when
 * each call began and ended, as read just outside and just inside it, so a test knows the truth. */
#include <flopsheet.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { STEPS = 4 };
#define OMP(directive) _Pragma(#directive)
#define EACH_STEP for (int step = 0; step < STEPS; step++)

static void mark(const char *what, const char *name) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  printf("%s %s %ld.%09ld\n", name, what, (long)now.tv_sec, now.tv_nsec);
}

static flopsheet_event event(const char *name) {
  flopsheet_event handle;
  flopsheet_event_register(name, FLOPSHEET_NO_CLASS, &handle);
  return handle;
}

static void begin(const char *name) {
  mark("before", name);
  flopsheet_event_begin(event(name));
  mark("begun", name);
}

static void end(const char *name) {
  mark("ending", name);
  flopsheet_event_end(event(name));
  mark("after", name);
}

static void work(int milliseconds, double flops) {
  mark("begun", "work");
  usleep(1000 * milliseconds);
  flopsheet_log_flops(flops);
  mark("ending", "work");
}

static void call(const char *name, int milliseconds, double flops) {
  begin(name);
  work(milliseconds, flops);
  end(name);
}

/* Two iterations, of which `slow` takes three times as long. */
static void loop_without_wait(int slow, double flops) {
  OMP(omp for nowait schedule(static))
  for (int i = 0; i < 2; i++) work(i == slow ? 9 : 3, flops);
}

static void loop(int slow, double flops) {
  loop_without_wait(slow, flops);
  OMP(omp barrier)
}

static void around_the_region(void) {
  EACH_STEP {
    begin("A");
    OMP(omp parallel) loop(step % 2, 100);
    end("A");
  }
}

static void on_each_thread(void) {
  OMP(omp parallel) EACH_STEP {
    begin("A");
    loop(step % 2, 100);
    end("A");
  }
}

static void in_each_iteration(void) {
  OMP(omp parallel for) for (int i = 0; i < 2 * STEPS; i++) call("A", i < STEPS ? 3 : 5, 100);
}

static void stage_on_each_thread(void) {
  flopsheet_stage solve;
  flopsheet_stage_register("Solve", &solve);
  OMP(omp parallel) {
    flopsheet_stage_push(solve);
    EACH_STEP call("A", 3, 100);
    flopsheet_stage_pop();
  }
}

static void within_single(void) {
  OMP(omp parallel) EACH_STEP {
    usleep(omp_get_thread_num() == step % 2 ? 0 : 2000);
    OMP(omp single) call("A", 3, 200);
  }
}

static void without_waiting(void) {
  OMP(omp parallel) EACH_STEP {
    begin("A");
    loop_without_wait(1, 100);
    end("A");
    begin("B");
    loop(0, 1);
    end("B");
  }
}

static void in_tasks(void) {
  OMP(omp parallel) OMP(omp single) for (int i = 0; i < 4 * STEPS; i++) {
    OMP(omp task) i % 2 ? call("A", 2, 100) : call("B", 3, 1);
  }
}

static void in_untied_tasks(void) {
  OMP(omp parallel) OMP(omp single) for (int i = 0; i < 2 * STEPS; i++) {
    OMP(omp task untied) {
      begin("A");
      work(1, 25);
      OMP(omp task) work(2, 50);
      OMP(omp taskwait)
      OMP(omp taskyield)
      work(1, 25);
      end("A");
    }
  }
}

static void too_small_to_share(void) {
  OMP(omp parallel) work(1, 0); /* So that the rank has two threads. */
  begin("A");
  OMP(omp parallel if(omp_in_parallel())) work(200, 0);
  end("A");
}

static void in_a_chain(void) {
  begin("A");
  OMP(omp parallel for ordered(1) schedule(static, 1)) for (int i = 0; i < 2 * STEPS; i++) {
    OMP(omp ordered depend(sink: i - 1))
    work(10, 100);
    OMP(omp ordered depend(source))
  }
  end("A");
}

static void behind_a_lock(void) {
  omp_lock_t lock;
  omp_nest_lock_t nested;
  omp_init_lock(&lock);
  omp_init_nest_lock(&nested);
  begin("A");
  OMP(omp parallel) {
    omp_set_lock(&lock);
    work(20, 100);
    omp_unset_lock(&lock);
  }
  OMP(omp parallel) {
    for (int depth = 0; depth < 2; depth++) omp_set_nest_lock(&nested);
    work(20, 100);
    for (int depth = 0; depth < 2; depth++) omp_unset_nest_lock(&nested);
  }
  end("A");
}

static void among_quick_turns(void) {
  static volatile long turns;
  begin("A");
  OMP(omp parallel) EACH_STEP {
    for (int i = 0; i < 300; i++) {
      OMP(omp critical) turns++;
    }
    OMP(omp critical) work(20, 100);
  }
  end("A");
}

static void around_tasks(void) {
  OMP(omp parallel) if (omp_get_thread_num() == 1) {
    begin("A");
    for (int i = 0; i < 2 * STEPS; i++) {
      OMP(omp task) work(3, 100);
    }
    OMP(omp taskwait)
    end("A");
  }
}

static void master_communicates(void) {
  EACH_STEP OMP(omp parallel) {
    usleep(1000 * omp_get_thread_num());
    omp_get_thread_num() == 0 ? call("B", 9, 0) : call("A", 3, 200);
  }
}

static void slow_thread_changes(void) {
  EACH_STEP OMP(omp parallel) call("A", omp_get_thread_num() == step % 2 ? 20 : 2, 100);
}

static void one_slow_thread(void) {
  EACH_STEP OMP(omp parallel) call("A", omp_get_thread_num() == 1 ? 100 : 20, 100);
}

static void on_master(void) {
  OMP(omp parallel) EACH_STEP {
    OMP(omp master) begin("A");
    OMP(omp barrier)
    loop_without_wait(1, 100);
    OMP(omp master) end("A");
    OMP(omp barrier)
  }
}

/* The thread that comes late skips the block, so another ends the event than began it. */
static void in_two_singles(void) {
  EACH_STEP OMP(omp parallel) {
    usleep(omp_get_thread_num() == step % 2 ? 0 : 2000);
    OMP(omp single) begin("A");
    loop(0, 100);
    usleep(omp_get_thread_num() == step % 2 ? 2000 : 0);
    OMP(omp single) end("A");
    if (step >= 2) loop(0, 0);
  }
}

static void in_two_regions(void) {
  EACH_STEP {
    OMP(omp parallel) begin("A");
    OMP(omp parallel) loop(0, 100);
    OMP(omp parallel) end("A");
  }
}

static void uneven_then_even(void) {
  OMP(omp parallel) {
    call("A", omp_get_thread_num() ? 150 : 10, 1);
    begin("B");
    work(40, 1);
    OMP(omp barrier)
    end("B");
  }
}

static void teams_of_two_sizes(void) {
  OMP(omp parallel num_threads(4)) work(100, 1);
  OMP(omp parallel num_threads(2)) work(200, 1);
}

static void on_a_worker(void) {
  OMP(omp parallel) call(omp_get_thread_num() ? "A" : "B", omp_get_thread_num() ? 150 : 10, 0);
}

#define CASE(name) if (!strcmp(argv[1], #name)) name();

int main(int argc, char **argv) {
  if (flopsheet_init(&argc, &argv) != FLOPSHEET_OK) return 2;
  begin("Step");
  CASE(around_the_region) CASE(on_each_thread) CASE(in_each_iteration) CASE(stage_on_each_thread)
  CASE(within_single) CASE(without_waiting) CASE(in_tasks) CASE(around_tasks)
  CASE(master_communicates) CASE(slow_thread_changes) CASE(one_slow_thread) CASE(on_master)
  CASE(in_two_singles) CASE(in_two_regions) CASE(in_untied_tasks) CASE(too_small_to_share)
  CASE(in_a_chain) CASE(behind_a_lock) CASE(among_quick_turns) CASE(uneven_then_even)
  CASE(teams_of_two_sizes) CASE(on_a_worker)
  end("Step");
}
