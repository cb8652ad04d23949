/* Two real kernels that report their traffic as a metrics CSV. Usage: kernels chase|stream THREADS */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 1 << 23, STEPS = 1 << 23, ELEMENTS = 1 << 25, PASSES = 40 };

static double chase(double *seconds) {
  long(*lines)[8] = malloc(LINES * sizeof *lines), at = 0;
  for (long i = 0; i < LINES; i++) lines[i][0] = i;
  for (long i = LINES - 1; i > 0; i--) {
    long j = random() % i, next = lines[i][0];
    lines[i][0] = lines[j][0], lines[j][0] = next;
  }
  double start = omp_get_wtime();
  for (long i = 0; i < STEPS; i++) at = lines[at][0];
  *seconds = omp_get_wtime() - start;
  return at < 0 ? 0 : 64.0 * STEPS;
}

static double stream(double *seconds) {
  double *a = malloc(8L * ELEMENTS), *b = malloc(8L * ELEMENTS), *c = malloc(8L * ELEMENTS);
#pragma omp parallel for
  for (long i = 0; i < ELEMENTS; i++) a[i] = b[i] = c[i] = i;
  double start = omp_get_wtime();
  for (int pass = 0; pass < PASSES; pass++) {
#pragma omp parallel for
    for (long i = 0; i < ELEMENTS; i++) a[i] = b[i] + pass * c[i];
  }
  *seconds = omp_get_wtime() - start;
  return a[1] < 0 ? 0 : 24.0 * ELEMENTS * PASSES;
}

int main(int count, char **words) {
  if (count != 3) return 2;
  omp_set_num_threads(atoi(words[2]));
  double seconds, bytes = strcmp(words[1], "chase") ? stream(&seconds) : chase(&seconds);
  printf("entity,metric,value,unit\nrun,memory_bytes,%.0f,B\nrun,duration,%f,s\nrun,busy_cores,%s,\n", bytes, seconds, words[2]);
}
