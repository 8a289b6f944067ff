mod common;

use common::{frame, frame_of, FailOnce, ID};
use std::io::ErrorKind;
use tailseal::stream::{Fault, Receiver, LIMIT};
use tailseal::Verdict::{Altered, Intact, Truncated};
use tailseal::{open_str, seal_str};

const OTHER_ID: &str = "0000000000000001";

/// A receiver that has taken an empty frame of each of `numbers`.
fn after(numbers: &[&str]) -> Receiver {
    let mut receiver = Receiver::new();
    for number in numbers {
        receiver.receive(frame(number, "")).unwrap();
    }
    receiver
}

/// A frame whose envelope, without the final LF, has exactly `bytes` bytes.
fn frame_of_size(number: &str, bytes: usize) -> String {
    let overhead = frame(number, &"x".repeat(bytes)).len() - 1 - bytes;
    let frame = frame(number, &"x".repeat(bytes - overhead));
    assert_eq!(frame.len() - 1, bytes);
    frame
}

#[test]
fn missing_numbers_are_ranges() {
    let cases = [
        (&[][..], "1 onwards"),
        (&["1", "4"], "2 to 3, 5 onwards"),
        (&["4 last", "2"], "1, 3"),
        (&["999999999999999 last"], "1 to 999999999999998"),
        (&["2 last", "1"], "none"),
    ];
    for (numbers, missing) in cases {
        assert_eq!(after(numbers).missing().to_string(), missing);
    }
}

#[test]
fn a_repeat_is_dropped_even_if_it_differs() {
    let mut receiver = after(&["1", "3 last"]);
    for number in ["1 last", "3"] {
        assert_eq!(receiver.receive(frame(number, "other")), Ok(vec![]));
    }
    assert_eq!(receiver.receive(frame(2, "Go.")).unwrap(), b"Go.");
    assert_eq!(receiver.verdict(), Intact);
}

#[test]
fn a_conflict_is_final() {
    for (earlier, later) in [("2 last", "3"), ("3", "2 last"), ("3 last", "2 last")] {
        let mut receiver = after(&[earlier]);
        let conflict = Fault::Conflict { last: 2, beyond: 3 };
        assert_eq!(receiver.receive(frame(later, "")), Err(conflict));
        assert_eq!(receiver.receive(frame(1, "Go.")), Err(Fault::AfterConflict));
        assert_eq!(receiver.verdict(), Altered);
    }
}

#[test]
fn the_first_frame_taken_fixes_the_id() {
    let mut receiver = Receiver::new();
    let two_frames = frame_of(OTHER_ID, 1, "") + &frame_of(OTHER_ID, 2, "");
    assert!(matches!(
        receiver.receive(two_frames),
        Err(Fault::Damaged(_))
    ));
    assert_eq!(receiver.id(), None);

    receiver.receive(frame(2, "")).unwrap();
    let fault = receiver
        .receive(frame_of(OTHER_ID, "1 last", ""))
        .unwrap_err();
    assert_eq!(
        fault.to_string(),
        format!("a frame of stream {OTHER_ID}, not of {ID}")
    );
    assert_eq!(
        (receiver.id(), receiver.verdict()),
        (ID.parse().ok(), Truncated)
    );
}

#[test]
fn a_header_is_read_strictly() {
    let good = frame("1 last", "Go.");
    let changes = [
        ("STREAM/1", "STREAM/2"),
        ("id=5f", "id=5F"),
        ("id=5", "id=+"),
        ("id=5", "id="),
        ("number=1", "number=0"),
        ("number=1", "number=01"),
        (" last", " last "),
        (" last", " las"),
        ("\n\n", "\n"),
    ];
    for (from, to) in changes {
        let changed = seal_str(&open_str(&good).unwrap().replace(from, to));
        assert_eq!(
            Receiver::new().receive(changed),
            Err(Fault::NotAFrame),
            "{to}"
        );
    }
}

#[test]
fn a_message_past_the_limit_fixes_nothing() {
    let huge = frame("1 last", &"x".repeat(LIMIT));
    let mut receiver = Receiver::new();
    let huge_and_cut = &huge[..huge.len() - 2];
    for message in [&huge, huge_and_cut] {
        assert_eq!(receiver.receive(message), Err(Fault::TooLarge));
        let outcome = receiver.receive_from(message.as_bytes()).unwrap();
        assert_eq!(outcome, Err(Fault::TooLarge));
    }
    let early = frame_of_size("2 last", LIMIT + 1);
    assert_eq!(receiver.receive(early), Err(Fault::TooMuchHeld));
    assert_eq!(receiver.id(), None);
    assert_eq!(receiver.missing().to_string(), "1 onwards");
}

#[test]
fn only_frames_that_still_wait_count_as_held() {
    let mut receiver = Receiver::new();
    let second = frame_of_size("2", LIMIT);
    for _repeat in 0..2 {
        assert_eq!(receiver.receive(&second), Ok(vec![]));
    }
    assert_eq!(receiver.receive(frame(3, "")), Err(Fault::TooMuchHeld));
    assert!(receiver.receive(frame_of_size("1", LIMIT)).unwrap().len() > LIMIT);
    assert_eq!(receiver.receive(frame_of_size("4 last", LIMIT)), Ok(vec![]));
    assert_eq!(receiver.missing().to_string(), "3");
}

#[test]
fn very_many_frames_come_in_reverse() {
    let mut receiver = after(&["30001 last"]);
    let mut released = Vec::new();
    for number in (1..=30_000).rev() {
        released.extend(
            receiver
                .receive(frame(number, &number.to_string()))
                .unwrap(),
        );
    }
    let expected: String = (1..=30_000).map(|number| number.to_string()).collect();
    assert!(released == expected.as_bytes());
    assert_eq!(receiver.verdict(), Intact);
}

#[test]
fn a_read_error_is_not_a_fault() {
    let input = FailOnce(Some(ErrorKind::Other));
    assert!(Receiver::new().receive_from(input).is_err());
}
