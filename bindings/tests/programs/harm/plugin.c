/* As many libraries do when they are loaded, it takes a signal only if nothing else has. */
#include <signal.h>
#include <stdio.h>

__attribute__((constructor)) static void loaded(void) {
  struct sigaction found;
  sigaction(SIGINT, 0, &found);
  puts(found.sa_handler == SIG_DFL ? "free" : "taken");
}
