/* A web page has no files, terminal or environment. The sandbox keeps carts from the functions that
   would use them, but Lua's libraries still name those, and wasi-libc's would ask the page for WASI. */

#include <stdio.h>
#include <stdlib.h>

#undef stdin
#undef stdout
#undef stderr
#define stdin NULL
#define stdout NULL
#define stderr NULL

#define getenv(name) ((char *)NULL)
#define fopen(...) ((FILE *)NULL)
#define freopen(...) ((FILE *)NULL)
#define fgets(...) ((char *)NULL)
#define getc(file) EOF
#define feof(file) 1
#define ferror(file) 1
#define fread(...) 0
#define fwrite(...) 0
#define fprintf(...) 0
#define fflush(file) 0
#define fclose(file) 0
