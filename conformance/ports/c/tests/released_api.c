/* Pins the names, types and values that existing programs rely on. A change that stops this file
 * from compiling or passing breaks those programs too: add to the API, and leave this file alone. */
#include "tailseal.h"

#include <stdio.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type name cannot be put in parentheses */
#define PIN(name, type) _Static_assert(_Generic(&(name), type : 1, default : 0), #name " changed")

PIN(tailseal_verdict_name, const char *(*)(tailseal_verdict));
PIN(tailseal_status_message, const char *(*)(tailseal_status));
PIN(tailseal_new_verifier, tailseal_reader *(*)(void));
PIN(tailseal_new_opener, tailseal_reader *(*)(size_t));
PIN(tailseal_free, void (*)(tailseal_reader *));
PIN(tailseal_feed, tailseal_status (*)(tailseal_reader *, const void *, size_t));
PIN(tailseal_is_certain, bool (*)(const tailseal_reader *));
PIN(tailseal_finish, tailseal_status (*)(tailseal_reader *, tailseal_verdict *));
PIN(tailseal_body, const unsigned char *(*)(const tailseal_reader *, size_t *));
PIN(tailseal_seal, tailseal_status (*)(const void *, size_t, tailseal_frame *));

_Static_assert(TAILSEAL_INTACT == 0 && TAILSEAL_TRUNCATED == 20 && TAILSEAL_ALTERED == 21 &&
                   TAILSEAL_UNSEALED == 22 && TAILSEAL_UNSUPPORTED == 23,
               "a verdict changed");
_Static_assert(TAILSEAL_OK == 0 && TAILSEAL_TOO_LARGE == 1 && TAILSEAL_NO_MEMORY == 2 &&
                   TAILSEAL_HASH_FAILED == 3,
               "a status changed");
_Static_assert(TAILSEAL_FRAME_CAPACITY == 128 && sizeof(tailseal_frame) == 256 &&
                   offsetof(tailseal_frame, head) == 0 && offsetof(tailseal_frame, tail) == 128,
               "the layout of a frame changed");

/* Seals "hello" and reads it back. Prints the verdict and the body. */
int main(void)
{
    tailseal_frame frame;
    tailseal_reader *reader = tailseal_new_opener(5);
    if (reader == NULL || tailseal_seal("hello", 5, &frame) != TAILSEAL_OK) {
        return 1;
    }
    (void)tailseal_feed(reader, frame.head, strlen(frame.head));
    (void)tailseal_feed(reader, "hello", 5);
    (void)tailseal_feed(reader, frame.tail, strlen(frame.tail));

    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    tailseal_status status = tailseal_finish(reader, &verdict);
    size_t size = 0;
    const char *body = (const char *)tailseal_body(reader, &size);
    (void)printf("%s %.*s\n", tailseal_verdict_name(verdict), (int)size, body ? body : "");
    tailseal_free(reader);
    return status != TAILSEAL_OK;
}
