/* Reads records of a case's number and a state, runs the case on the state, and writes the record back. */
#include <stdint.h>
#include <stdio.h>

extern void (*cases[])(uint64_t *);

int main(void) {
  uint64_t record[1 + WORDS];
  while (fread(record, sizeof record, 1, stdin) == 1) {
    cases[record[0]](record + 1);
    fwrite(record, sizeof record, 1, stdout);
  }
  return 0;
}
