//! A frame's body: its header, and its data.

use super::id::{StreamId, ID_DIGITS};
use crate::fields::Fields;
use crate::seal_bytes;

pub(super) struct Frame<'a> {
    pub(super) id: StreamId,
    pub(super) number: u64,
    pub(super) is_last: bool,
    pub(super) data: &'a [u8],
}

impl<'a> Frame<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Option<Self> {
        let mut fields = Fields(body);
        let id = fields.literal("TAILSEAL-STREAM/1 id=")?.text(ID_DIGITS)?;
        Some(Self {
            id: id.parse().ok()?,
            number: fields.literal(" number=")?.ordinal()?,
            is_last: fields.literal(" last").is_some(),
            data: fields.literal("\n\n")?.0,
        })
    }

    /// The frame's envelope, with its final LF.
    pub(super) fn seal(&self) -> Vec<u8> {
        let Self { id, number, .. } = self;
        let mark = if self.is_last { " last" } else { "" };
        let header = format!("TAILSEAL-STREAM/1 id={id} number={number}{mark}\n\n");
        seal_bytes(&[header.as_bytes(), self.data].concat())
    }
}
