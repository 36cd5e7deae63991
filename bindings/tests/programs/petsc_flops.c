/* For a Rust program, which can't call PETSc's inline functions. */
#include <petscsys.h>

void start(double unused) { PetscInitializeNoArguments(); }
void work(double flops) { PetscLogFlops(flops); }
void stop(double unused) { PetscFinalize(); }
