mod common;

use common::{Trickle, BODY, MESSAGE};
use std::error::Error;
use tailseal::Verdict::{Altered, Truncated};
use tailseal::{inspect, inspect_bytes, open_bytes, open_str, seal_bytes, seal_str, NotIntact};

#[test]
fn slices_and_strings_get_the_one_encoding() {
    assert_eq!(seal_bytes(BODY), MESSAGE);
    assert_eq!(seal_str("Do not publish.\n").as_bytes(), MESSAGE);
}

#[test]
fn the_body_is_found_behind_a_bom_and_padding() {
    for body in ["", "\n\n", "é€😀", &seal_str("quoted")] {
        let message = format!("\u{feff} \r\n{}\t\n", seal_str(body));
        assert_eq!(open_str(&message), Ok(body));
    }
}

#[test]
fn a_length_that_ends_inside_a_character_is_altered() {
    let message = seal_str("é").replace("bytes=2", "bytes=1");
    assert_eq!(open_str(&message).unwrap_err().verdict(), Altered);
}

#[test]
fn every_cut_has_its_counts_however_it_is_read() {
    let body_offset = "TAILSEAL/1 BEGIN bytes=16\n\n".len();
    for cut in 0..MESSAGE.len() - 1 {
        let report = inspect_bytes(&MESSAGE[..cut]);
        assert_eq!(report.verdict, Truncated);
        assert_eq!(report.declared_bytes, (cut >= body_offset).then_some(16));
        let received = cut.saturating_sub(body_offset).min(16);
        assert_eq!(report.received_bytes, received as u64);
        assert_eq!(inspect(Trickle(&MESSAGE[..cut])).unwrap(), report);
    }
}

#[test]
fn a_boxed_error_still_carries_the_verdict() {
    let error: Box<dyn Error + Send + Sync> = open_bytes(&MESSAGE[..30]).unwrap_err().into();
    let text = "the message is truncated (3 of 16 body bytes arrived)";
    assert_eq!(error.to_string(), text);
    assert_eq!(error.downcast::<NotIntact>().unwrap().verdict(), Truncated);
}
