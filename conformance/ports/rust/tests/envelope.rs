mod common;

use common::{FailOnce, BODY, MESSAGE};
use std::io::{ErrorKind, Read};
use tailseal::Verdict::{self, Altered, Intact, Truncated, Unsealed, Unsupported};
use tailseal::{open, read_body, seal, verify, Blocking};

const EMPTY_MESSAGE: &[u8] = b"TAILSEAL/1 BEGIN bytes=0\n\n\nTAILSEAL/1 END bytes=0 \
    sha256=e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n";

#[track_caller]
fn assert_at_every_split(verdict: Verdict, input: &[u8]) {
    for split in 0..=input.len() {
        let (head, tail) = input.split_at(split);
        let actual = verify(head.chain(tail)).unwrap();
        assert_eq!(actual, verdict, "{} at {split}", input.escape_ascii());
    }
}

#[test]
fn examples_from_the_spec() {
    let before_digest = &MESSAGE[..MESSAGE.len() - 65];
    assert_at_every_split(Intact, MESSAGE);
    assert_at_every_split(Intact, EMPTY_MESSAGE);
    assert_at_every_split(Truncated, b"\xef\xbb");
    assert_at_every_split(Truncated, &[before_digest, b"1b6F"].concat());
    assert_at_every_split(Altered, &[before_digest, b"1b6e"].concat());
    assert_at_every_split(Altered, b"TAILSEAL/1 BEGIN bytes=016");
    assert_at_every_split(Altered, b"TAILSEAL/1 BEGIN bytes=16\r");
    assert_at_every_split(Altered, b"TAILSEAL/1.1");
    assert_at_every_split(Altered, b"see TAILSEAL/2");
    assert_at_every_split(Altered, b"TAILTAILSEAL/");
    assert_at_every_split(Altered, b"T\0A\0I\0L\0S\0E\0A\0L\0/");
    assert_at_every_split(Unsupported, b"TAILSEAL/12");
    assert_at_every_split(Unsupported, b"\xef\xbb\xbf\nTAILSEAL/01");
    assert_at_every_split(Unsealed, BODY);
    assert_at_every_split(Unsealed, b"TAILSEAL\n");
    assert_at_every_split(Unsealed, b"\xef\xbbTAIL");
}

#[test]
fn every_cut_before_the_final_lf_is_truncated() {
    for cut in 0..MESSAGE.len() - 1 {
        assert_at_every_split(Truncated, &MESSAGE[..cut]);
    }
}

#[test]
fn a_length_has_one_to_fifteen_digits() {
    assert_at_every_split(Altered, b"TAILSEAL/1 BEGIN bytes=\n");
    assert_at_every_split(Truncated, b"TAILSEAL/1 BEGIN bytes=999999999999999\n\n");
    assert_at_every_split(Altered, b"TAILSEAL/1 BEGIN bytes=1000000000000000");
}

#[test]
fn only_a_bom_and_padding_may_stand_outside() {
    assert_at_every_split(Intact, &[b"\xef\xbb\xbf \t\r\n", MESSAGE, b" \r"].concat());
    assert_at_every_split(Altered, &[b"\xef\xbb", MESSAGE].concat());
    assert_at_every_split(Altered, &[MESSAGE, b"\x0c"].concat());
}

#[test]
fn seal_writes_the_one_encoding() {
    for (body, expected) in [(BODY, MESSAGE), (b"", EMPTY_MESSAGE)] {
        let mut message = Vec::new();
        seal(body, &mut message).unwrap();
        assert_eq!(message, expected);
    }
}

#[test]
fn open_releases_only_an_intact_body() {
    assert_eq!(open(MESSAGE, 16).unwrap(), Ok(BODY.to_vec()));
    assert_eq!(open(MESSAGE.chain(BODY), 16).unwrap(), Err(Altered));
}

#[test]
fn the_limit_counts_body_bytes_that_arrived() {
    assert!(open(MESSAGE, 15).is_err());
    assert_eq!(open(&MESSAGE[..30], 15).unwrap(), Err(Truncated));
    assert!(read_body(BODY, 15).is_err());
    assert_eq!(read_body(BODY, 16).unwrap(), BODY);
}

#[test]
fn a_failed_read_is_never_the_end() {
    for split in 0..=MESSAGE.len() {
        let (head, tail) = MESSAGE.split_at(split);
        let failing = |kind| Blocking(head.chain(FailOnce(Some(kind))).chain(tail));
        assert_eq!(verify(failing(ErrorKind::WouldBlock)).unwrap(), Intact);
        assert_eq!(verify(failing(ErrorKind::Interrupted)).unwrap(), Intact);
        assert!(verify(failing(ErrorKind::Other)).is_err());
    }
}
