//! The pieces that the headers of parts and of frames are made of.

use std::str;

const MAX_DIGITS: usize = 15;

/// What is left of a body. Each method takes one piece off its front, or returns `None`.
pub(crate) struct Fields<'a>(pub(crate) &'a [u8]);

impl<'a> Fields<'a> {
    /// Takes nothing unless all of `text` is there, so it also serves for an optional word.
    pub(crate) fn literal(&mut self, text: &str) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(text.as_bytes())?;
        Some(self)
    }

    /// The grammar's `length`: 1 to 15 digits, with no leading zero.
    pub(crate) fn length(&mut self) -> Option<u64> {
        let front = self.0.iter().take(MAX_DIGITS + 1);
        let count = front.take_while(|byte| byte.is_ascii_digit()).count();
        let digits = self.text(count)?;
        if count > MAX_DIGITS || (count > 1 && digits.starts_with('0')) {
            return None;
        }
        digits.parse().ok()
    }

    /// The grammar's `ordinal`: a `length` other than 0.
    pub(crate) fn ordinal(&mut self) -> Option<u64> {
        self.length().filter(|&number| number > 0)
    }

    /// The next `count` bytes, if they are text.
    pub(crate) fn text(&mut self, count: usize) -> Option<&'a str> {
        let text = str::from_utf8(self.0.get(..count)?).ok()?;
        self.0 = &self.0[count..];
        Some(text)
    }
}
