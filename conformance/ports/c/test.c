#include "check.h"
#include "tailseal.h"

#include <string.h>

#define HEAD "TAILSEAL/1 BEGIN bytes=16\n\n"
#define BODY "Do not publish.\n"
#define END_WORDS "\nTAILSEAL/1 END bytes=16 sha256="
#define DIGEST "1b6fe5a4ac0aa4b97a0a99f0b04937daf292060472fe48d2e0475c290b996d75"
#define ENVELOPE HEAD BODY END_WORDS DIGEST
#define EXAMPLE(verdict, text) {TAILSEAL_##verdict, text, sizeof(text) - 1}

static const struct {
    tailseal_verdict verdict;
    const char *input;
    size_t size;
} EXAMPLES[] = {
    EXAMPLE(INTACT, "TAILSEAL/1 BEGIN bytes=0\n\n\nTAILSEAL/1 END bytes=0 sha256="
                    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n"),
    EXAMPLE(INTACT, "\xef\xbb\xbf \t\r\n" ENVELOPE " \t\r\n"),
    EXAMPLE(TRUNCATED, ""),
    EXAMPLE(TRUNCATED, "\xef\xbb"),
    EXAMPLE(TRUNCATED, "TAILSEAL/1"),
    EXAMPLE(TRUNCATED, "TAILSEAL/1 BEGIN bytes=999999999999999\n\nx"),
    EXAMPLE(TRUNCATED, HEAD "Do not"),
    EXAMPLE(TRUNCATED, HEAD BODY END_WORDS "1b6F"),
    EXAMPLE(ALTERED, HEAD BODY END_WORDS "1b6e"),
    EXAMPLE(ALTERED, HEAD BODY "\nTAILSEAL/1 END bytes=16 shA"),
    EXAMPLE(ALTERED, ENVELOPE "0"),
    EXAMPLE(ALTERED, ENVELOPE "\f"),
    EXAMPLE(ALTERED, "\n\xef\xbb\xbf" ENVELOPE),
    EXAMPLE(ALTERED, "TAILSEAL/1 BEGIN bytes=\n"),
    EXAMPLE(ALTERED, "TAILSEAL/1 BEGIN bytes=016"),
    EXAMPLE(ALTERED, "TAILSEAL/1 BEGIN bytes=16\r"),
    EXAMPLE(ALTERED, "TAILSEAL/1 BEGIN bytes=1000000000000000"),
    EXAMPLE(ALTERED, "TAILSEAL/1.1"),
    EXAMPLE(ALTERED, "see TAILSEAL/2"),
    EXAMPLE(ALTERED, "TAILTAILSEAL/"),
    EXAMPLE(ALTERED, "T\0A\0I\0L\0S\0E\0A\0L\0/"),
    EXAMPLE(UNSUPPORTED, "TAILSEAL/12"),
    EXAMPLE(UNSUPPORTED, "\xef\xbb\xbf\nTAILSEAL/01"),
    EXAMPLE(UNSEALED, BODY),
    EXAMPLE(UNSEALED, "TAILSEAL\n"),
    EXAMPLE(UNSEALED, "\xef\xbbTAIL"),
};

static tailseal_verdict open_in_two_pieces(const char *input, size_t size, size_t split)
{
    tailseal_reader *reader = tailseal_new_opener(strlen(BODY));
    tailseal_verdict verdict = TAILSEAL_INTACT;
    size_t body_size = 0;
    CHECK(tailseal_feed(reader, input, split) == TAILSEAL_OK);
    CHECK(tailseal_feed(reader, input + split, size - split) == TAILSEAL_OK);
    CHECK(tailseal_body(reader, &body_size) == NULL);
    CHECK(tailseal_finish(reader, &verdict) == TAILSEAL_OK);
    const unsigned char *body = tailseal_body(reader, &body_size);
    CHECK((body != NULL) == (verdict == TAILSEAL_INTACT));
    CHECK(body == NULL || memcmp(body, BODY, body_size) == 0);
    tailseal_free(reader);
    return verdict;
}

static void test_examples_split_at_every_byte(void)
{
    for (size_t i = 0; i < sizeof EXAMPLES / sizeof *EXAMPLES; i++) {
        for (size_t split = 0; split <= EXAMPLES[i].size; split++) {
            tailseal_verdict got = open_in_two_pieces(EXAMPLES[i].input, EXAMPLES[i].size, split);
            if (got != EXAMPLES[i].verdict) {
                (void)fprintf(stderr, "example %zu, split at %zu: %s\n", i, split,
                              tailseal_verdict_name(got));
            }
            CHECK(got == EXAMPLES[i].verdict);
        }
    }
}

static void test_every_cut_is_truncated(void)
{
    for (size_t size = 0; size < strlen(ENVELOPE); size++) {
        CHECK(open_in_two_pieces(ENVELOPE, size, 0) == TAILSEAL_TRUNCATED);
    }
}

static void test_passing_the_limit_gives_no_verdict(void)
{
    tailseal_reader *reader = tailseal_new_opener(strlen(BODY) - 1);
    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    size_t size = 0;
    CHECK(tailseal_feed(reader, ENVELOPE, strlen(ENVELOPE)) == TAILSEAL_TOO_LARGE);
    CHECK(tailseal_finish(reader, &verdict) == TAILSEAL_TOO_LARGE);
    CHECK(tailseal_body(reader, &size) == NULL);
    tailseal_free(reader);
}

static void test_seal_writes_the_one_encoding(void)
{
    tailseal_frame frame;
    CHECK(tailseal_seal(BODY, strlen(BODY), &frame) == TAILSEAL_OK);
    CHECK(strcmp(frame.head, HEAD) == 0);
    CHECK(strcmp(frame.tail, END_WORDS DIGEST "\n") == 0);
}

int main(void)
{
    test_examples_split_at_every_byte();
    test_every_cut_is_truncated();
    test_passing_the_limit_gives_no_verdict();
    test_seal_writes_the_one_encoding();
    return puts("ok") == EOF;
}
