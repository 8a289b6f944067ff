//! Putting parts back together.
//!
//! Slices are filed by set and by number as they come, so a declared count or length costs nothing.
//! More than one set is always an error. The sets are kept apart only to blame the right inputs:
//! the set with the most parts is taken for the one that was meant.

use super::header::{Part, Set, MAX_HEADER_BYTES};
use super::{Fault, FaultKind, JoinError};
use crate::envelope::open_within;
use crate::limit::too_large;
use crate::syntax::sha256_hex;
use crate::{open_bytes, Missing, NotIntact};
use std::cmp::Reverse;
use std::collections::btree_map::{BTreeMap, Entry};
use std::collections::HashMap;
use std::io::{self, Read};

/// Returns the whole that `inputs` prove. They can be slices or strings, in any order.
///
/// Repeats do no harm, and nor do damaged inputs once every part has an intact copy.
///
/// ```
/// use tailseal::parts::{join, split};
///
/// assert_eq!(join(split(&[7; 1000], 400)?)?, [7; 1000]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn join(inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Vec<u8>, JoinError> {
    let mut joiner = Joiner::new();
    for input in inputs {
        joiner.add(input);
    }
    joiner.finish()
}

/// Does what [`join`] does, one input at a time.
///
/// ```
/// use tailseal::parts::{split, Joiner};
///
/// let parts: Vec<_> = split(&[7; 200], 400)?.collect();
/// let mut joiner = Joiner::new();
/// joiner.add(&parts[0][..50]);
/// joiner.add_from(&parts[1][..], 1 << 20)?;
/// assert_eq!(joiner.missing().to_string(), "1");
/// assert_eq!(joiner.faults()[0].input, 0);
///
/// joiner.add(&parts[0]);
/// assert_eq!(joiner.finish()?, [7; 200]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Joiner {
    sets: HashMap<Set, Arrived>,
    /// All but those of the kind `OtherSet`, which depend on what is still to come.
    faults: Vec<Fault>,
    input_count: usize,
    held_bytes: usize,
}

/// What has come of one set.
#[derive(Debug, Default)]
struct Arrived {
    slices: BTreeMap<u64, Vec<u8>>,
    inputs: Vec<usize>,
}

impl Joiner {
    /// A joiner with no inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes one input. If something is wrong with it, that shows in [`faults`](Self::faults).
    pub fn add(&mut self, input: impl AsRef<[u8]>) {
        self.record(parse(open_bytes(input.as_ref())));
    }

    /// Like [`add`](Self::add), for an input that has to be read.
    ///
    /// Fails on a read error, or if the slices held would pass `limit` bytes. The joiner is then
    /// as it was before, and the input has no index.
    pub fn add_from(&mut self, input: impl Read, limit: usize) -> io::Result<()> {
        let over_limit = || too_large(format!("the parts are over the limit of {limit} bytes"));
        let opened = open_within(input, limit.saturating_add(MAX_HEADER_BYTES))?;
        let opened = opened.ok_or_else(over_limit)?;
        let part = parse(opened.as_deref().map_err(|&error| error));
        if matches!(&part, Ok(part) if self.held_bytes_with(part) > limit) {
            return Err(over_limit());
        }
        self.record(part);
        Ok(())
    }

    /// The numbers of which no intact copy has come. Before any part has, that is "1 onwards".
    pub fn missing(&self) -> Missing {
        match self.main_set() {
            Some((set, arrived)) => {
                Missing::between(1, Some(set.count), arrived.slices.keys().copied())
            }
            None => Missing::between(1, None, [].into_iter()),
        }
    }

    /// The inputs so far that something is wrong with, in order.
    pub fn faults(&self) -> Vec<Fault> {
        let main_set = self.main_set().map(|(set, _)| set);
        let mut faults = self.faults.clone();
        for (_, other) in self.sets.iter().filter(|&(set, _)| Some(set) != main_set) {
            let kind = FaultKind::OtherSet;
            faults.extend(other.inputs.iter().map(|&input| Fault { input, kind }));
        }
        faults.sort_by_key(|fault| fault.input);
        faults
    }

    /// Returns the whole, if the inputs prove it.
    pub fn finish(self) -> Result<Vec<u8>, JoinError> {
        let mut error = JoinError {
            missing: self.missing(),
            faults: self.faults(),
            failed_proof: false,
        };
        if !error.missing.is_empty() || error.faults.iter().any(|fault| fault.kind.is_fatal()) {
            return Err(error);
        }
        let only_set = self.sets.into_iter().next();
        let (set, arrived) = only_set.expect("with no set, all parts would be missing");
        let mut whole = Vec::with_capacity(self.held_bytes);
        for slice in arrived.slices.into_values() {
            whole.extend(slice);
        }
        if whole.len() as u64 != set.bytes || sha256_hex(&whole) != set.sha256 {
            error.failed_proof = true;
            return Err(error);
        }
        Ok(whole)
    }

    fn held_bytes_with(&self, part: &Part) -> usize {
        match self.sets.get(&part.set) {
            Some(arrived) if arrived.slices.contains_key(&part.number) => self.held_bytes,
            _ => self.held_bytes + part.slice.len(),
        }
    }

    fn record(&mut self, part: Result<Part, FaultKind>) {
        let input = self.input_count;
        self.input_count += 1;
        if let Err(kind) = part.and_then(|part| self.keep_slice(input, part)) {
            self.faults.push(Fault { input, kind });
        }
    }

    fn keep_slice(&mut self, input: usize, part: Part) -> Result<(), FaultKind> {
        let Part { set, number, slice } = part;
        let arrived = self.sets.entry(set).or_default();
        match arrived.slices.entry(number) {
            Entry::Occupied(earlier) if earlier.get() == slice => {}
            Entry::Occupied(_) => return Err(FaultKind::Conflict { number }),
            Entry::Vacant(place) => {
                place.insert(slice.to_vec());
                self.held_bytes += slice.len();
            }
        }
        arrived.inputs.push(input);
        Ok(())
    }

    /// The set with the most parts, and of several such the one that came first.
    fn main_set(&self) -> Option<(&Set, &Arrived)> {
        let sets = self.sets.iter();
        sets.max_by_key(|(_, arrived)| (arrived.slices.len(), Reverse(arrived.inputs[0])))
    }
}

fn parse(opened: Result<&[u8], NotIntact>) -> Result<Part<'_>, FaultKind> {
    Part::parse(opened.map_err(FaultKind::Damaged)?).ok_or(FaultKind::NotAPart)
}
