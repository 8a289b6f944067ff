/* Shared by the unit tests and the fuzzer. */
#ifndef TAILSEAL_CHECK_H
#define TAILSEAL_CHECK_H

#include <stdio.h>
#include <stdlib.h>

/* Unlike assert, this survives NDEBUG. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

static inline _Noreturn void check_failed(const char *file, int line, const char *condition)
{
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

#endif
