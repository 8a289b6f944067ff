//! Answers the conformance runner, as "A long-lived adapter" in `spec/conformance.md` says.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStringExt;

pub fn serve(requests: impl Read, mut replies: impl Write) -> io::Result<()> {
    let mut requests = BufReader::new(requests);
    replies.write_all(b"TAILSEAL-ADAPTER/1\n")?;
    replies.flush()?;
    while !requests.fill_buf()?.is_empty() {
        let (count, length) = two_numbers(&line(&mut requests)?).ok_or_else(malformed)?;
        let arguments = (0..count)
            .map(|_| line(&mut requests).map(OsString::from_vec))
            .collect::<io::Result<_>>()?;
        // A role can stop reading early, so take all of its input first.
        let (mut input, mut output) = (Vec::new(), Vec::new());
        if io::copy(&mut requests.by_ref().take(length), &mut input)? < length {
            return Err(malformed());
        }
        let code = crate::run(arguments, &mut &input[..], &mut output);
        writeln!(replies, "{code} {}", output.len())?;
        replies.write_all(&output)?;
        replies.flush()?;
    }
    Ok(())
}

fn line(requests: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    requests.read_until(b'\n', &mut line)?;
    match line.pop() {
        Some(b'\n') => Ok(line),
        _ => Err(malformed()),
    }
}

fn two_numbers(line: &[u8]) -> Option<(u64, u64)> {
    let (first, second) = std::str::from_utf8(line).ok()?.split_once(' ')?;
    Some((first.parse().ok()?, second.parse().ok()?))
}

fn malformed() -> io::Error {
    io::Error::other("adapter: a request is cut or malformed")
}
