//! Streams: data that is sent while it is still being made.
//!
//! Data travels in numbered *frames*. Each is an ordinary envelope, and the last one is marked. A
//! frame's data is *released* as soon as it and all before it are proved. **Every byte released is
//! right and in its place, but only the verdict `intact` says that it was all.**
//!
//! ```
//! use std::io::{Read, Write};
//! use tailseal::stream::{Reader, Writer};
//!
//! let mut writer = Writer::new(Vec::new())?;
//! writer.write_all(b"Do not ")?;
//! writer.write_all(b"publish.\n")?;
//! let frames = writer.finish()?;
//!
//! let mut text = String::new();
//! Reader::new(&frames[..]).read_to_string(&mut text)?;
//! assert_eq!(text, "Do not publish.\n");
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! | for | a type | in one call |
//! |---|---|---|
//! | making frames | [`Writer`] | [`seal`] |
//! | frames that follow each other in a pipe or a file | [`Reader`] | [`open`], [`verify`] |
//! | frames that arrive as separate messages | [`Receiver`] | |
//!
//! A reader or a receiver allows [`LIMIT`] bytes for one frame, and as much again for the frames
//! that wait for a lower number. Frames that come in order need constant memory.

mod error;
mod fault;
mod frame;
mod id;
mod pipe;
mod receiver;
mod writer;

pub use error::StreamError;
pub use fault::Fault;
pub use id::{InvalidId, StreamId};
pub use pipe::{open, verify, Reader};
pub use receiver::{Receiver, LIMIT};
pub use writer::{seal, Writer, MAX_FRAME_DATA};
