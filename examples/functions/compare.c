/* Whether two 16-byte tags are equal, in a time that does not depend on them. */
#include <stdbool.h>
#include <stdint.h>

bool equal16(const uint8_t a[16], const uint8_t b[16]) {
  uint8_t differs = 0;
  for (int i = 0; i < 16; i++) differs |= a[i] ^ b[i];
  return differs == 0;
}
