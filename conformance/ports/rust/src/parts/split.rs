//! Cutting a whole into parts.
//!
//! The room for a slice depends on how many digits the count has, and the count depends on the
//! room. So the cuts are planned for a count of one digit, then of two, and so on until the plan's
//! count fits. Less room never moves a cut to the right, so that count has exactly the digits that
//! were planned for, and each cut was chosen from the bytes that really fit.

use super::header::Set;
use crate::seal_bytes;
use crate::syntax::{envelope_bytes, sha256_hex};
use std::error::Error;
use std::{fmt, str, vec};

/// The smallest cap that [`split`] accepts. A part's own lines take about 250 bytes of it.
///
/// ```
/// assert!(tailseal::parts::split(b"Go.", tailseal::parts::MIN_CAP).is_ok());
/// ```
pub const MIN_CAP: usize = 400;

/// Cuts `whole` into parts of at most `max_bytes` bytes each, counting the envelope and its LF.
///
/// Text is cut between characters, and after a line's end if one is near. Each part is sealed only
/// when the iterator reaches it.
///
/// ```
/// let parts = tailseal::parts::split(&[0xff; 1000], 400)?;
/// assert_eq!(parts.len(), 7);
/// for part in parts {
///     assert!(part.len() <= 400);
/// }
/// # Ok::<(), tailseal::parts::CapTooSmall>(())
/// ```
pub fn split(whole: &[u8], max_bytes: usize) -> Result<Parts<'_>, CapTooSmall> {
    if max_bytes < MIN_CAP {
        return Err(CapTooSmall { max_bytes });
    }
    let cutter = Cutter {
        whole,
        text: str::from_utf8(whole).ok(),
        // This much already holds the whole in one part, and sums near it cannot overflow.
        cap: max_bytes.min(whole.len() + MIN_CAP),
    };
    let mut set = Set {
        count: 9,
        bytes: whole.len() as u64,
        sha256: sha256_hex(whole),
    };
    let slices = loop {
        match cutter.plan(&set) {
            Some(slices) => break slices,
            None => set.count = set.count * 10 + 9,
        }
    };
    set.count = slices.len() as u64;
    Ok(Parts {
        set,
        slices: slices.into_iter(),
    })
}

/// Like [`split`], for text.
///
/// ```
/// let parts = tailseal::parts::split_str("Go.", 400)?;
/// assert!(parts[0].contains("TAILSEAL-PART/1 number=1 count=1 bytes=3 "));
/// # Ok::<(), tailseal::parts::CapTooSmall>(())
/// ```
pub fn split_str(whole: &str, max_bytes: usize) -> Result<Vec<String>, CapTooSmall> {
    let as_text = |part| String::from_utf8(part).expect("text is cut between characters");
    Ok(split(whole.as_bytes(), max_bytes)?.map(as_text).collect())
}

/// The sealed parts of one whole, in order. See [`split`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Parts<'a> {
    set: Set,
    slices: vec::IntoIter<&'a [u8]>,
}

impl Iterator for Parts<'_> {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        let slice = self.slices.next()?;
        let header = self.set.header(self.set.count - self.slices.len() as u64);
        Some(seal_bytes(&[header.as_bytes(), slice].concat()))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.slices.size_hint()
    }
}

impl ExactSizeIterator for Parts<'_> {}

/// The error for a cap below [`MIN_CAP`].
///
/// ```
/// let error = tailseal::parts::split(b"Go.", 100).unwrap_err();
/// assert_eq!(error.to_string(), "a cap of 100 bytes is too small: the least is 400");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CapTooSmall {
    max_bytes: usize,
}

impl fmt::Display for CapTooSmall {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let cap = self.max_bytes;
        write!(
            formatter,
            "a cap of {cap} bytes is too small: the least is {MIN_CAP}"
        )
    }
}

impl Error for CapTooSmall {}

struct Cutter<'a> {
    whole: &'a [u8],
    /// The whole again, if it is valid UTF-8.
    text: Option<&'a str>,
    cap: usize,
}

impl<'a> Cutter<'a> {
    /// The slices, or `None` if there would be more than `set.count`.
    fn plan(&self, set: &Set) -> Option<Vec<&'a [u8]>> {
        let largest_body = self.largest_body();
        let mut slices = Vec::new();
        let mut start = 0;
        for number in 1..=set.count {
            let room = largest_body - set.header(number).len();
            let end = self.end_of_slice(start, room);
            slices.push(&self.whole[start..end]);
            if end == self.whole.len() {
                return Some(slices);
            }
            start = end;
        }
        None
    }

    fn largest_body(&self) -> usize {
        let mut length = self.cap - envelope_bytes(0);
        // A longer body also has more digits in its lines. The 1 is the final LF.
        while envelope_bytes(length) + 1 > self.cap {
            length -= 1;
        }
        length
    }

    fn end_of_slice(&self, start: usize, room: usize) -> usize {
        let mut end = start + room;
        if end >= self.whole.len() {
            return self.whole.len();
        }
        // The spec asks for 16 bytes. An eighth of the cap keeps more lines in one piece, wastes
        // little, and is always less than the room.
        let earliest = end - self.cap / 8;
        if let Some(offset) = self.whole[earliest..end]
            .iter()
            .rposition(|&byte| byte == b'\n')
        {
            return earliest + offset + 1;
        }
        while self.text.is_some_and(|text| !text.is_char_boundary(end)) {
            end -= 1;
        }
        end
    }
}
