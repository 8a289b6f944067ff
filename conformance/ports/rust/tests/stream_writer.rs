mod common;

use common::{frame_of, FailOnce, Trickle};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::mem;
use tailseal::stream::{open, seal, verify, Receiver, Writer, MAX_FRAME_DATA};
use tailseal::Verdict::Truncated;

/// Writes `pieces`, and returns the data that each `write` and then `finish` put in its frame.
fn data_of_frames(pieces: &[&[u8]]) -> Vec<Vec<u8>> {
    let mut writer = Writer::new(Vec::new()).unwrap();
    let mut messages = Vec::new();
    for mut piece in pieces.iter().copied() {
        while !piece.is_empty() {
            piece = &piece[writer.write(piece).unwrap()..];
            messages.push(mem::take(writer.get_mut()));
        }
    }
    messages.push(writer.finish().unwrap());
    let mut receiver = Receiver::new();
    let data_of = |message: Vec<u8>| match &message[..] {
        [] => Vec::new(),
        frame => receiver.receive(frame).unwrap(),
    };
    messages.into_iter().map(data_of).collect()
}

#[test]
fn frames_have_the_one_encoding() {
    let mut writer = Writer::new(Vec::new()).unwrap();
    let (id, word) = (writer.id(), String::from("not"));
    write!(writer, "Do {word} ").unwrap();
    assert_eq!(writer.write(b"").unwrap(), 0);
    writer.heartbeat().unwrap();
    let frames = [
        frame_of(id, 1, "Do not "),
        frame_of(id, 2, ""),
        frame_of(id, "3 last", ""),
    ];
    assert_eq!(writer.finish().unwrap(), frames.concat().as_bytes());
}

#[test]
fn each_stream_has_a_new_id() {
    let draw = || seal(io::empty(), io::sink()).unwrap();
    assert_ne!(draw(), draw());
}

#[test]
fn the_start_of_a_character_waits_for_the_rest() {
    let frames = data_of_frames(&[b"a\xf0", b"\x9f\x98", b"\x80b\xc3"]);
    assert_eq!(frames, [b"a", &b""[..], "😀b".as_bytes(), b"\xc3"]);
}

#[test]
fn bytes_that_cannot_start_a_character_do_not_wait() {
    for bytes in [
        &b"\xff"[..],
        b"\x80",
        b"\xc0",
        b"\xe0\x80",
        b"\xed\xa0",
        b"\xf4\x90",
    ] {
        assert_eq!(data_of_frames(&[bytes]), [bytes, b""]);
    }
}

#[test]
fn a_long_write_is_cut_between_characters_within_the_size() {
    let text = "€".repeat(MAX_FRAME_DATA);
    let frames = data_of_frames(&[text.as_bytes()]);
    assert!(frames.concat() == text.as_bytes());
    for data in frames {
        assert!(data.len() <= MAX_FRAME_DATA);
        assert!(String::from_utf8(data).is_ok());
    }
}

#[test]
fn a_buffered_output_gets_each_frame_at_once() {
    let mut writer = Writer::new(BufWriter::new(Vec::new())).unwrap();
    writer.write_all(b"Go.").unwrap();
    let expected = frame_of(writer.id(), 1, "Go.");
    assert_eq!(writer.get_mut().get_ref(), expected.as_bytes());
}

#[test]
fn a_read_error_leaves_no_last_frame() {
    let mut frames = Vec::new();
    let input = b"Do not ".chain(FailOnce(Some(ErrorKind::Other)));
    assert!(seal(input, &mut frames).is_err());
    let error = verify(&frames[..]).unwrap().unwrap_err();
    assert_eq!(error.verdict(), Truncated);
    assert_eq!(error.missing().to_string(), "2 onwards");
}

#[test]
fn an_interrupted_read_is_tried_again() {
    let (mut frames, mut data) = (Vec::new(), Vec::new());
    let input = FailOnce(Some(ErrorKind::Interrupted)).chain(Trickle("é😀".as_bytes()));
    seal(input, &mut frames).unwrap();
    assert_eq!(open(&frames[..], &mut data).unwrap(), Ok(()));
    assert_eq!(data, "é😀".as_bytes());
}

#[test]
fn after_a_failed_frame_nothing_more_is_written() {
    let (mut small, mut large) = ([0; 50], [0; 1000]);
    let mut writer = Writer::new(&mut small[..]).unwrap();
    assert_eq!(
        writer.write(b"Go.").unwrap_err().kind(),
        ErrorKind::WriteZero
    );
    *writer.get_mut() = &mut large[..];
    assert!(writer.write(b"\xc3").is_err());
    assert!(writer.heartbeat().is_err());
    assert!(writer.flush().is_err());
    let text = "the stream is broken: writing frame 1 failed";
    assert_eq!(writer.finish().unwrap_err().to_string(), text);
    assert_eq!(large, [0; 1000]);
}
