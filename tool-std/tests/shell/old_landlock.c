// Preloaded, it makes the kernel report the version of Landlock in LANDLOCK_ABI, or none for 0.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

enum { CREATE_RULESET = 444, ASKS_FOR_VERSION = 1 };

long syscall(long number, ...) {
    static long (*real)(long, ...);
    if (!real) real = dlsym(RTLD_NEXT, "syscall");
    long a[6];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < 6; i++) a[i] = va_arg(rest, long);
    va_end(rest);
    long result = real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (number != CREATE_RULESET || (int)a[2] != ASKS_FOR_VERSION) return result;
    long limit = atol(getenv("LANDLOCK_ABI"));
    if (limit == 0) return errno = ENOSYS, -1;
    return result < limit ? result : limit;
}
