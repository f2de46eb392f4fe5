/* Uses every kind of function in an export, as C or as C++, on arrays that touch a guard page. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include HEADER

enum { ROOM = 1 << 16 };
static char *room;
static int failures;

static uint64_t draw(int ties) {
  static const uint64_t few[] = {0, 1, 0x7fffffff, 0x80000000, 0x7fffffffffffffff, 0x8000000000000000, 0xffffffffffffffff};
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return ties ? few[(state >> 40) % 7] : state ^ state >> 32;
}

#define ORDER(T) static int order_##T(const void *x, const void *y) { return (*(const T *)x > *(const T *)y) - (*(const T *)x < *(const T *)y); }
ORDER(int32_t)
ORDER(uint64_t)

/* CALL must sort each of the groups of n values at a. Shapes 1 and 2 are sorted and reversed, and 3 rises and falls. */
#define CHECK(T, n, groups, CALL) \
  for (int turn = 0; turn < 64; turn++) { \
    size_t len = (n) * (groups); \
    int shape = turn / 4 % 8; \
    static T want[ROOM / sizeof(T)]; \
    T *a = turn % 2 ? (T *)room : (T *)(room + ROOM) - len; \
    for (size_t i = 0; i < len; i++) want[i] = a[i] = (T)draw(turn / 2 % 2); \
    for (size_t g = 0; g < (groups); g++) qsort(want + g * (n), n, sizeof(T), order_##T); \
    for (size_t i = 0; shape > 0 && shape < 4 && (groups) == 1 && i < len; i++) \
      a[i] = want[shape == 1 ? i : shape == 2 ? len - 1 - i : 2 * i < len ? 2 * i : 2 * (len - i) - 1]; \
    CALL; \
    if (memcmp(a, want, len * sizeof(T))) failures += printf("%s is wrong on %zu values\n", #CALL, len); \
  }

#define KERNEL(T, n, name) \
  CHECK(T, n, 1, name(a)) \
  CHECK(T, n, 37, failures += name##_each(a, len) != 0) \
  failures += name##_each((T *)(room + ROOM), 0) != 0 || name##_each((T *)(room + ROOM), n + 1) != -1;

int main(void) {
  room = (char *)mmap(NULL, 3 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + ROOM;
  if (mprotect(room, ROOM, PROT_READ | PROT_WRITE)) return 2;
  KERNEL(int32_t, 2, sort2_i32) KERNEL(int32_t, 3, sort3_i32) KERNEL(int32_t, 4, sort4_i32) KERNEL(int32_t, 5, sort5_i32)
  KERNEL(int32_t, 7, sort7_i32) KERNEL(int32_t, 16, sort16_i32) KERNEL(uint64_t, 2, sort2_u64) KERNEL(uint64_t, 7, sort7_u64)
#ifndef FIXED_SIZES_ONLY
  for (size_t n = 0; n < 3000; n += 1 + n / 2) {
    CHECK(int32_t, n, 1, sort_i32(a, len))
    CHECK(uint64_t, n, 1, sort_u64(a, len))
  }
#endif
  if (!failures) puts("ok");
  return failures != 0;
}
