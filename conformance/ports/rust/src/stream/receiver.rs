//! Putting frames in order. The reader of a pipe is built on this too.
//!
//! All numbers below `next_number` have been released, and frames above it wait in `held`. Those
//! two are all that is read, so nothing grows with a frame's number or with the stream's length.
//! A frame is checked against every rule before anything changes: one that is not taken fixes
//! neither the id nor the end.

use super::frame::Frame;
use super::{Fault, StreamId};
use crate::envelope::open_within;
use crate::syntax::envelope_bytes;
use crate::{open_bytes, Missing, NotIntact, Verdict};
use std::collections::BTreeMap;
use std::io::{self, Read};

/// The most bytes in one frame's body, and in the envelopes of all frames that wait: 16 MiB each.
pub const LIMIT: usize = 16 << 20;

/// Reads a stream whose frames arrive as separate messages, in any order and with repeats.
///
/// A message with a [`Fault`] counts as not read, so go on: a resent one can still make the stream
/// whole. Only a conflict is final.
///
/// ```
/// use std::{io::Write, mem};
/// use tailseal::stream::{Receiver, Writer};
/// use tailseal::Verdict;
///
/// let mut writer = Writer::new(Vec::new())?;
/// let mut receiver = Receiver::expecting(writer.id());
/// writer.write_all(b"Do not ")?;
/// let first = mem::take(writer.get_mut());
/// writer.write_all(b"publish.")?;
/// let second = mem::take(writer.get_mut());
/// let last = writer.finish()?;
///
/// assert_eq!(receiver.receive(&second)?, b"");
/// assert!(receiver.receive(&first[..50]).is_err());
/// assert_eq!(receiver.missing().to_string(), "1, 3 onwards");
///
/// assert_eq!(receiver.receive(&first)?, b"Do not publish.");
/// assert_eq!(receiver.verdict(), Verdict::Truncated);
/// receiver.receive(&last)?;
/// assert_eq!(receiver.verdict(), Verdict::Intact);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Receiver {
    id: Option<StreamId>,
    next_number: u64,
    last_number: Option<u64>,
    held: BTreeMap<u64, Held>,
    held_bytes: usize,
    has_conflict: bool,
}

#[derive(Debug)]
struct Held {
    data: Vec<u8>,
    /// This, not the data's length, is what counts, so that empty frames cannot pile up for free.
    envelope_bytes: usize,
}

impl Default for Receiver {
    fn default() -> Self {
        Self::new()
    }
}

impl Receiver {
    /// A receiver for the stream of the first frame that it takes.
    pub fn new() -> Self {
        Self {
            id: None,
            next_number: 1,
            last_number: None,
            held: BTreeMap::new(),
            held_bytes: 0,
            has_conflict: false,
        }
    }

    /// A receiver for the stream `id`. On a shared channel, an older stream's frame can come first.
    pub fn expecting(id: StreamId) -> Self {
        Self {
            id: Some(id),
            ..Self::new()
        }
    }

    /// Takes one message, a slice or a string, and returns the data that this releases.
    ///
    /// That is empty for a repeat and for a frame that has to wait, and can be several frames' data.
    pub fn receive(&mut self, message: impl AsRef<[u8]>) -> Result<Vec<u8>, Fault> {
        match open_bytes(message.as_ref()) {
            Ok(body) if body.len() <= LIMIT => self.take(body),
            Err(error) if error.report().received_bytes <= LIMIT as u64 => {
                Err(Fault::Damaged(error))
            }
            // Even if it is damaged too: `receive_from` stops at the limit, and the two must agree.
            _ => Err(Fault::TooLarge),
        }
    }

    /// Like [`receive`](Self::receive), for a message that has to be read. Fails on a read error.
    pub fn receive_from(&mut self, message: impl Read) -> io::Result<Result<Vec<u8>, Fault>> {
        Ok(self.receive_opened(open_within(message, LIMIT)?))
    }

    /// So far: `Altered` after a conflict, `Intact` if the stream is whole, or else `Truncated`.
    pub fn verdict(&self) -> Verdict {
        if self.has_conflict {
            Verdict::Altered
        } else if self.last_number.is_some_and(|last| last < self.next_number) {
            Verdict::Intact
        } else {
            Verdict::Truncated
        }
    }

    /// The numbers to ask for again. Until the last frame has come, the final range has no end.
    pub fn missing(&self) -> Missing {
        Missing::between(
            self.next_number,
            self.last_number,
            self.held.keys().copied(),
        )
    }

    /// The stream's id: the one expected, or else that of the first frame taken.
    pub fn id(&self) -> Option<StreamId> {
        self.id
    }

    /// `opened` is `None` for a body that passed the limit.
    pub(super) fn receive_opened(
        &mut self,
        opened: Option<Result<Vec<u8>, NotIntact>>,
    ) -> Result<Vec<u8>, Fault> {
        self.take(&opened.ok_or(Fault::TooLarge)?.map_err(Fault::Damaged)?)
    }

    fn take(&mut self, body: &[u8]) -> Result<Vec<u8>, Fault> {
        let frame = Frame::parse(body).ok_or(Fault::NotAFrame)?;
        if let Some(expected) = self.id.filter(|&id| id != frame.id) {
            let found = frame.id;
            return Err(Fault::OtherStream { expected, found });
        }
        if frame.number < self.next_number || self.held.contains_key(&frame.number) {
            return Ok(Vec::new());
        }
        if self.has_conflict {
            return Err(Fault::AfterConflict);
        }
        if let Some(conflict) = self.conflict_with(&frame) {
            self.has_conflict = true;
            return Err(conflict);
        }
        let released = if frame.number == self.next_number {
            self.release(&frame)
        } else {
            self.hold(&frame, envelope_bytes(body.len()))?;
            Vec::new()
        };
        self.id = Some(frame.id);
        if frame.is_last {
            self.last_number = Some(frame.number);
        }
        Ok(released)
    }

    fn conflict_with(&self, frame: &Frame) -> Option<Fault> {
        let (last, beyond) = match self.last_number {
            Some(last) if frame.number > last => (last, frame.number),
            // The frame is no repeat, so a number that is read and higher can only be a held one.
            _ if frame.is_last => (frame.number, *self.held.keys().next_back()?),
            _ => return None,
        };
        (beyond > last).then_some(Fault::Conflict { last, beyond })
    }

    fn hold(&mut self, frame: &Frame, envelope_bytes: usize) -> Result<(), Fault> {
        if self.held_bytes + envelope_bytes > LIMIT {
            return Err(Fault::TooMuchHeld);
        }
        self.held_bytes += envelope_bytes;
        let held = Held {
            data: frame.data.to_vec(),
            envelope_bytes,
        };
        self.held.insert(frame.number, held);
        Ok(())
    }

    /// The data of `frame`, which is the next in order, and of all that waited only for it.
    fn release(&mut self, frame: &Frame) -> Vec<u8> {
        let mut released = frame.data.to_vec();
        self.next_number += 1;
        while let Some(held) = self.held.remove(&self.next_number) {
            released.extend(held.data);
            self.held_bytes -= held.envelope_bytes;
            self.next_number += 1;
        }
        released
    }
}
