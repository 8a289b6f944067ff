//! The roles that take `--stream`.

use crate::files::{self, note};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use tailseal::stream::{self, Receiver, StreamError, StreamId};
use tailseal::Verdict;

pub fn verify(input: impl Read) -> io::Result<Verdict> {
    stream::verify(input).map(explain)
}

pub fn open(input: impl Read, output: impl Write) -> io::Result<Verdict> {
    stream::open(input, output).map(explain)
}

pub fn seal(input: impl Read, output: impl Write) -> io::Result<Verdict> {
    stream::seal(input, output)?;
    Ok(Verdict::Intact)
}

pub fn join(
    expected: Option<StreamId>,
    paths: &[PathBuf],
    mut output: impl Write,
) -> io::Result<Verdict> {
    let mut receiver = expected.map_or_else(Receiver::new, Receiver::expecting);
    for path in paths {
        match receiver.receive_from(files::open(path)?)? {
            Ok(data) => output.write_all(&data)?,
            Err(fault) => note(format!("{}: {fault}", path.display())),
        }
    }
    // Without `--id`, the first frame chose the stream, and the user cannot know which that was.
    if let (None, Some(id)) = (expected, receiver.id()) {
        note(format!("took the stream {id}"));
    }
    let verdict = receiver.verdict();
    match verdict {
        Verdict::Intact => {}
        Verdict::Truncated => note(format!("{verdict}; missing frames: {}", receiver.missing())),
        _ => note(verdict),
    }
    Ok(verdict)
}

fn explain(outcome: Result<(), StreamError>) -> Verdict {
    match outcome {
        Ok(()) => Verdict::Intact,
        Err(error) => {
            note(&error);
            error.verdict()
        }
    }
}
