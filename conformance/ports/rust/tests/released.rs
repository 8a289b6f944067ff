//! Pins the API and the command of version 0.1.0. If this file has to change, users break.

mod common;

use common::{run, BODY, MESSAGE};
use std::fmt::{Debug, Display};
use std::io::{self, Read, Write};
use std::panic::{RefUnwindSafe, UnwindSafe};
use tailseal::{Blocking, Verdict};

type Opened = io::Result<Result<Vec<u8>, Verdict>>;

/// Compiles only while the functions ask no more of a stream than `Read` or `Write`.
fn functions_take_any_stream<R: Read, W: Write>(inputs: [R; 3], output: W) -> io::Result<()> {
    let verify: fn(R) -> io::Result<Verdict> = tailseal::verify;
    let open: fn(R, usize) -> Opened = tailseal::open;
    let read_body: fn(R, usize) -> io::Result<Vec<u8>> = tailseal::read_body;
    let seal: fn(&[u8], W) -> io::Result<()> = tailseal::seal;

    let [first, second, third] = inputs;
    assert_eq!(verify(first)?, Verdict::Intact);
    assert_eq!(open(second, 16)?, Ok(BODY.to_vec()));
    seal(&read_body(third, 16)?, output)
}

#[test]
fn the_functions_and_blocking_keep_their_signatures() {
    let mut output = Blocking(Vec::new());
    functions_take_any_stream([MESSAGE, MESSAGE, BODY].map(Blocking), &mut output).unwrap();
    assert_eq!(output.0, MESSAGE);
    assert_eq!(format!("{:?}", Blocking(1)), "Blocking(1)");
}

#[test]
fn verdict_keeps_its_variants_codes_names_and_traits() {
    fn name<T>(verdict: T) -> String
    where
        T: Copy + Debug + Display + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe,
    {
        verdict.to_string()
    }

    use Verdict::*;
    for verdict in [Intact, Truncated, Altered, Unsealed, Unsupported] {
        // There is no wildcard, so a new variant stops this from compiling.
        let expected = match verdict {
            Intact => (0, "intact"),
            Truncated => (20, "truncated"),
            Altered => (21, "altered"),
            Unsealed => (22, "unsealed"),
            Unsupported => (23, "unsupported"),
        };
        assert_eq!((verdict as u8, name(verdict).as_str()), expected);
    }
    assert_eq!(std::mem::size_of::<Verdict>(), 1);
    assert_eq!(format!("{Intact:>7}"), " intact");
}

#[test]
fn passing_a_limit_keeps_its_error() {
    let from_open = tailseal::open(MESSAGE, 15).unwrap_err();
    let from_read_body = tailseal::read_body(BODY, 15).unwrap_err();
    for error in [from_open, from_read_body] {
        // Compared as text, because Rust 1.78 cannot name this kind.
        assert_eq!(format!("{:?}", error.kind()), "FileTooLarge");
        assert_eq!(error.to_string(), "the body is over the limit of 15 bytes");
    }
}

#[test]
fn the_command_keeps_its_output_for_good_input() {
    let cases = [
        ("seal", BODY, MESSAGE),
        ("open", MESSAGE, BODY),
        ("verify", MESSAGE, b""),
    ];
    for (role, input, output) in cases {
        let run = run(&[role], input);
        assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, output, ""));
    }
}

#[test]
fn the_command_keeps_its_codes_and_messages_for_bad_input() {
    let cases = [
        (&MESSAGE[..30], 20, "truncated"),
        (&MESSAGE[1..], 21, "altered"),
        (BODY, 22, "unsealed"),
        (b"TAILSEAL/2", 23, "unsupported"),
    ];
    for (input, code, name) in cases {
        for role in ["verify", "open"] {
            let run = run(&[role], input);
            assert_eq!((run.code, run.stdout), (code, vec![]));
            assert_eq!(run.stderr, format!("tailseal-rust: {name}\n"));
        }
    }
}

#[test]
fn the_command_keeps_refusing_wrong_usage() {
    for arguments in [&[][..], &["unseal"], &["verify", "file"]] {
        let run = run(arguments, MESSAGE);
        assert_eq!((run.code, run.stdout), (2, vec![]));
        let first_line = run.stderr.lines().next().unwrap();
        assert_eq!(first_line, "usage: tailseal-rust verify|open|seal < input");
    }
}
