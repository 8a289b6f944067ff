/* The Tailseal envelope, version 1: an incremental reader and a writer. Neither does I/O.
 * The functions share no state, so threads need a lock only to use one reader together. */
#ifndef TAILSEAL_H
#define TAILSEAL_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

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
    TAILSEAL_NULL_ARGUMENT, /* only from the functions whose names end in _buffer */
} tailseal_status;

/* Both return a static string, never NULL. */
const char *tailseal_verdict_name(tailseal_verdict verdict);
const char *tailseal_status_message(tailseal_status status);

/* ---- One call, for a message or body that is all in memory ----
 *
 * The input may be NULL if its size is 0. Any other NULL gives TAILSEAL_NULL_ARGUMENT. */

/* Judges a message. TAILSEAL_OK means that *verdict was set, not that the message is intact. */
tailseal_status tailseal_verify_buffer(const void *message, size_t size, tailseal_verdict *verdict);

/* The same, and finds the body of an intact message. *body points into message: do not free it,
 * and use it only while message lives unchanged. No NUL ends it. On any other verdict, and on any
 * failure, *body is NULL and *body_size is 0. */
tailseal_status tailseal_open_buffer(const void *message, size_t size, tailseal_verdict *verdict,
                                     const unsigned char **body, size_t *body_size);

/* Seals a body into a new buffer, which the caller owns and passes to tailseal_free_buffer. A NUL
 * follows the *message_size bytes. On any failure, *message is NULL and *message_size is 0. */
tailseal_status tailseal_seal_buffer(const void *body, size_t size, unsigned char **message,
                                     size_t *message_size);

/* Frees a message from tailseal_seal_buffer. Does nothing with NULL. */
void tailseal_free_buffer(unsigned char *message);

/* ---- Reading piece by piece ---- */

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

/* ---- Sealing without a copy ---- */

enum { TAILSEAL_FRAME_CAPACITY = 128 };

/* The strings to emit before and after a body, so that sealing never copies it. */
typedef struct {
    char head[TAILSEAL_FRAME_CAPACITY];
    char tail[TAILSEAL_FRAME_CAPACITY];
} tailseal_frame;

/* Fills *frame. The message is frame->head, the body, and frame->tail, without their NULs. */
tailseal_status tailseal_seal(const void *body, size_t size, tailseal_frame *frame);

#ifdef __cplusplus
}
#endif

#endif
