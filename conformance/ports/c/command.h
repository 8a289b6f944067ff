/* Shared by the command and its adapter. Not part of the library. */
#ifndef TAILSEAL_COMMAND_H
#define TAILSEAL_COMMAND_H

#include "buffer.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2, CHUNK_SIZE = 1 << 16 };

/* What a role reads and writes in place of the standard streams. */
typedef struct {
    byte_buffer input;
    size_t consumed;
    byte_buffer output;
} memory_io;

/* Returns the exit code. If memory is NULL, the role uses the standard streams. */
int run_role(const char *role, memory_io *memory);

/* Answers requests on the standard streams until they end. False, once reported, on a failure. */
bool serve(void);

/* Reports a failure. Returns false so that a caller can report and fail in one expression. */
bool fail(const char *what, const char *why);

#endif
