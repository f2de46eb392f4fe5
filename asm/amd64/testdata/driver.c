/* Runs each case on states from standard input, and prints the signal it got and the state it left. */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

extern void (*const cases[])(uint64_t *);
static sigjmp_buf escape;
static void trapped(int signal) { siglongjmp(escape, signal); }

int main(void) {
  static _Alignas(64) uint64_t state[WORDS];
  static uint64_t index, outcome;
  struct sigaction action = {.sa_handler = trapped};
  int signals[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS};
  for (int i = 0; i < 4; i++) sigaction(signals[i], &action, NULL);
  while (fread(&index, 8, 1, stdin) == 1 && fread(state, 8, WORDS, stdin) == WORDS) {
    int signal = sigsetjmp(escape, 1);
    if (signal == 0) cases[index](state);
    outcome = signal;
    fwrite(&outcome, 8, 1, stdout);
    fwrite(state, 8, WORDS, stdout);
  }
}
