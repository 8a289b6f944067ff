//! Envelopes over [`Read`] and [`Write`].

use crate::limit::{body_too_large, HeldBody};
use crate::reader::{buffered, Reader};
use crate::syntax::head_and_tail;
use crate::{NotIntact, Report, Verdict};
use std::io::{self, Read, Write};

/// Gives an input of any size its verdict, in one pass and constant memory.
///
/// Fails only on a read error.
///
/// ```
/// use tailseal::{verify, Verdict};
///
/// assert_eq!(verify(&b"TAILSEAL/1 BEGIN bytes=16\n\nDo not"[..])?, Verdict::Truncated);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn verify(input: impl Read) -> io::Result<Verdict> {
    Ok(inspect(input)?.verdict)
}

/// Like [`verify`], and also counts the body's bytes.
///
/// ```
/// let report = tailseal::inspect(&b"TAILSEAL/1 BEGIN bytes=16\n\nDo not"[..])?;
/// assert_eq!((report.received_bytes, report.declared_bytes), (6, Some(16)));
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn inspect(input: impl Read) -> io::Result<Report> {
    Reader::new(buffered(input)).judge(io::sink())
}

/// Returns the body if the input is intact, and otherwise the verdict.
///
/// Fails on a read error, or once more than `limit` bytes of body have arrived.
///
/// ```
/// use tailseal::{open, seal_bytes, Verdict};
///
/// let message = seal_bytes(b"Go.");
/// assert_eq!(open(&message[..], 1024)?, Ok(b"Go.".to_vec()));
/// assert_eq!(open(&message[..40], 1024)?, Err(Verdict::Truncated));
/// assert!(open(&message[..], 2).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn open(input: impl Read, limit: usize) -> io::Result<Result<Vec<u8>, Verdict>> {
    match open_within(input, limit)? {
        Some(opened) => Ok(opened.map_err(|error| error.verdict())),
        None => Err(body_too_large(limit)),
    }
}

/// Like [`open`], but keeps the counts, and returns `None` past the limit.
pub(crate) fn open_within(
    input: impl Read,
    limit: usize,
) -> io::Result<Option<Result<Vec<u8>, NotIntact>>> {
    HeldBody::collect(limit, |body| Reader::new(buffered(input)).judge(body))
}

/// Writes the envelope of `body` and its final LF.
///
/// ```
/// let mut message = Vec::new();
/// tailseal::seal(b"Go.", &mut message)?;
/// assert!(message.starts_with(b"TAILSEAL/1 BEGIN bytes=3\n\nGo.\nTAILSEAL/1 END"));
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn seal(body: &[u8], mut output: impl Write) -> io::Result<()> {
    let (head, tail) = head_and_tail(body);
    output.write_all(head.as_bytes())?;
    output.write_all(body)?;
    output.write_all(tail.as_bytes())
}

/// Reads a body for [`seal`]. Fails on a read error, or past `limit` bytes.
///
/// ```
/// assert_eq!(tailseal::read_body(&b"Go."[..], 3)?, b"Go.");
/// assert!(tailseal::read_body(&b"Go."[..], 2).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn read_body(mut input: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut body = HeldBody::new(limit);
    io::copy(&mut input, &mut body)?;
    Ok(body.bytes)
}
