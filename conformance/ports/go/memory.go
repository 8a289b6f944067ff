// One-call functions for a message that is already in memory. They have no
// size limit, and drop the error of inspect because memory cannot fail to read.

package tailseal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strconv"
	"strings"
)

// SealBytes returns the envelope of body, with a final LF.
func SealBytes(body []byte) []byte {
	return sealWithHeader("", body)
}

// SealString is [SealBytes] for a string.
func SealString(body string) string {
	return string(SealBytes([]byte(body)))
}

// OpenBytes returns a copy of the body if message is intact. Otherwise it
// returns nil and an [*EnvelopeError].
func OpenBytes(message []byte) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, len(message)))
	if report, _ := inspect(bytes.NewReader(message), body); report.Verdict != Intact {
		return nil, report.Err()
	}
	return body.Bytes(), nil
}

// OpenString is [OpenBytes] for a string.
func OpenString(message string) (string, error) {
	var body strings.Builder
	body.Grow(len(message))
	if report, _ := inspect(strings.NewReader(message), &body); report.Verdict != Intact {
		return "", report.Err()
	}
	return body.String(), nil
}

// VerifyBytes gives message its verdict and counts.
func VerifyBytes(message []byte) Report {
	report, _ := inspect(bytes.NewReader(message), io.Discard)
	return report
}

// VerifyString is [VerifyBytes] for a string.
func VerifyString(message string) Report {
	report, _ := inspect(strings.NewReader(message), io.Discard)
	return report
}

// sealWithHeader seals header and data as one body, which spares a part or a
// frame from being copied twice.
func sealWithHeader(header string, data []byte) []byte {
	length := len(header) + len(data)
	message := make([]byte, 0, envelopeSize(length)+len("\n"))
	message = append(message, magic+"1"+afterVersion+strconv.Itoa(length)+afterLength...)
	bodyStart := len(message)
	message = append(append(message, header...), data...)
	digest := sha256.Sum256(message[bodyStart:])
	return append(message, endBeforeDigest(int64(length))+hex.EncodeToString(digest[:])+"\n"...)
}

// envelopeSize is the size of a body's envelope, without the final LF.
func envelopeSize(bodySize int) int {
	const fixedText = "TAILSEAL/1 BEGIN bytes=\n\n" + "\nTAILSEAL/1 END bytes= sha256="
	return len(fixedText) + 2*digitCount(bodySize) + bodySize + hex.EncodedLen(sha256.Size)
}

func digitCount(n int) int { return len(strconv.Itoa(n)) }
