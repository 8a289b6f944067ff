//! Envelopes in slices and strings, in one call each.

use crate::reader::Reader;
use crate::syntax::head_and_tail;
use crate::{NotIntact, Report};
use std::io;
use std::ops::Range;

/// Returns the envelope of `body`, with its final LF.
///
/// ```
/// let message = tailseal::seal_bytes(b"\xff\x00");
/// assert!(message.starts_with(b"TAILSEAL/1 BEGIN bytes=2\n\n\xff\x00\n"));
/// ```
#[must_use]
pub fn seal_bytes(body: &[u8]) -> Vec<u8> {
    let (head, tail) = head_and_tail(body);
    [head.as_bytes(), body, tail.as_bytes()].concat()
}

/// Like [`seal_bytes`], for text. The length counts bytes, not characters.
///
/// ```
/// assert!(tailseal::seal_str("é").starts_with("TAILSEAL/1 BEGIN bytes=2\n\né\n"));
/// ```
#[must_use]
pub fn seal_str(body: &str) -> String {
    let (head, tail) = head_and_tail(body.as_bytes());
    [&head, body, &tail].concat()
}

/// Returns the body of an intact message, without copying it.
///
/// ```
/// use tailseal::{open_bytes, seal_bytes, Verdict};
///
/// let message = seal_bytes(b"Go.");
/// assert_eq!(open_bytes(&message), Ok(&b"Go."[..]));
/// assert_eq!(open_bytes(&message[..40]).unwrap_err().verdict(), Verdict::Truncated);
/// ```
pub fn open_bytes(message: &[u8]) -> Result<&[u8], NotIntact> {
    let (report, body) = judge(message);
    report.into_result().map(|()| &message[body])
}

/// Like [`open_bytes`], for text.
///
/// ```
/// assert_eq!(tailseal::open_str(&tailseal::seal_str("Go.")), Ok("Go."));
/// ```
pub fn open_str(message: &str) -> Result<&str, NotIntact> {
    let (report, body) = judge(message.as_bytes());
    // An intact body has an LF on either side, so this never cuts inside a character.
    report.into_result().map(|()| &message[body])
}

/// Returns the verdict of a message, with its counts.
///
/// ```
/// use tailseal::{inspect_bytes, seal_bytes, Verdict};
///
/// let report = inspect_bytes(&seal_bytes(b"Go."));
/// assert_eq!((report.verdict, report.received_bytes), (Verdict::Intact, 3));
/// ```
pub fn inspect_bytes(message: &[u8]) -> Report {
    judge(message).0
}

/// Like [`inspect_bytes`], for text.
///
/// ```
/// assert_eq!(tailseal::inspect_str("Go.").verdict, tailseal::Verdict::Unsealed);
/// ```
pub fn inspect_str(message: &str) -> Report {
    inspect_bytes(message.as_bytes())
}

/// Also returns where the body lies, as far as it arrived.
fn judge(message: &[u8]) -> (Report, Range<usize>) {
    let mut reader = Reader::new(message);
    let report = reader.judge(io::sink());
    let report = report.expect("neither a slice nor a sink can fail");
    let start = reader.body_offset() as usize;
    (report, start..start + report.received_bytes as usize)
}
