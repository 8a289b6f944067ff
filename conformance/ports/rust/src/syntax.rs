//! The text that stands around a body.

use sha2::{Digest, Sha256};

/// The largest number of 15 digits.
pub(crate) const MAX_LENGTH: u64 = 999_999_999_999_999;
pub(crate) const DIGEST_DIGITS: usize = 64;

/// All that a writer puts before `body`, and all that it puts after.
pub(crate) fn head_and_tail(body: &[u8]) -> (String, String) {
    let length = body.len() as u64;
    let tail = format!("{}{}\n", end_before_digest(length), sha256_hex(body));
    (head(length), tail)
}

/// The size of the envelope of a body of `length` bytes, without the final LF.
pub(crate) fn envelope_bytes(length: usize) -> usize {
    let lines = head(length as u64).len() + end_before_digest(length as u64).len();
    length + lines + DIGEST_DIGITS
}

fn head(length: u64) -> String {
    format!("TAILSEAL/1 BEGIN bytes={length}\n\n")
}

pub(crate) fn end_before_digest(length: u64) -> String {
    format!("\nTAILSEAL/1 END bytes={length} sha256=")
}

pub(crate) fn sha256_hex(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
