/* One byte of CRC-32C, as a textbook gives it. */
#include <stdint.h>

uint32_t crc32c_step(uint32_t crc, uint8_t byte) {
  crc ^= byte;
  for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (0x82f63b78 & -(crc & 1));
  return crc;
}
