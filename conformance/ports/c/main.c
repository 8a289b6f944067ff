#include "buffer.h"
#include "command.h"
#include "tailseal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BODY_LIMIT = 1 << 30 };

bool fail(const char *what, const char *why)
{
    (void)fprintf(stderr, "tailseal-c: %s: %s\n", what, why);
    return false;
}

static bool succeeded(tailseal_status status)
{
    if (status == TAILSEAL_TOO_LARGE) {
        return fail("cannot hold the body", "it is over the limit of 1 GiB");
    }
    return status == TAILSEAL_OK || fail("cannot continue", tailseal_status_message(status));
}

/* After a failed read or write: waits if the stream is merely not ready. */
static bool can_retry(int descriptor, short event)
{
    if (errno == EAGAIN || errno == EWOULDBLOCK) {
        struct pollfd stream = {.fd = descriptor, .events = event};
        if (poll(&stream, 1, -1) >= 0) {
            return true;
        }
    }
    return errno == EINTR;
}

/* Sets *size to 0 only at the true end of the input. */
static bool read_chunk(memory_io *memory, unsigned char chunk[static CHUNK_SIZE], size_t *size)
{
    if (memory != NULL) {
        size_t left = memory->input.size - memory->consumed;
        *size = left < CHUNK_SIZE ? left : CHUNK_SIZE;
        if (*size > 0) {
            memcpy(chunk, memory->input.bytes + memory->consumed, *size);
        }
        memory->consumed += *size;
        return true;
    }
    do {
        ssize_t count = read(STDIN_FILENO, chunk, CHUNK_SIZE);
        if (count >= 0) {
            *size = (size_t)count;
            return true;
        }
    } while (can_retry(STDIN_FILENO, POLLIN));
    return fail("cannot read standard input", strerror(errno));
}

static bool fail_to_write(void)
{
    return fail("cannot write standard output", strerror(errno));
}

static bool write_bytes(memory_io *memory, const void *data, size_t size)
{
    if (memory != NULL) {
        return succeeded(buffer_append(&memory->output, data, size));
    }
    const unsigned char *unwritten = data;
    while (size > 0) {
        ssize_t count = write(STDOUT_FILENO, unwritten, size);
        if (count >= 0) {
            unwritten += count;
            size -= (size_t)count;
        } else if (!can_retry(STDOUT_FILENO, POLLOUT)) {
            return fail_to_write();
        }
    }
    return true;
}

static bool write_text(memory_io *memory, const char *text)
{
    return write_bytes(memory, text, strlen(text));
}

/* Some file systems report a full disk only on close. */
static bool close_output(const memory_io *memory)
{
    return memory != NULL || close(STDOUT_FILENO) == 0 || fail_to_write();
}

static bool judge_input(memory_io *memory, tailseal_reader *reader, tailseal_verdict *verdict)
{
    if (reader == NULL) {
        return succeeded(TAILSEAL_NO_MEMORY);
    }
    unsigned char chunk[CHUNK_SIZE];
    size_t size = 0;
    do {
        if (!read_chunk(memory, chunk, &size) || !succeeded(tailseal_feed(reader, chunk, size))) {
            return false;
        }
    } while (size > 0 && !tailseal_is_certain(reader));
    return succeeded(tailseal_finish(reader, verdict));
}

static bool hold_input(memory_io *memory, byte_buffer *body)
{
    unsigned char chunk[CHUNK_SIZE];
    size_t size = 0;
    do {
        if (!read_chunk(memory, chunk, &size) || !succeeded(buffer_append(body, chunk, size))) {
            return false;
        }
    } while (size > 0);
    return true;
}

static int run_verify(memory_io *memory)
{
    tailseal_reader *reader = tailseal_new_verifier();
    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    bool done = judge_input(memory, reader, &verdict) &&
                write_text(memory, tailseal_verdict_name(verdict)) && write_text(memory, "\n") &&
                close_output(memory);
    tailseal_free(reader);
    return done ? (int)verdict : EXIT_FAILED;
}

static int run_open(memory_io *memory)
{
    tailseal_reader *reader = tailseal_new_opener(BODY_LIMIT);
    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    bool done = judge_input(memory, reader, &verdict);
    if (done && verdict == TAILSEAL_INTACT) {
        size_t size = 0;
        const unsigned char *body = tailseal_body(reader, &size);
        done = write_bytes(memory, body, size) && close_output(memory);
    } else if (done) {
        (void)fail("not opened", tailseal_verdict_name(verdict));
    }
    tailseal_free(reader);
    return done ? (int)verdict : EXIT_FAILED;
}

static int run_seal(memory_io *memory)
{
    byte_buffer body = {.limit = BODY_LIMIT};
    tailseal_frame frame;
    bool done = hold_input(memory, &body) &&
                succeeded(tailseal_seal(body.bytes, body.size, &frame)) &&
                write_text(memory, frame.head) && write_bytes(memory, body.bytes, body.size) &&
                write_text(memory, frame.tail) && close_output(memory);
    free(body.bytes);
    return done ? EXIT_SUCCESS : EXIT_FAILED;
}

int run_role(const char *role, memory_io *memory)
{
    if (strcmp(role, "verify") == 0) {
        return run_verify(memory);
    }
    if (strcmp(role, "open") == 0) {
        return run_open(memory);
    }
    if (strcmp(role, "seal") == 0) {
        return run_seal(memory);
    }
    (void)fputs("usage: tailseal-c verify|open|seal < input\n       tailseal-c adapter\n", stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* A closed pipe or a file size limit has to be a failed write, not death by a signal. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    const char *role = argc == 2 ? argv[1] : "";
    if (strcmp(role, "adapter") == 0) {
        return serve() && close_output(NULL) ? EXIT_SUCCESS : EXIT_FAILED;
    }
    return run_role(role, NULL);
}
