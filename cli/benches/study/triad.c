/* A plain triad, as the yardstick of `flopsheet machine`. It prints its best bytes a second.
   Usage: triad ARRAY_BYTES THREADS SECONDS */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    size_t n = strtoull(argv[1], NULL, 10) / sizeof(double);
    omp_set_num_threads(atoi(argv[2]));
    double *w = malloc(n * sizeof *w), *y = malloc(n * sizeof *y), *x = malloc(n * sizeof *x);
    if (!w || !y || !x) return 2;
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) w[i] = 1, y[i] = 2, x[i] = 0.5;

    double best = 1e30, end = omp_get_wtime() + atof(argv[3]);
    for (int pass = 0; pass < 5 || omp_get_wtime() < end; pass++) {
        double start = omp_get_wtime();
#pragma omp parallel for
        for (size_t i = 0; i < n; i++) w[i] = y[i] + 3.0 * x[i];
        double seconds = omp_get_wtime() - start;
        if (seconds < best) best = seconds;
    }
    printf("%.0f\n", 24.0 * n / best);
    return w[n / 2] != 3.5;
}
