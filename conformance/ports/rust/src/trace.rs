//! Shift-And search for both traces at once: linear on any input, and it resumes across reads.

pub(crate) const MARKER: &[u8] = b"TAILSEAL/";
const UTF16_MARKER: &[u8] = b"T\0A\0I\0L\0S\0E\0A\0L\0/";

// One bit for each byte of MARKER, then one for each byte of UTF16_MARKER.
const FIRST_BITS: u32 = 1 | (1 << MARKER.len());
const LAST_BITS: u32 = (1 << (MARKER.len() - 1)) | (1 << (MARKER.len() + UTF16_MARKER.len() - 1));
static BITS_OF_BYTE: [u32; 256] = {
    let mut table = [0; 256];
    let mut bit = 0;
    while bit < MARKER.len() + UTF16_MARKER.len() {
        let byte = match bit.checked_sub(MARKER.len()) {
            None => MARKER[bit],
            Some(index) => UTF16_MARKER[index],
        };
        table[byte as usize] |= 1 << bit;
        bit += 1;
    }
    table
};

#[derive(Default)]
pub(crate) struct TraceSearch {
    partial_matches: u32,
}

impl TraceSearch {
    /// Returns whether a trace ends in `chunk`.
    pub(crate) fn feed(&mut self, chunk: &[u8]) -> bool {
        chunk.iter().any(|&byte| {
            let candidates = (self.partial_matches << 1) | FIRST_BITS;
            self.partial_matches = candidates & BITS_OF_BYTE[usize::from(byte)];
            self.partial_matches & LAST_BITS != 0
        })
    }
}
