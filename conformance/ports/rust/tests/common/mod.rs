//! What several test files need. Each of them uses only a part.
#![allow(dead_code)]

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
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
        Read::take(&mut self.0, 1).read(buffer)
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
        .env("HOME", env!("CARGO_TARGET_TMPDIR"))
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

/// Runs the command with `arguments` and then the path of a file for each of `inputs`.
/// Standard error calls those files `0`, `1` and so on.
pub fn run_on_files(arguments: &[&str], inputs: &[impl AsRef<[u8]>]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let prefix = format!("{}/", text_of(folder.path()));
    let paths: Vec<_> = (0..inputs.len())
        .map(|index| format!("{prefix}{index}"))
        .collect();
    let mut arguments = arguments.to_vec();
    for (path, input) in paths.iter().zip(inputs) {
        fs::write(path, input).unwrap();
        arguments.push(path);
    }
    let mut run = run(&arguments, b"");
    run.stderr = run.stderr.replace(&prefix, "");
    run
}

pub fn text_of(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The id in the example of `spec/stream.md`.
pub const ID: &str = "5f0c2a9e41d7b368";

/// A frame of the stream [`ID`]. `number` is such as `2` or `"2 last"`.
pub fn frame(number: impl Display, data: &str) -> String {
    frame_of(ID, number, data)
}

pub fn frame_of(id: impl Display, number: impl Display, data: &str) -> String {
    tailseal::seal_str(&format!(
        "TAILSEAL-STREAM/1 id={id} number={number}\n\n{data}"
    ))
}
