/* Small functions of many shapes, none of them from the literature's 25 problems. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint8_t add_saturating(uint8_t a, uint8_t b) {
  unsigned sum = a + b;
  return sum > 255 ? 255 : sum;
}

uint32_t add_saturating32(uint32_t a, uint32_t b) {
  uint64_t sum = (uint64_t)a + b;
  return sum > UINT32_MAX ? UINT32_MAX : sum;
}

int count_bits(uint16_t x) {
  int count = 0;
  for (; x; x >>= 1) count += x & 1;
  return count;
}

bool floor_log2_assume(uint32_t x) { return x != 0; }
int floor_log2(uint32_t x) {
  int log = 0;
  while (x >>= 1) log++;
  return log;
}

uint32_t spread_bits(uint32_t x) {
  x &= 0xffff;
  x = (x | x << 8) & 0x00ff00ff;
  x = (x | x << 4) & 0x0f0f0f0f;
  x = (x | x << 2) & 0x33333333;
  return (x | x << 1) & 0x55555555;
}

uint32_t reverse_bits(uint32_t x) {
  x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
  x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
  x = (x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4;
  return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}

uint64_t high_product(uint64_t x, uint64_t y) {
  uint64_t a = x >> 32, b = (uint32_t)x, c = y >> 32, d = (uint32_t)y;
  uint64_t middle = (b * d >> 32) + (uint32_t)(a * d) + b * c;
  return a * c + (a * d >> 32) + (middle >> 32);
}

bool divide_by_ten_assume(uint32_t x) { return x < 1000; }
uint32_t divide_by_ten(uint32_t x) { return x / 10; }

static inline int hex_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | 32) - 'a' + 10;
}
static inline bool hex_value_assume(char c) { return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'f'); }

uint32_t load_big_endian(const uint8_t *p) {
  uint32_t value = 0;
  for (int i = 0; i < 4; i++) value = value * 256 + p[i];
  return value;
}

struct range {
  int32_t low, high;
};

void widen(struct range *r, int32_t x) {
  if (x < r->low) r->low = x;
  if (x > r->high) r->high = x;
}

void add128(uint64_t *restrict sum, const uint64_t *restrict other) {
  uint64_t low = sum[0] + other[0];
  uint64_t carry = ((sum[0] & other[0]) | ((sum[0] | other[0]) & ~low)) >> 63;
  sum[1] += other[1] + carry;
  sum[0] = low;
}

void exchange(uint32_t *a, uint32_t *b) {
  *a ^= *b;
  *b ^= *a;
  *a ^= *b;
}

int compare(int64_t a, int64_t b) { return a < b ? -1 : a > b ? 1 : 0; }

uint32_t mix(uint32_t x) {
  x = (x & 0xffff0000) + (x & 0xffff) - (x ^ (x - 1)) + (x & -x);
  x = (x ^ x >> 16) * 0x7feb352d;
  x = (x ^ x >> 15) * 0x846ca68b;
  return x ^ x >> 16;
}

static const uint8_t nibble_bits[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
int count_by_table(uint8_t x) { return nibble_bits[x & 15] + nibble_bits[x >> 4]; }
