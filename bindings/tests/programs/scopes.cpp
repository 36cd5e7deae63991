// The scope guards. It needs no MPI.
#include <flopsheet.h>

#include <stdexcept>

static void fail() {
  FLOPSHEET_EVENT("Fail"); FLOPSHEET_EVENT("Same line");
  flopsheet_log_flops(1);
  throw std::runtime_error("no convergence");
}

// Its destructor runs after those of the thread's own variables.
struct Late {
  ~Late() {
    FLOPSHEET_EVENT("Late");
    flopsheet_log_flops(1000);
  }
};

int main(int argc, char **argv) {
  flopsheet_init(&argc, &argv);
  static Late late;
  FLOPSHEET_STAGE("Solve");
  for (int i = 0; i < 3; i++) {
    try {
      fail();
    } catch (const std::exception &) {
      flopsheet_log_flops(10);
    }
  }
  flopsheet::EventScope early(flopsheet::event("Early"));
  flopsheet_log_flops(100);
  early.end();
  flopsheet_log_flops(10);
}
