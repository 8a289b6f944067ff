#include "buffer.h"
#include "tailseal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2, CHUNK_SIZE = 1 << 16, BODY_LIMIT = 1 << 30 };

/* Returns false so that a caller can report and fail in one expression. */
static bool fail(const char *what, const char *why)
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
static bool read_chunk(unsigned char chunk[static CHUNK_SIZE], size_t *size)
{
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

static bool write_bytes(const void *data, size_t size)
{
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

static bool write_text(const char *text)
{
    return write_bytes(text, strlen(text));
}

/* Some file systems report a full disk only on close. */
static bool close_output(void)
{
    return close(STDOUT_FILENO) == 0 || fail_to_write();
}

static bool judge_input(tailseal_reader *reader, tailseal_verdict *verdict)
{
    if (reader == NULL) {
        return succeeded(TAILSEAL_NO_MEMORY);
    }
    unsigned char chunk[CHUNK_SIZE];
    size_t size = 0;
    do {
        if (!read_chunk(chunk, &size) || !succeeded(tailseal_feed(reader, chunk, size))) {
            return false;
        }
    } while (size > 0 && !tailseal_is_certain(reader));
    return succeeded(tailseal_finish(reader, verdict));
}

static bool hold_input(byte_buffer *body)
{
    unsigned char chunk[CHUNK_SIZE];
    size_t size = 0;
    do {
        if (!read_chunk(chunk, &size) || !succeeded(buffer_append(body, chunk, size))) {
            return false;
        }
    } while (size > 0);
    return true;
}

static int run_verify(void)
{
    tailseal_reader *reader = tailseal_new_verifier();
    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    bool done = judge_input(reader, &verdict) && write_text(tailseal_verdict_name(verdict)) &&
                write_text("\n") && close_output();
    tailseal_free(reader);
    return done ? (int)verdict : EXIT_FAILED;
}

static int run_open(void)
{
    tailseal_reader *reader = tailseal_new_opener(BODY_LIMIT);
    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    bool done = judge_input(reader, &verdict);
    if (done && verdict == TAILSEAL_INTACT) {
        size_t size = 0;
        const unsigned char *body = tailseal_body(reader, &size);
        done = write_bytes(body, size) && close_output();
    } else if (done) {
        (void)fail("not opened", tailseal_verdict_name(verdict));
    }
    tailseal_free(reader);
    return done ? (int)verdict : EXIT_FAILED;
}

static int run_seal(void)
{
    byte_buffer body = {.limit = BODY_LIMIT};
    tailseal_frame frame;
    bool done = hold_input(&body) && succeeded(tailseal_seal(body.bytes, body.size, &frame)) &&
                write_text(frame.head) && write_bytes(body.bytes, body.size) &&
                write_text(frame.tail) && close_output();
    free(body.bytes);
    return done ? EXIT_SUCCESS : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    /* A closed pipe or a file size limit has to be a failed write, not death by a signal. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    const char *role = argc == 2 ? argv[1] : "";
    if (strcmp(role, "verify") == 0) {
        return run_verify();
    }
    if (strcmp(role, "open") == 0) {
        return run_open();
    }
    if (strcmp(role, "seal") == 0) {
        return run_seal();
    }
    (void)fputs("usage: tailseal-c verify|open|seal < input\n", stderr);
    return EXIT_USAGE;
}
