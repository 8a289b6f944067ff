mod common;

use common::{frame, FailOnce, Trickle};
use std::io::{self, ErrorKind, Read};
use tailseal::stream::{open, verify, Reader, StreamError, LIMIT};
use tailseal::Verdict::{self, Altered, Intact, Truncated, Unsealed, Unsupported};

/// The verdict and the data released, which must not depend on the size of the reads.
fn read(input: &str) -> (Verdict, String) {
    let (mut data, mut trickled) = (Vec::new(), Vec::new());
    let outcome = open(input.as_bytes(), &mut data).unwrap();
    assert_eq!(
        open(Trickle(input.as_bytes()), &mut trickled).unwrap(),
        outcome
    );
    assert_eq!(trickled, data);
    let verdict = outcome.map_or_else(|error| error.verdict(), |()| Intact);
    (verdict, String::from_utf8(data).unwrap())
}

#[test]
fn every_cut_releases_exactly_the_frames_that_are_proved() {
    let first = frame(1, "Do not ");
    let stream = first.clone() + &frame("2 last", "publish.\n");
    for cut in 0..=stream.len() {
        let (verdict, data) = match cut + 1 {
            with_lf if with_lf < first.len() => (Truncated, ""),
            with_lf if with_lf < stream.len() => (Truncated, "Do not "),
            _ => (Intact, "Do not publish.\n"),
        };
        assert_eq!(read(&stream[..cut]), (verdict, data.into()), "{cut}");
    }
}

#[test]
fn only_the_first_envelope_can_be_unsealed_or_unsupported() {
    for (text, verdict) in [("Go.", Unsealed), ("TAILSEAL/2", Unsupported)] {
        assert_eq!(read(text), (verdict, "".into()));
        assert_eq!(read(&(frame(1, "a") + text)), (Altered, "a".into()));
    }
}

#[test]
fn only_padding_and_repeats_may_follow_a_whole_stream() {
    let last = frame("1 last", "a");
    let cases = [
        (" \r\n", Intact),
        (&last, Intact),
        ("T", Altered),
        ("\u{feff}", Altered),
    ];
    for (tail, verdict) in cases {
        assert_eq!(
            read(&format!("\u{feff}{last}{tail}")),
            (verdict, "a".into())
        );
    }
}

#[test]
fn the_reader_stops_at_damage_and_says_where() {
    let stream = frame(1, "a") + &frame(2, "?").replace('?', "!") + &frame("2 last", "b");
    assert_eq!(read(&stream), (Altered, "a".into()));
    let error = verify(stream.as_bytes()).unwrap().unwrap_err();
    let text = "altered; envelope 2: altered (49 of 49 body bytes arrived)";
    assert_eq!(error.to_string(), text);
}

#[test]
fn data_is_released_before_a_byte_more_is_read() {
    let first = frame(1, "Go.");
    let input = first.trim_end().as_bytes();
    let mut reader = Reader::new(input.chain(FailOnce(Some(ErrorKind::Other))));
    let mut data = [0; 3];
    reader.read_exact(&mut data).unwrap();
    assert_eq!(&data, b"Go.");
    assert_eq!(reader.id(), common::ID.parse().ok());
}

#[test]
fn a_verdict_is_an_error_on_every_later_read() {
    let stream = frame(2, "");
    let mut reader = Reader::new(stream.as_bytes());
    for _ in 0..2 {
        let error = reader.read(&mut [0]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidData);
        assert_eq!(error.to_string(), "truncated; missing frames: 1, 3 onwards");
        let inner = error.get_ref().unwrap().downcast_ref::<StreamError>();
        assert_eq!(inner.unwrap(), reader.error().unwrap());
    }
}

#[test]
fn a_read_error_is_final_and_no_verdict() {
    let stream = frame(1, "a") + &frame("2 last", "b");
    for split in 0..=stream.len() {
        let (head, tail) = stream.as_bytes().split_at(split);
        let failing = |kind| head.chain(FailOnce(Some(kind))).chain(tail);
        assert_eq!(verify(failing(ErrorKind::Interrupted)).unwrap(), Ok(()));

        let mut reader = Reader::new(failing(ErrorKind::WouldBlock));
        for kind in [ErrorKind::WouldBlock, ErrorKind::Other] {
            let error = io::copy(&mut reader, &mut io::sink()).unwrap_err();
            assert_eq!((error.kind(), reader.error()), (kind, None));
        }
    }
}

#[test]
fn the_limit_counts_bytes_that_arrived_and_is_no_verdict() {
    let head = "TAILSEAL/1 BEGIN bytes=999999999999999\n\n";
    assert_eq!(read(head), (Truncated, "".into()));
    let error = verify(head.as_bytes().chain(io::repeat(0))).unwrap_err();
    let text = format!("envelope 1: the body is over the limit of {LIMIT} bytes");
    assert_eq!(error.to_string(), text);

    let half = "x".repeat(LIMIT / 2);
    let error = verify((frame(2, &half) + &frame(3, &half)).as_bytes()).unwrap_err();
    assert!(error
        .to_string()
        .starts_with("envelope 2: the frames out of order"));
}

#[test]
fn a_failed_write_is_no_verdict() {
    let error = open(frame("1 last", "Go.").as_bytes(), &mut [0; 2][..]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WriteZero);
}
