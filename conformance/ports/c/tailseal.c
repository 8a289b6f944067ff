#include "tailseal.h"

#include "buffer.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BOM "\xEF\xBB\xBF"
#define MAGIC "TAILSEAL/"
#define BEGIN_WORDS " BEGIN bytes="
#define MAX_LENGTH UINT64_C(999999999999999)

enum { DIGEST_BYTES = 32, DIGEST_DIGITS = 2 * DIGEST_BYTES };

static const char WIDE_MAGIC[] = "T\0A\0I\0L\0S\0E\0A\0L\0/";

typedef enum {
    IN_BOM,
    IN_LEADING_PAD,
    IN_MAGIC,
    AT_VERSION,
    AFTER_VERSION,
    IN_BEGIN_WORDS,
    IN_LENGTH,
    AT_BLANK_LINE,
    IN_BODY,
    IN_END_LINE,
    IN_TRAILING_PAD,
    SEEKING_TRACE,
    FOUND_ALTERED,
    FOUND_UNSUPPORTED,
} reader_state;

struct tailseal_reader {
    reader_state state;
    tailseal_status status;
    bool finished;
    bool holds_body;
    size_t matched;      /* bytes of the current state's text so far */
    size_t wide_matched; /* the same for WIDE_MAGIC, while seeking a trace */
    uint64_t length;
    uint64_t unread_body;
    EVP_MD_CTX *hash;
    byte_buffer body;
    size_t end_line_size;
    char end_line[TAILSEAL_FRAME_CAPACITY];
};

/* <ctype.h> depends on the locale, and its idea of space includes form feed. */
static bool is_pad(unsigned char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static bool is_digit(unsigned char byte)
{
    return byte >= '0' && byte <= '9';
}

static unsigned char lower_hex(unsigned char byte)
{
    return byte >= 'A' && byte <= 'F' ? (unsigned char)(byte - 'A' + 'a') : byte;
}

/* Writes the LF that follows the body and then the end line, and returns their size. */
static size_t format_end_line(char *line, uint64_t length, const unsigned char *digest)
{
    static const char hex[] = "0123456789abcdef";
    size_t size = (size_t)snprintf(line, TAILSEAL_FRAME_CAPACITY,
                                   "\n" MAGIC "1 END bytes=%" PRIu64 " sha256=", length);
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        line[size++] = hex[digest[i] >> 4];
        line[size++] = hex[digest[i] & 0xF];
    }
    line[size] = '\0';
    return size;
}

static void enter(tailseal_reader *reader, reader_state state)
{
    reader->state = state;
    reader->matched = 0;
}

/* Moves one byte along text, and enters next at its end. False on a mismatch. */
static bool match(tailseal_reader *reader, unsigned char byte, const char *text, reader_state next)
{
    if (byte != (unsigned char)text[reader->matched]) {
        return false;
    }
    if (text[++reader->matched] == '\0') {
        enter(reader, next);
    }
    return true;
}

static void require(tailseal_reader *reader, unsigned char byte, const char *text, reader_state next)
{
    if (!match(reader, byte, text, next)) {
        enter(reader, FOUND_ALTERED);
    }
}

/* Each read_ function takes input that is not empty, and returns how much of it was used.
 * One that uses none has changed the state, so that the next state sees the same byte. */

static size_t read_bom(tailseal_reader *reader, unsigned char byte)
{
    if (match(reader, byte, BOM, IN_LEADING_PAD)) {
        return 1;
    }
    enter(reader, reader->matched == 0 ? IN_LEADING_PAD : SEEKING_TRACE);
    return 0;
}

static size_t read_pad(tailseal_reader *reader, const unsigned char *input, size_t size,
                       reader_state next)
{
    size_t used = 0;
    while (used < size && is_pad(input[used])) {
        used++;
    }
    if (used < size) {
        enter(reader, next);
    }
    return used;
}

static size_t read_magic(tailseal_reader *reader, unsigned char byte)
{
    if (match(reader, byte, MAGIC, AT_VERSION)) {
        return 1;
    }
    /* The search inherits the bytes just matched: a lone T may start the wide trace. */
    reader->wide_matched = reader->matched == 1 ? 1 : 0;
    reader->state = SEEKING_TRACE;
    return 0;
}

static size_t read_version(tailseal_reader *reader, unsigned char byte)
{
    if (byte == '1') {
        enter(reader, AFTER_VERSION);
    } else {
        enter(reader, is_digit(byte) ? FOUND_UNSUPPORTED : FOUND_ALTERED);
    }
    return 1;
}

static size_t read_length(tailseal_reader *reader, unsigned char byte)
{
    bool has_digits = reader->matched > 0;
    bool is_complete = (has_digits && reader->length == 0) || reader->length > MAX_LENGTH / 10;
    if (is_digit(byte) && !is_complete) {
        reader->length = reader->length * 10 + (uint64_t)(byte - '0');
        reader->matched++;
    } else if (byte == '\n' && has_digits) {
        reader->unread_body = reader->length;
        enter(reader, AT_BLANK_LINE);
    } else {
        enter(reader, FOUND_ALTERED);
    }
    return 1;
}

static void end_body(tailseal_reader *reader)
{
    unsigned char digest[DIGEST_BYTES];
    if (!EVP_DigestFinal_ex(reader->hash, digest, NULL)) {
        reader->status = TAILSEAL_HASH_FAILED;
        return;
    }
    reader->end_line_size = format_end_line(reader->end_line, reader->length, digest);
    enter(reader, IN_END_LINE);
}

static size_t read_body(tailseal_reader *reader, const unsigned char *input, size_t size)
{
    if (reader->unread_body == 0) {
        end_body(reader);
        return 0;
    }
    size_t used = size < reader->unread_body ? size : (size_t)reader->unread_body;
    reader->unread_body -= used;
    if (!EVP_DigestUpdate(reader->hash, input, used)) {
        reader->status = TAILSEAL_HASH_FAILED;
    } else if (reader->holds_body) {
        reader->status = buffer_append(&reader->body, input, used);
    }
    return used;
}

static size_t read_end_line(tailseal_reader *reader, unsigned char byte)
{
    bool in_digest = reader->end_line_size - reader->matched <= DIGEST_DIGITS;
    require(reader, in_digest ? lower_hex(byte) : byte, reader->end_line, IN_TRAILING_PAD);
    return 1;
}

/* T occurs only at the start of a trace, so a failed match never has to back up. */
static size_t extend_trace(const char *trace, size_t matched, unsigned char byte)
{
    if (byte == (unsigned char)trace[matched]) {
        return matched + 1;
    }
    return byte == 'T' ? 1 : 0;
}

static size_t read_unsealed(tailseal_reader *reader, const unsigned char *input, size_t size)
{
    size_t narrow = reader->matched;
    size_t wide = reader->wide_matched;
    for (const unsigned char *at = input, *end = input + size; at < end; at++) {
        if (narrow == 0 && wide == 0) {
            at = memchr(at, 'T', (size_t)(end - at));
            if (at == NULL) {
                break;
            }
        }
        narrow = extend_trace(MAGIC, narrow, *at);
        wide = extend_trace(WIDE_MAGIC, wide, *at);
        if (narrow == sizeof MAGIC - 1 || wide == sizeof WIDE_MAGIC - 1) {
            enter(reader, FOUND_ALTERED);
            return size;
        }
    }
    reader->matched = narrow;
    reader->wide_matched = wide;
    return size;
}

static size_t read_some(tailseal_reader *reader, const unsigned char *input, size_t size)
{
    switch (reader->state) {
    case IN_BOM:
        return read_bom(reader, *input);
    case IN_LEADING_PAD:
        return read_pad(reader, input, size, IN_MAGIC);
    case IN_MAGIC:
        return read_magic(reader, *input);
    case AT_VERSION:
        return read_version(reader, *input);
    case AFTER_VERSION:
        enter(reader, is_digit(*input) ? FOUND_UNSUPPORTED : IN_BEGIN_WORDS);
        return 0;
    case IN_BEGIN_WORDS:
        require(reader, *input, BEGIN_WORDS, IN_LENGTH);
        return 1;
    case IN_LENGTH:
        return read_length(reader, *input);
    case AT_BLANK_LINE:
        require(reader, *input, "\n", IN_BODY);
        return 1;
    case IN_BODY:
        return read_body(reader, input, size);
    case IN_END_LINE:
        return read_end_line(reader, *input);
    case IN_TRAILING_PAD:
        return read_pad(reader, input, size, FOUND_ALTERED);
    case SEEKING_TRACE:
        return read_unsealed(reader, input, size);
    case FOUND_ALTERED:
    case FOUND_UNSUPPORTED:
        break;
    }
    return size;
}

static tailseal_verdict verdict_at_end(reader_state state)
{
    switch (state) {
    case IN_TRAILING_PAD:
        return TAILSEAL_INTACT;
    case SEEKING_TRACE:
        return TAILSEAL_UNSEALED;
    case FOUND_ALTERED:
        return TAILSEAL_ALTERED;
    case FOUND_UNSUPPORTED:
        return TAILSEAL_UNSUPPORTED;
    default:
        return TAILSEAL_TRUNCATED;
    }
}

tailseal_reader *tailseal_new_verifier(void)
{
    tailseal_reader *reader = malloc(sizeof *reader);
    if (reader == NULL) {
        return NULL;
    }
    *reader = (tailseal_reader){.state = IN_BOM, .status = TAILSEAL_OK, .hash = EVP_MD_CTX_new()};
    if (reader->hash == NULL || !EVP_DigestInit_ex(reader->hash, EVP_sha256(), NULL)) {
        reader->status = TAILSEAL_HASH_FAILED;
    }
    return reader;
}

tailseal_reader *tailseal_new_opener(size_t body_limit)
{
    tailseal_reader *reader = tailseal_new_verifier();
    if (reader != NULL) {
        reader->holds_body = true;
        reader->body.limit = body_limit;
    }
    return reader;
}

void tailseal_free(tailseal_reader *reader)
{
    if (reader != NULL) {
        EVP_MD_CTX_free(reader->hash);
        free(reader->body.bytes);
        free(reader);
    }
}

tailseal_status tailseal_feed(tailseal_reader *reader, const void *data, size_t size)
{
    const unsigned char *input = data;
    while (size > 0 && reader->status == TAILSEAL_OK && !reader->finished) {
        size_t used = read_some(reader, input, size);
        input += used;
        size -= used;
    }
    return reader->status;
}

bool tailseal_is_certain(const tailseal_reader *reader)
{
    return reader->state == FOUND_ALTERED || reader->state == FOUND_UNSUPPORTED;
}

tailseal_status tailseal_finish(tailseal_reader *reader, tailseal_verdict *verdict)
{
    reader->finished = true;
    if (reader->status == TAILSEAL_OK) {
        *verdict = verdict_at_end(reader->state);
    }
    return reader->status;
}

const unsigned char *tailseal_body(const tailseal_reader *reader, size_t *size)
{
    if (!reader->holds_body || !reader->finished || reader->state != IN_TRAILING_PAD) {
        *size = 0;
        return NULL;
    }
    *size = reader->body.size;
    return *size > 0 ? reader->body.bytes : (const unsigned char *)"";
}

tailseal_status tailseal_seal(const void *body, size_t size, tailseal_frame *frame)
{
    uint64_t length = size;
    if (length > MAX_LENGTH) {
        return TAILSEAL_TOO_LARGE;
    }
    unsigned char digest[DIGEST_BYTES];
    if (!EVP_Digest(body, size, digest, NULL, EVP_sha256(), NULL)) {
        return TAILSEAL_HASH_FAILED;
    }
    (void)snprintf(frame->head, sizeof frame->head, MAGIC "1" BEGIN_WORDS "%" PRIu64 "\n\n", length);
    size_t end_line_size = format_end_line(frame->tail, length, digest);
    memcpy(frame->tail + end_line_size, "\n", sizeof "\n");
    return TAILSEAL_OK;
}

/* The one-call functions live in this file because users copy it as the library's only source. */

tailseal_status tailseal_verify_buffer(const void *message, size_t size, tailseal_verdict *verdict)
{
    const unsigned char *body = NULL;
    size_t body_size = 0;
    return tailseal_open_buffer(message, size, verdict, &body, &body_size);
}

/* In an intact message only padding follows the end line, and the body lies just before it. */
static const unsigned char *find_body(const tailseal_reader *reader, const unsigned char *message,
                                      size_t size)
{
    size_t end = size;
    while (is_pad(message[end - 1])) {
        end--;
    }
    return message + (end - reader->end_line_size - (size_t)reader->length);
}

tailseal_status tailseal_open_buffer(const void *message, size_t size, tailseal_verdict *verdict,
                                     const unsigned char **body, size_t *body_size)
{
    if (body != NULL) {
        *body = NULL;
    }
    if (body_size != NULL) {
        *body_size = 0;
    }
    if ((message == NULL && size > 0) || verdict == NULL || body == NULL || body_size == NULL) {
        return TAILSEAL_NULL_ARGUMENT;
    }
    /* A verifier is enough: the caller already holds the body. */
    tailseal_reader *reader = tailseal_new_verifier();
    if (reader == NULL) {
        return TAILSEAL_NO_MEMORY;
    }
    (void)tailseal_feed(reader, message, size); /* tailseal_finish repeats any failure */
    tailseal_status status = tailseal_finish(reader, verdict);
    if (status == TAILSEAL_OK && *verdict == TAILSEAL_INTACT) {
        *body = find_body(reader, message, size);
        *body_size = (size_t)reader->length;
    }
    tailseal_free(reader);
    return status;
}

tailseal_status tailseal_seal_buffer(const void *body, size_t size, unsigned char **message,
                                     size_t *message_size)
{
    if (message != NULL) {
        *message = NULL;
    }
    if (message_size != NULL) {
        *message_size = 0;
    }
    if ((body == NULL && size > 0) || message == NULL || message_size == NULL) {
        return TAILSEAL_NULL_ARGUMENT;
    }
    tailseal_frame frame;
    /* Where size_t has 32 bits, the sum below could wrap long before the format's own limit. */
    if (size > SIZE_MAX - sizeof frame) {
        return TAILSEAL_TOO_LARGE;
    }
    tailseal_status status = tailseal_seal(body, size, &frame);
    if (status != TAILSEAL_OK) {
        return status;
    }
    size_t head_size = strlen(frame.head);
    size_t tail_size = strlen(frame.tail);
    unsigned char *sealed = malloc(head_size + size + tail_size + 1);
    if (sealed == NULL) {
        return TAILSEAL_NO_MEMORY;
    }
    memcpy(sealed, frame.head, head_size);
    if (size > 0) { /* memcpy may not be given NULL, even for no bytes */
        memcpy(sealed + head_size, body, size);
    }
    memcpy(sealed + head_size + size, frame.tail, tail_size + 1);
    *message = sealed;
    *message_size = head_size + size + tail_size;
    return TAILSEAL_OK;
}

void tailseal_free_buffer(unsigned char *message)
{
    free(message);
}

const char *tailseal_verdict_name(tailseal_verdict verdict)
{
    switch (verdict) {
    case TAILSEAL_INTACT:
        return "intact";
    case TAILSEAL_TRUNCATED:
        return "truncated";
    case TAILSEAL_ALTERED:
        return "altered";
    case TAILSEAL_UNSEALED:
        return "unsealed";
    case TAILSEAL_UNSUPPORTED:
        return "unsupported";
    }
    return "unknown verdict";
}

const char *tailseal_status_message(tailseal_status status)
{
    switch (status) {
    case TAILSEAL_OK:
        return "no failure";
    case TAILSEAL_TOO_LARGE:
        return "the body is over the size limit";
    case TAILSEAL_NO_MEMORY:
        return "out of memory";
    case TAILSEAL_HASH_FAILED:
        return "libcrypto could not compute SHA-256";
    case TAILSEAL_NULL_ARGUMENT:
        return "a required pointer is NULL";
    }
    return "unknown failure";
}
