mod common;

use common::{FailOnce, Trickle};
use std::io::ErrorKind;
use tailseal::parts::{join, split, split_str, FaultKind, JoinError, Joiner, MIN_CAP};
use tailseal::Verdict::{Altered, Truncated};
use tailseal::{open_str, seal_str};

const DIGEST: &str = "1b6fe5a4ac0aa4b97a0a99f0b04937daf292060472fe48d2e0475c290b996d75";

/// A part that claims to be of the whole `Do not publish.\n`.
fn part(number: u64, count: u64, slice: &str) -> String {
    let header = format!("TAILSEAL-PART/1 number={number} count={count} bytes=16 sha256={DIGEST}");
    seal_str(&format!("{header}\n\n{slice}"))
}

fn slice_of(part: &str) -> &str {
    open_str(part).unwrap().split_once("\n\n").unwrap().1
}

fn faults(error: &JoinError) -> Vec<(usize, FaultKind)> {
    error
        .faults()
        .iter()
        .map(|fault| (fault.input, fault.kind))
        .collect()
}

/// Checks every rule of splitting, and returns the count.
fn assert_valid_split(whole: &str, cap: usize) -> usize {
    let parts = split_str(whole, cap).unwrap();
    let mut end = 0;
    for part in &parts {
        assert!(part.len() <= cap);
        end += slice_of(part).len();
        if end < whole.len() && !slice_of(part).ends_with('\n') {
            let spare = cap - part.len();
            assert!(spare <= 3, "{spare} bytes of {cap} are wasted");
            let last_that_fit = &whole.as_bytes()[end + spare - 16..end + spare];
            assert!(!last_that_fit.contains(&b'\n'));
        }
    }
    assert_eq!(join(&parts).unwrap(), whole.as_bytes());
    parts.len()
}

#[test]
fn splits_are_valid_where_the_count_gains_a_digit() {
    let lines: String = (0..300)
        .map(|width| "é😀".repeat(width % 40) + "x\n")
        .collect();
    let mut counts = Vec::new();
    for (length, _) in lines.char_indices().step_by(13) {
        if (900..1600).contains(&length) || (12_000..14_500).contains(&length) {
            counts.push(assert_valid_split(&lines[..length], MIN_CAP));
        }
    }
    for count in [9, 10, 99] {
        assert!(counts.contains(&count), "{count} is not among {counts:?}");
    }
    // A third digit costs every part a byte, so the count can jump over 100.
    assert!(counts.iter().any(|&count| count >= 100));
}

#[test]
fn parts_fit_where_the_body_length_gains_a_digit() {
    for cap in 1115..1140 {
        let longest = split(&[0xff; 3000], cap)
            .unwrap()
            .map(|part| part.len())
            .max();
        assert!((cap - 2..=cap).contains(&longest.unwrap()));
    }
}

#[test]
fn the_extremes_of_whole_and_cap() {
    assert_eq!(assert_valid_split("", MIN_CAP), 1);
    assert_eq!(assert_valid_split(&"x\n".repeat(5000), usize::MAX), 1);
    assert!(split(b"", MIN_CAP - 1).is_err());
}

#[test]
fn very_many_parts_join_in_reverse() {
    let whole: Vec<u8> = (0..=255).cycle().take(3_000_000).collect();
    let parts: Vec<_> = split(&whole, MIN_CAP).unwrap().collect();
    assert!(parts.len() > 20_000);
    assert!(join(parts.iter().rev()).unwrap() == whole);
}

#[test]
fn the_error_lists_missing_and_damaged_parts() {
    let cut = part(2, 5, "not ")[..40].to_owned();
    let error = join([part(4, 5, "lish"), cut.clone(), part(1, 5, "Do ")]).unwrap_err();
    assert_eq!(error.verdict(), Truncated);
    assert_eq!(error.missing().to_string(), "2 to 3, 5");
    assert_eq!(
        faults(&error),
        [(1, FaultKind::Damaged(open_str(&cut).unwrap_err()))]
    );
}

#[test]
fn a_huge_count_is_one_range() {
    let error = join([part(2, 999_999_999_999_999, "")]).unwrap_err();
    assert_eq!(error.missing().to_string(), "1, 3 to 999999999999999");
}

#[test]
fn with_no_input_everything_is_missing() {
    let error = Joiner::new().finish().unwrap_err();
    assert_eq!(error.to_string(), "truncated; missing parts: 1 onwards");
}

#[test]
fn the_smaller_set_is_blamed_even_if_it_comes_first() {
    let inputs = [
        part(1, 3, "Do "),
        part(1, 2, "Do not "),
        part(2, 2, "publish.\n"),
    ];
    let error = join(inputs).unwrap_err();
    assert_eq!(error.verdict(), Altered);
    assert_eq!(faults(&error), [(0, FaultKind::OtherSet)]);
}

#[test]
fn copies_that_differ_spoil_a_complete_set() {
    let error = join([part(1, 1, "Do not publish.\n"), part(1, 1, "Go.")]).unwrap_err();
    assert_eq!(error.verdict(), Altered);
    assert_eq!(faults(&error), [(1, FaultKind::Conflict { number: 1 })]);
}

#[test]
fn intact_parts_with_a_wrong_slice_fail_the_proof() {
    let error = join([part(1, 2, "Do now "), part(2, 2, "publish.\n")]).unwrap_err();
    let text = "altered; the slices do not have the stated length and SHA-256";
    assert_eq!(error.to_string(), text);
}

#[test]
fn a_header_is_read_strictly() {
    let good = part(1, 1, "Do not publish.\n");
    let changes = [
        ("number=1", "number=0"),
        ("number=1", "number=01"),
        ("number=1", "number=+1"),
        ("number=1", "number=2"),
        ("count=1", "count=1000000000000000"),
        ("bytes=16", "bytes="),
        ("sha256=1", "sha256=g"),
        ("\n\n", "\n"),
    ];
    for (from, to) in changes {
        let changed = seal_str(&open_str(&good).unwrap().replace(from, to));
        let error = join([changed]).unwrap_err();
        assert_eq!(faults(&error), [(0, FaultKind::NotAPart)], "{to}");
    }
}

#[test]
fn the_limit_counts_each_slice_once() {
    let (first, second) = (part(1, 2, "Do not "), part(2, 2, "publish.\n"));
    for (limit, fits) in [(16, true), (15, false)] {
        let mut joiner = Joiner::new();
        joiner.add_from(Trickle(first.as_bytes()), limit).unwrap();
        joiner.add_from(first.as_bytes(), limit).unwrap();
        assert_eq!(joiner.add_from(second.as_bytes(), limit).is_ok(), fits);
    }
}

#[test]
fn an_input_past_the_limit_changes_nothing() {
    let mut joiner = Joiner::new();
    for slice in ["Do not publish!\n".to_owned(), "x".repeat(1000)] {
        let error = joiner.add_from(part(1, 1, &slice).as_bytes(), 15);
        let text = "the parts are over the limit of 15 bytes";
        assert_eq!(error.unwrap_err().to_string(), text);
    }
    joiner.add(part(1, 1, "Do not publish.\n"));
    assert_eq!(joiner.finish().unwrap(), b"Do not publish.\n");
}

#[test]
fn a_read_error_is_not_a_cut() {
    let mut joiner = Joiner::new();
    assert!(joiner
        .add_from(FailOnce(Some(ErrorKind::Other)), 16)
        .is_err());
    assert_eq!(joiner.faults(), []);
}
