/* Uses every kind of function in an export, as C or as C++, on arrays that touch a guard page. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include HEADER

enum { ROOM = 1 << 16, ROOMS = 17 };
static char *rooms;
static int failures;

/* An array of random bits, or of few, at one end of room k. The few include both zeros, infinities and NaNs. */
static void *fill(int k, int turn, size_t len, size_t size) {
  static const uint64_t few[] = {0, 1, 0x8000, 0x7fffffff, 0x80000000, 0x7f800001, 0xff800000, 0x7ff0000000000001,
                                 0x7fffffffffffffff, 0x8000000000000000, 0xffffffffffffffff};
  static uint64_t state = 1;
  char *a = rooms + (2 * k + 1) * ROOM + (turn % 2 ? 0 : ROOM - len * size);
  for (size_t i = 0; i < len; i++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    uint64_t bits = turn / 2 % 2 ? few[(state >> 40) % 11] : state ^ state >> 32;
    memcpy(a + i * size, &bits, size);
  }
  return a;
}

#define COMPARE(x, y) (((x) > (y)) - ((x) < (y)))
#define ORDER(T) static int order_##T(const void *x, const void *y) { return COMPARE(*(const T *)x, *(const T *)y); }
ORDER(uint8_t)
ORDER(int16_t)
ORDER(uint16_t)
ORDER(int32_t)
ORDER(uint64_t)

/* totalOrder is that of sign and magnitude. */
#define TOTAL_ORDER(T, U) \
  static int order_##T(const void *x, const void *y) { \
    U a, b, top = 8 * sizeof(U) - 1; \
    memcpy(&a, x, sizeof a), memcpy(&b, y, sizeof b); \
    return (a | b) >> top ? COMPARE(b, a) : COMPARE(a, b); \
  }
TOTAL_ORDER(float, uint32_t)
TOTAL_ORDER(double, uint64_t)

static int order_whittle_kv32(const void *x, const void *y) {
  const whittle_kv32 *a = (const whittle_kv32 *)x, *b = (const whittle_kv32 *)y;
  return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->payload, b->payload);
}

#define WANT(holds) if (!(holds)) failures += printf("line %d: not %s\n", __LINE__, #holds);

/* CALL must give the count values from rank first on, for each of the groups of n at a: in a itself, or in out. A merge has two runs. */
#define CHECK(T, n, groups, run, first, count, IN_A, CALL) \
  for (int turn = 0; turn < 32; turn++) { \
    static T want[ROOM / sizeof(T)]; \
    size_t len = (n) * (groups); \
    T *a = (T *)fill(0, turn, len, sizeof(T)), *out = (T *)fill(1, turn, (count) * (groups), sizeof(T)); \
    for (T *group = a; run > 0 && group < a + len; group += n) \
      qsort(group, run, sizeof(T), order_##T), qsort(group + run, n - run, sizeof(T), order_##T); \
    memcpy(want, a, len * sizeof(T)); \
    for (size_t g = 0; g < (groups); g++) qsort(want + g * (n), n, sizeof(T), order_##T); \
    if (IN_A) out = a; \
    CALL; \
    for (size_t g = 0; g < (groups); g++) WANT(!memcmp(out + g * (count), want + g * (n) + first, (count) * sizeof(T))) \
  }

#define IN_PLACE(T, n, run, name) \
  CHECK(T, n, 1, run, 0, n, 1, name(a)) \
  CHECK(T, n, 37, run, 0, n, 1, WANT(name##_each(a, len) == 0)) \
  WANT(name##_each((T *)rooms, 0) == 0 && name##_each((T *)rooms, n + 1) == -1)

#define APART(T, n, first, count, name, CALL) \
  CHECK(T, n, 1, 0, first, count, 0, CALL) \
  CHECK(T, n, 37, 0, first, count, 0, WANT(name##_each(a, len, out, 37 * count) == 0)) \
  WANT(name##_each((T *)rooms, n, (T *)rooms, count + 1) == -1 && name##_each((T *)rooms, n + 1, (T *)rooms, count) == -1)

/* Each column has a room of its own. */
#define COLUMNS(T, n, first, count, CALL, AFTER) \
  for (size_t rows = 0; rows < 150; rows += 1 + rows / 3) \
    CHECK(T, n, rows, 0, first, count, 0, { \
      T *src[n]; \
      for (int k = 0; k < n; k++) src[k] = k ? (T *)fill(k + 1, turn, rows, sizeof(T)) : a; \
      for (size_t i = 0; i < len; i++) memmove(src[i % n] + i / n, a + i, sizeof(T)); \
      CALL; \
      AFTER; \
    })

#define SORT(T, n, name) \
  IN_PLACE(T, n, 0, name) \
  COLUMNS(T, n, 0, n, name##_columns(src, rows), for (size_t i = 0; i < len; i++) memcpy(out + i, src[i % n] + i / n, sizeof(T)))

#define MEDIAN(T, n, name) \
  APART(T, n, n / 2, 1, name, *out = name(a)) \
  COLUMNS(T, n, n / 2, 1, name##_columns(out, (const T *const *)src, rows), )

/* The last turns are sorted, then reversed, and then rise and fall. */
#define ANY_LENGTH(T, name) \
  for (size_t n = 0; n < 3000; n += 1 + n / 2) \
    CHECK(T, n, 1, 0, 0, n, 1, { \
      for (size_t i = 0; turn > 19 && i < n; i++) \
        memcpy(a + i, want + (turn < 24 ? i : turn < 28 ? n - 1 - i : 2 * i < n ? 2 * i : 2 * (n - i) - 1), sizeof(T)); \
      name(a, n); \
    })

int main(void) {
  rooms = (char *)mmap(NULL, (2 * ROOMS + 1) * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int k = 0; k < ROOMS; k++)
    if (mprotect(rooms + (2 * k + 1) * ROOM, ROOM, PROT_READ | PROT_WRITE)) return 2;
  SORT(int32_t, 4, sort4_i32)
  SORT(int32_t, 5, sort5_i32)
  SORT(int32_t, 7, sort7_i32)
  SORT(int32_t, 16, sort16_i32)
  SORT(uint64_t, 7, sort7_u64)
  SORT(float, 2, sort2_f32)
  SORT(whittle_kv32, 3, sort3_kv32)
  MEDIAN(uint8_t, 9, median9_u8)
  MEDIAN(int16_t, 3, median3_i16)
  MEDIAN(float, 5, median5_f32)
  APART(int16_t, 8, 0, 3, smallest3of8_i16, smallest3of8_i16(a, out))
  IN_PLACE(uint16_t, 5, 2, merge2_3_u16)
  for (size_t n = 0; n <= 4; n++) CHECK(double, n, 1, 0, 0, n, 1, varsort4_f64(a, n))

  const int32_t keys[] = {5, -1, 5, -1, 0};
  uint32_t order[5];
  argsort3_i32(keys, order);
  WANT(order[0] == 1 && order[1] == 0 && order[2] == 2)
#ifndef FIXED_SIZES_ONLY
  whittle_kv32 pairs[5];
  const uint32_t stable[] = {1, 3, 4, 0, 2};
  argsort_i32(keys, order, pairs, 5);
  WANT(!memcmp(order, stable, sizeof order))
  ANY_LENGTH(int32_t, sort_i32)
  ANY_LENGTH(uint64_t, sort_u64)
  ANY_LENGTH(float, sort_f32)
  ANY_LENGTH(whittle_kv32, sort_kv32)
#endif
  if (!failures) puts("ok");
  return failures != 0;
}
