/* Sorts the readings of each sensor, from an export:
 *
 *   whittle optimize sort5 --out run
 *   whittle export run --format gas --out kernels
 *   cc -O2 -I kernels main.c kernels/whittle_kernels.c kernels/whittle_kernels_amd64.s && ./a.out */
#include <stdio.h>

#include "whittle_kernels.h"

int main(void) {
  int32_t readings[] = {21, 19, 90, 20, 22, /**/ -3, -40, -2, -4, -3};
  if (sort5_i32_each(readings, 10) != 0) return 1;
  printf("medians: %d %d\n", readings[2], readings[7]);
  return 0;
}
