/* A bounded byte buffer that grows only as bytes arrive, never from a declared length. */
#ifndef TAILSEAL_BUFFER_H
#define TAILSEAL_BUFFER_H

#include "tailseal.h"

#include <stdlib.h>
#include <string.h>

/* Set the limit, zero the rest, and free bytes when done. */
typedef struct {
    unsigned char *bytes;
    size_t size;
    size_t capacity;
    size_t limit;
} byte_buffer;

static inline tailseal_status buffer_append(byte_buffer *buffer, const void *data, size_t size)
{
    if (size == 0) {
        return TAILSEAL_OK;
    }
    if (size > buffer->limit - buffer->size) {
        return TAILSEAL_TOO_LARGE;
    }
    size_t needed = buffer->size + size;
    if (buffer->bytes == NULL || needed > buffer->capacity) {
        size_t capacity = needed > buffer->limit / 2 ? buffer->limit : needed * 2;
        unsigned char *grown = realloc(buffer->bytes, capacity);
        if (grown == NULL) {
            return TAILSEAL_NO_MEMORY;
        }
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    memcpy(buffer->bytes + buffer->size, data, size);
    buffer->size = needed;
    return TAILSEAL_OK;
}

#endif
