/* Runs the one-call functions on every envelope vector.
 * usage: vectors FOLDER < the lines that vectors.jq prints */
#include "check.h"
#include "tailseal.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *file;
    tailseal_verdict verdict;
    size_t body_offset;
    size_t body_size;
    bool is_for_seal;
} vector;

static size_t next_number(void)
{
    const char *field = strtok(NULL, "\t\n");
    CHECK(field != NULL);
    return strtoul(field, NULL, 10);
}

static vector parse_vector(char *line)
{
    vector parsed = {.file = strtok(line, "\t")};
    parsed.verdict = (tailseal_verdict)next_number();
    parsed.body_offset = next_number();
    parsed.body_size = next_number();
    parsed.is_for_seal = next_number() == 1;
    return parsed;
}

/* Allocates no spare byte, so that the sanitizer sees any read past the end. */
static unsigned char *read_file(const char *path, size_t *size)
{
    struct stat facts;
    CHECK(stat(path, &facts) == 0);
    *size = (size_t)facts.st_size;
    unsigned char *bytes = malloc(*size > 0 ? *size : 1);
    FILE *file = fopen(path, "rb");
    CHECK(bytes != NULL && file != NULL);
    CHECK(fread(bytes, 1, *size, file) == *size);
    CHECK(fclose(file) == 0);
    return bytes;
}

static bool verifies(const vector *expected, const unsigned char *message, size_t size)
{
    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    return tailseal_verify_buffer(message, size, &verdict) == TAILSEAL_OK &&
           verdict == expected->verdict;
}

static bool opens(const vector *expected, const unsigned char *message, size_t size)
{
    tailseal_verdict verdict = TAILSEAL_TRUNCATED;
    const unsigned char *body = NULL;
    size_t body_size = 0;
    return tailseal_open_buffer(message, size, &verdict, &body, &body_size) == TAILSEAL_OK &&
           verdict == expected->verdict && body_size == expected->body_size &&
           body == (verdict == TAILSEAL_INTACT ? message + expected->body_offset : NULL);
}

static bool seals(const vector *expected, const unsigned char *message, size_t size)
{
    const unsigned char *body = message + expected->body_offset;
    unsigned char *sealed = NULL;
    size_t sealed_size = 0;
    bool same =
        tailseal_seal_buffer(body, expected->body_size, &sealed, &sealed_size) == TAILSEAL_OK &&
        sealed_size == size && memcmp(sealed, message, size) == 0 && sealed[size] == '\0';
    tailseal_free_buffer(sealed);
    return same;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && chdir(argv[1]) == 0);
    size_t total = 0;
    size_t passed = 0;
    char line[1024];
    for (; fgets(line, sizeof line, stdin) != NULL; total++) {
        vector expected = parse_vector(line);
        size_t size = 0;
        unsigned char *message = read_file(expected.file, &size);
        if (verifies(&expected, message, size) && opens(&expected, message, size) &&
            (!expected.is_for_seal || seals(&expected, message, size))) {
            passed++;
        } else {
            (void)fprintf(stderr, "failed: %s\n", expected.file);
        }
        free(message);
    }
    (void)printf("%zu of %zu vectors passed\n", passed, total);
    return total == 0 || passed < total;
}
