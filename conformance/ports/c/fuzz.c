#include "buffer.h"
#include "check.h"
#include "tailseal.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Stops early where it can, as a caller may, so that a wrong tailseal_is_certain shows too. */
static tailseal_verdict judge(tailseal_reader *reader, const uint8_t *input, size_t size,
                              size_t piece)
{
    for (size_t at = 0; at < size && !tailseal_is_certain(reader); at += piece) {
        size_t left = size - at;
        CHECK(tailseal_feed(reader, input + at, piece < left ? piece : left) == TAILSEAL_OK);
    }
    tailseal_verdict verdict = TAILSEAL_INTACT;
    CHECK(tailseal_finish(reader, &verdict) == TAILSEAL_OK);
    return verdict;
}

static bool released(const tailseal_reader *reader, const uint8_t *expected, size_t expected_size)
{
    size_t size = 0;
    const uint8_t *body = tailseal_body(reader, &size);
    if (body == NULL || expected == NULL) {
        return body == expected;
    }
    return size == expected_size && memcmp(body, expected, size) == 0;
}

static tailseal_verdict check_feedings_agree(const uint8_t *input, size_t size, size_t piece)
{
    tailseal_reader *whole = tailseal_new_opener(size);
    tailseal_reader *split = tailseal_new_opener(size);
    tailseal_reader *bytewise = tailseal_new_verifier();
    tailseal_verdict verdict = judge(whole, input, size, size);
    CHECK(judge(split, input, size, piece) == verdict);
    CHECK(judge(bytewise, input, size, 1) == verdict);

    size_t body_size = 0;
    const uint8_t *body = tailseal_body(whole, &body_size);
    CHECK((body != NULL) == (verdict == TAILSEAL_INTACT));
    CHECK(released(split, body, body_size));

    tailseal_verdict one_call = TAILSEAL_INTACT;
    CHECK(tailseal_open_buffer(input, size, &one_call, &body, &body_size) == TAILSEAL_OK);
    CHECK(one_call == verdict);
    CHECK(released(whole, body, body_size));
    tailseal_free(whole);
    tailseal_free(split);
    tailseal_free(bytewise);
    return verdict;
}

static void check_sealed_body_opens(const uint8_t *body, size_t size, size_t choice)
{
    tailseal_frame frame;
    byte_buffer sealed = {.limit = SIZE_MAX};
    CHECK(tailseal_seal(body, size, &frame) == TAILSEAL_OK);
    CHECK(buffer_append(&sealed, frame.head, strlen(frame.head)) == TAILSEAL_OK);
    CHECK(buffer_append(&sealed, body, size) == TAILSEAL_OK);
    CHECK(buffer_append(&sealed, frame.tail, strlen(frame.tail)) == TAILSEAL_OK);
    CHECK(sealed.size > size + 1);

    size_t piece = 1 + choice % sealed.size;
    tailseal_reader *reader = tailseal_new_opener(size);
    CHECK(judge(reader, sealed.bytes, sealed.size, piece) == TAILSEAL_INTACT);
    CHECK(released(reader, body, size));
    tailseal_free(reader);

    /* Mutation seldom finds a right digest, so damage a real envelope, short of its final LF. */
    size_t offset = choice % (sealed.size - 1);
    CHECK(check_feedings_agree(sealed.bytes, offset, piece) == TAILSEAL_TRUNCATED);
    sealed.bytes[offset] ^= 1;
    CHECK(check_feedings_agree(sealed.bytes, sealed.size, piece) != TAILSEAL_INTACT);
    free(sealed.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Derived from the input, so that a saved finding is also plain input for the command. */
    size_t choice = 0;
    for (size_t i = 0; i < size; i++) {
        choice = choice * 31 + data[i];
    }
    (void)check_feedings_agree(data, size, 2 + choice % 64);
    check_sealed_body_opens(data, size, choice);
    return 0;
}
