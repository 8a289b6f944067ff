//! Tailseal, version 1: did all of a message arrive, unchanged?
//!
//! An *envelope* wraps a *body* of any bytes between two lines that state its length and its
//! SHA-256. Every input gets one of five [`Verdict`]s, and the body is given out only if that is
//! `intact`. The seal detects accidents. It does not authenticate a sender.
//!
//! ```
//! use tailseal::{open_str, seal_str, Verdict};
//!
//! let message = seal_str("Do not publish.\n");
//! assert_eq!(open_str(&message)?, "Do not publish.\n");
//! assert_eq!(open_str(&message[..40]).unwrap_err().verdict(), Verdict::Truncated);
//! # Ok::<(), tailseal::NotIntact>(())
//! ```
//!
//! | for | seal | open | only judge |
//! |---|---|---|---|
//! | strings | [`seal_str`] | [`open_str`] | [`inspect_str`] |
//! | slices | [`seal_bytes`] | [`open_bytes`] | [`inspect_bytes`] |
//! | `Read` and `Write` | [`seal`] | [`open`] | [`inspect`], [`verify`] |
//!
//! [`parts`] carries a message over a channel that caps a message's size. [`stream`] carries data
//! while it is still being made.
//!
//! Wrap an input or output that may be non-blocking in [`Blocking`].

#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

pub mod parts;
pub mod stream;

mod blocking;
mod envelope;
mod fields;
mod in_memory;
mod limit;
mod missing;
mod reader;
mod report;
mod syntax;
mod trace;
mod verdict;

pub use blocking::Blocking;
pub use envelope::{inspect, open, read_body, seal, verify};
pub use in_memory::{inspect_bytes, inspect_str, open_bytes, open_str, seal_bytes, seal_str};
pub use missing::{Missing, NumberRange};
pub use report::{NotIntact, Report};
pub use verdict::Verdict;

/// Runs the README's Rust examples as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
