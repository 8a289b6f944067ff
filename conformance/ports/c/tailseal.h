/* The Tailseal envelope, version 1: an incremental reader and a writer. Neither does I/O. */
#ifndef TAILSEAL_H
#define TAILSEAL_H

#include <stdbool.h>
#include <stddef.h>

/* The values are the exit codes that the spec assigns. */
typedef enum {
    TAILSEAL_INTACT = 0,
    TAILSEAL_TRUNCATED = 20,
    TAILSEAL_ALTERED = 21,
    TAILSEAL_UNSEALED = 22,
    TAILSEAL_UNSUPPORTED = 23,
} tailseal_verdict;

/* A failure to do the job, which says nothing about the input. */
typedef enum {
    TAILSEAL_OK,
    TAILSEAL_TOO_LARGE,
    TAILSEAL_NO_MEMORY,
    TAILSEAL_HASH_FAILED,
} tailseal_status;

const char *tailseal_verdict_name(tailseal_verdict verdict);
const char *tailseal_status_message(tailseal_status status);

typedef struct tailseal_reader tailseal_reader;

/* A verifier runs in constant memory. An opener also holds the body, and fails once more than
 * body_limit bytes of it have arrived. Both return NULL when out of memory. */
tailseal_reader *tailseal_new_verifier(void);
tailseal_reader *tailseal_new_opener(size_t body_limit);
void tailseal_free(tailseal_reader *reader);

/* Takes the next piece of input. A failure is permanent, and tailseal_finish repeats it. */
tailseal_status tailseal_feed(tailseal_reader *reader, const void *data, size_t size);

/* True once no further input can change the verdict, so that the caller may stop reading. */
bool tailseal_is_certain(const tailseal_reader *reader);

/* Ends the input; later feeds are ignored. Sets *verdict only on TAILSEAL_OK. */
tailseal_status tailseal_finish(tailseal_reader *reader, tailseal_verdict *verdict);

/* NULL, with *size 0, unless the reader is an opener that finished intact. The reader owns it. */
const unsigned char *tailseal_body(const tailseal_reader *reader, size_t *size);

enum { TAILSEAL_FRAME_CAPACITY = 128 };

/* The strings to emit before and after a body, so that sealing never copies it. */
typedef struct {
    char head[TAILSEAL_FRAME_CAPACITY];
    char tail[TAILSEAL_FRAME_CAPACITY];
} tailseal_frame;

tailseal_status tailseal_seal(const void *body, size_t size, tailseal_frame *frame);

#endif
