/* The edges of the one-call functions that no vector reaches: ownership, NULL and size limits. */
#include "check.h"
#include "tailseal.h"

#include <stdint.h>
#include <string.h>

/* Outputs start as this, to show whether a function cleared them. */
static unsigned char stale[1];

static void test_an_empty_body_is_not_a_missing_one(void)
{
    unsigned char *message = NULL;
    size_t size = 0;
    CHECK(tailseal_seal_buffer(NULL, 0, &message, &size) == TAILSEAL_OK);
    CHECK(strlen((const char *)message) == size);

    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    const unsigned char *body = NULL;
    size_t body_size = 1;
    CHECK(tailseal_open_buffer(message, size, &verdict, &body, &body_size) == TAILSEAL_OK);
    CHECK(verdict == TAILSEAL_INTACT && body != NULL && body_size == 0);
    tailseal_free_buffer(message);
}

static void test_no_input_is_truncated_and_has_no_body(void)
{
    tailseal_verdict verdict = TAILSEAL_INTACT;
    const unsigned char *body = stale;
    size_t size = 1;
    CHECK(tailseal_open_buffer(NULL, 0, &verdict, &body, &size) == TAILSEAL_OK);
    CHECK(verdict == TAILSEAL_TRUNCATED && body == NULL && size == 0);
}

static void test_reading_refuses_null(void)
{
    tailseal_verdict verdict = TAILSEAL_ALTERED;
    const unsigned char *body = stale;
    size_t size = 1;
    CHECK(tailseal_open_buffer(NULL, 1, &verdict, &body, &size) == TAILSEAL_NULL_ARGUMENT);
    CHECK(body == NULL && size == 0);
    CHECK(tailseal_open_buffer("x", 1, NULL, &body, &size) == TAILSEAL_NULL_ARGUMENT);
    CHECK(tailseal_open_buffer("x", 1, &verdict, NULL, &size) == TAILSEAL_NULL_ARGUMENT);
    CHECK(tailseal_open_buffer("x", 1, &verdict, &body, NULL) == TAILSEAL_NULL_ARGUMENT);
    CHECK(tailseal_verify_buffer(NULL, 1, &verdict) == TAILSEAL_NULL_ARGUMENT);
    CHECK(tailseal_verify_buffer("x", 1, NULL) == TAILSEAL_NULL_ARGUMENT);
    CHECK(verdict == TAILSEAL_ALTERED);
    CHECK(strstr(tailseal_status_message(TAILSEAL_NULL_ARGUMENT), "NULL") != NULL);
}

static void check_seal_fails(const void *body, size_t body_size, tailseal_status expected)
{
    unsigned char *message = stale;
    size_t size = 1;
    CHECK(tailseal_seal_buffer(body, body_size, &message, &size) == expected);
    CHECK(message == NULL && size == 0);
    tailseal_free_buffer(message);
}

static void test_sealing_refuses_null(void)
{
    unsigned char *message = NULL;
    size_t size = 0;
    check_seal_fails(NULL, 1, TAILSEAL_NULL_ARGUMENT);
    CHECK(tailseal_seal_buffer("x", 1, NULL, &size) == TAILSEAL_NULL_ARGUMENT);
    CHECK(tailseal_seal_buffer("x", 1, &message, NULL) == TAILSEAL_NULL_ARGUMENT);
}

/* The sizes are false, so the sanitizer also shows that the refusal comes before any read. */
static void test_sealing_refuses_a_body_with_no_encoding(void)
{
    check_seal_fails("x", SIZE_MAX, TAILSEAL_TOO_LARGE);
#if SIZE_MAX > UINT32_MAX
    check_seal_fails("x", 1000000000000000, TAILSEAL_TOO_LARGE);
#endif
}

int main(void)
{
    test_an_empty_body_is_not_a_missing_one();
    test_no_input_is_truncated_and_has_no_body();
    test_reading_refuses_null();
    test_sealing_refuses_null();
    test_sealing_refuses_a_body_with_no_encoding();
    return puts("ok") == EOF;
}
