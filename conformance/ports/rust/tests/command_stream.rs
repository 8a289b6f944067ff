mod common;

use common::{frame, frame_of, run, run_on_files, start, ID};
use std::io::{Read, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;
use tailseal::stream::LIMIT;

#[test]
fn data_passes_at_once_and_a_killed_writer_leaves_a_truncated_stream() {
    let mut sealer = start(&["seal", "--stream"]);
    let mut opener = start(&["open", "--stream"]);
    let (mut frames, mut pipe) = (sealer.stdout.take().unwrap(), opener.stdin.take().unwrap());
    thread::spawn(move || std::io::copy(&mut frames, &mut pipe));
    let mut output = opener.stdout.take().unwrap();
    let (sender, released) = mpsc::channel();
    thread::spawn(move || {
        let mut data = [0; 7];
        output.read_exact(&mut data).unwrap();
        sender.send(data)
    });

    sealer
        .stdin
        .as_mut()
        .unwrap()
        .write_all(b"Do not ")
        .unwrap();
    let released = released.recv_timeout(Duration::from_secs(30));
    sealer.kill().unwrap();
    sealer.wait().unwrap();
    let end = opener.wait_with_output().unwrap();
    assert_eq!(released, Ok(*b"Do not "));
    assert_eq!(end.status.code(), Some(20));
    assert_eq!(
        end.stderr,
        b"tailseal-rust: truncated; missing frames: 2 onwards\n"
    );
}

#[test]
fn what_seal_writes_is_intact() {
    let data: Vec<u8> = (0..=255).cycle().take(3_000_000).collect();
    let sealed = run(&["seal", "--stream"], &data);
    assert_eq!(sealed.code, 0);
    for (role, output) in [("open", &data[..]), ("verify", b"")] {
        let run = run(&[role, "--stream"], &sealed.stdout);
        assert_eq!((run.code, &*run.stderr), (0, ""));
        assert!(run.stdout == output);
    }
}

#[test]
fn join_names_the_faults_the_id_and_the_missing_frames() {
    let messages = [frame(1, "a"), "Go.".into(), frame(4, "d")];
    let run = run_on_files(&["join", "--stream"], &messages);
    assert_eq!((run.code, run.stdout), (20, b"a".to_vec()));
    let lines = [
        "1: unsealed",
        &format!("took the stream {ID}"),
        "truncated; missing frames: 2 to 3, 5 onwards",
    ];
    assert_eq!(
        run.stderr,
        lines
            .map(|line| format!("tailseal-rust: {line}\n"))
            .concat()
    );
}

#[test]
fn join_with_an_id_passes_over_an_older_stream() {
    let messages = [
        frame_of("0".repeat(16), "1 last", "old"),
        frame("1 last", "new"),
    ];
    let run = run_on_files(&["join", "--stream", "--id", ID], &messages);
    assert_eq!((run.code, run.stdout), (0, b"new".to_vec()));
}

#[test]
fn a_passed_limit_stops_open_but_not_join() {
    let messages = [frame(1, &"x".repeat(LIMIT)), frame("1 last", "Go.")];
    let opened = run(&["open", "--stream"], messages.concat().as_bytes());
    let joined = run_on_files(&["join", "--stream"], &messages);
    for (run, code, output) in [(opened, 1, ""), (joined, 0, "Go.")] {
        assert_eq!((run.code, &*run.stdout), (code, output.as_bytes()));
        assert!(run.stderr.contains("over the limit of 16777216 bytes"));
    }
}

#[test]
fn a_closed_output_is_a_failure_that_names_it() {
    for role in ["seal", "open"] {
        let mut child = start(&[role, "--stream"]);
        drop(child.stdout.take());
        // Another test's child can hold the pipe for a moment, so send more than a pipe takes.
        let input = frame("1 last", &"x".repeat(4 << 20));
        // The command may exit without reading all, so this write is allowed to fail.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let end = child.wait_with_output().unwrap();
        assert_eq!(end.status.code(), Some(1));
        assert!(end
            .stderr
            .starts_with(b"tailseal-rust: cannot write standard output: "));
    }
}
