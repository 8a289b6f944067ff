/* Answers the conformance runner, as "A long-lived adapter" in spec/conformance.md says. */
#include "command.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>

/* Reads a decimal number and the one byte after it. scanf would skip white space, and overflow. */
static bool read_number(size_t *number, int end)
{
    int byte = getchar();
    bool has_digit = isdigit(byte);
    for (*number = 0; isdigit(byte) && *number < SIZE_MAX / 10; byte = getchar()) {
        *number = *number * 10 + (size_t)(byte - '0');
    }
    return has_digit && byte == end;
}

static bool answer(void)
{
    size_t count = 0;
    size_t length = 0;
    bool ok = read_number(&count, ' ') && read_number(&length, '\n');
    char *argument = NULL; /* only the last is kept, as no role takes a second */
    for (size_t i = 0, capacity = 0; ok && i < count; i++) {
        ok = getline(&argument, &capacity, stdin) > 0 && !feof(stdin) && !ferror(stdin);
    }
    /* A role can stop reading early, so take all of its input first. */
    memory_io io = {.input.limit = length, .output.limit = SIZE_MAX};
    for (unsigned char chunk[CHUNK_SIZE]; ok && length > 0;) {
        size_t size = fread(chunk, 1, length < CHUNK_SIZE ? length : CHUNK_SIZE, stdin);
        ok = size > 0 && buffer_append(&io.input, chunk, size) == TAILSEAL_OK;
        length -= size;
    }
    if (ok && count == 1) {
        argument[strcspn(argument, "\n")] = '\0';
    }
    int code = ok ? run_role(count == 1 ? argument : "", &io) : EXIT_FAILED;
    ok = ok && printf("%d %zu\n", code, io.output.size) > 0 &&
         (io.output.size == 0 || fwrite(io.output.bytes, io.output.size, 1, stdout) == 1);
    free(argument);
    free(io.input.bytes);
    free(io.output.bytes);
    return ok;
}

bool serve(void)
{
    bool ok = puts("TAILSEAL-ADAPTER/1") != EOF && fflush(stdout) == 0;
    while (ok && ungetc(getchar(), stdin) != EOF) {
        ok = answer() && fflush(stdout) == 0;
    }
    return (ok && !ferror(stdin)) || fail("adapter", "cannot read a request or write its reply");
}
