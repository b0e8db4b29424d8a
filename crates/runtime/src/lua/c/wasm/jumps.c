/* What LLVM expects beside code that uses `setjmp`: the exception's tag, and three functions. */

#include <setjmp.h>

#define LONGJMP_TAG 1

__asm__(".tagtype __c_longjmp i32\n.globl __c_longjmp\n__c_longjmp:\n");

void __wasm_setjmp(jmp_buf buffer, unsigned site, void *caller) {
  buffer->site = site;
  buffer->caller = caller;
}

/* Each function that has called `setjmp` catches the exception, and throws it on if this gives 0. */
unsigned __wasm_setjmp_test(jmp_buf buffer, void *caller) { return buffer->caller == caller ? buffer->site : 0; }

void __wasm_longjmp(jmp_buf buffer, int value) {
  buffer->exception.buffer = buffer;
  buffer->exception.value = value == 0 ? 1 : value;
  __builtin_wasm_throw(LONGJMP_TAG, &buffer->exception);
}
