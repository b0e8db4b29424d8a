/* wasi-libc has no <setjmp.h>. With -wasm-enable-sjlj, LLVM turns calls of these two functions into
   WebAssembly exceptions, with the help of jumps.c. */

#pragma once

typedef struct {
  void *caller;  /* which call of a function has set this buffer */
  unsigned site; /* and at which of its `setjmp`s */
  struct { void *buffer; int value; } exception; /* laid out as LLVM's catch reads it */
} jmp_buf[1];

__attribute__((returns_twice)) int setjmp(jmp_buf buffer);
_Noreturn void longjmp(jmp_buf buffer, int value);
