/* Calls a kernel straight from a run folder. `make demo` builds and runs it. */
#include <stdio.h>

#include "kernel.h"

static void show(const char *label, const int32_t *a) {
  printf("%s %d %d %d %d %d\n", label, a[0], a[1], a[2], a[3], a[4]);
}

int main(void) {
  int32_t a[5] = {42, -7, 19, 0, -7};
  show("before:", a);
  sort5_i32(a);
  show("after: ", a);
  for (int i = 1; i < 5; i++)
    if (a[i - 1] > a[i]) return 1;
  return 0;
}
