// Package tailseal shows whether all of a message arrived, unchanged. It wraps
// a body in an envelope: two lines that state its length and its SHA-256.
//
// Every input gets one [Verdict], and only [Intact] says anything about the
// body. The seal detects accidents. It does not authenticate a sender, since
// whoever can change a message can seal it again.
//
// # Envelopes
//
// [SealBytes], [OpenBytes] and [VerifyBytes] work in one call, as do
// [SealString], [OpenString] and [VerifyString]. [Seal], [Open], [Verify] and
// [Inspect] work on readers and writers.
//
// # Parts
//
// For a channel that caps the size of a message, [Split] cuts a whole into
// parts that each fit. [Join] or a [Joiner] proves the whole, or says which
// parts are missing and which are damaged.
//
// # Streams
//
// For output whose length is not known yet, [WriteStream] or a [StreamWriter]
// sends numbered frames as the data is made. A [StreamReader] reads them from
// a pipe or a file, and a [StreamReceiver] takes them as separate messages.
//
// # Errors
//
// An error either carries a verdict or is a failure to do the job, such as a
// read error. The first kind matches [ErrTruncated], [ErrAltered],
// [ErrUnsealed] or [ErrUnsupported] under [errors.Is], and [VerdictOf] names
// its verdict.
package tailseal
