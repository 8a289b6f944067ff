//! What several test files need. Each of them uses only a part.
#![allow(dead_code)]

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, Command, Stdio};
use std::thread;

/// The example of `spec/envelope.md`, and its body.
pub const MESSAGE: &[u8] = b"TAILSEAL/1 BEGIN bytes=16\n\nDo not publish.\n\n\
    TAILSEAL/1 END bytes=16 sha256=1b6fe5a4ac0aa4b97a0a99f0b04937daf292060472fe48d2e0475c290b996d75\n";
pub const BODY: &[u8] = b"Do not publish.\n";

/// Fails one read and then ends, so a chain goes on to its next part.
pub struct FailOnce(pub Option<ErrorKind>);

impl Read for FailOnce {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), |kind| Err(kind.into()))
    }
}

/// Gives one byte for each read.
pub struct Trickle<'a>(pub &'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(1).read(buffer)
    }
}

/// How a run of the command ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Starts the command with a pipe for each standard stream.
pub fn start(arguments: &[&str]) -> Child {
    Command::new(env!("CARGO_BIN_EXE_tailseal"))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Runs the command to its end.
pub fn run(arguments: &[&str], input: &[u8]) -> Run {
    let mut child = start(arguments);
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        // The command may exit without reading, so this write is allowed to fail.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    Run {
        code: output.status.code().unwrap(),
        stdout: output.stdout,
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}
