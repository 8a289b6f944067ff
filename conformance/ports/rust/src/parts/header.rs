//! The header at the start of a part's body.

use crate::fields::Fields;
use crate::syntax::DIGEST_DIGITS;

/// No header is longer than this: its words, three numbers of 15 digits, a digest and two LFs.
pub(super) const MAX_HEADER_BYTES: usize = 156;

/// What all the parts of one split agree in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Set {
    pub(super) count: u64,
    pub(super) bytes: u64,
    /// In lower case, so that sets compare equal whatever case their headers have.
    pub(super) sha256: String,
}

impl Set {
    /// The header of part `number`, with its two LFs.
    pub(super) fn header(&self, number: u64) -> String {
        let Self {
            count,
            bytes,
            sha256,
        } = self;
        format!("TAILSEAL-PART/1 number={number} count={count} bytes={bytes} sha256={sha256}\n\n")
    }
}

pub(super) struct Part<'a> {
    pub(super) set: Set,
    pub(super) number: u64,
    pub(super) slice: &'a [u8],
}

impl<'a> Part<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Option<Self> {
        let mut fields = Fields(body);
        let number = fields.literal("TAILSEAL-PART/1 number=")?.ordinal()?;
        let count = fields.literal(" count=")?.ordinal()?;
        let bytes = fields.literal(" bytes=")?.length()?;
        let digest = fields.literal(" sha256=")?.text(DIGEST_DIGITS)?;
        let slice = fields.literal("\n\n")?.0;
        if number > count || !digest.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return None;
        }
        let sha256 = digest.to_ascii_lowercase();
        let set = Set {
            count,
            bytes,
            sha256,
        };
        Some(Self { set, number, slice })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{sha256_hex, MAX_LENGTH};

    #[test]
    fn the_longest_header_has_the_stated_size() {
        let set = Set {
            count: MAX_LENGTH,
            bytes: MAX_LENGTH,
            sha256: sha256_hex(b""),
        };
        assert_eq!(set.header(MAX_LENGTH).len(), MAX_HEADER_BYTES);
    }
}
