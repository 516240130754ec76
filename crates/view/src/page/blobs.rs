//! Data for the page, in numbered pieces that it unpacks when it needs them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// The fastest, since a page is made far more often than it is sent anywhere.
const LEVEL: u8 = 1;

#[derive(Default)]
pub struct Blobs {
    pub html: String,
    count: usize,
}

impl Blobs {
    /// The number that the next piece will have.
    pub fn next(&self) -> usize {
        self.count
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> usize {
        self.html += &format!("<script type=\"text/plain\" id=\"blob{}\">", self.count);
        STANDARD.encode_string(
            miniz_oxide::deflate::compress_to_vec_zlib(bytes, LEVEL),
            &mut self.html,
        );
        self.html += "</script>\n";
        self.count += 1;
        self.count - 1
    }

    pub fn json(&mut self, value: &impl serde::Serialize) -> usize {
        self.bytes(&serde_json::to_vec(value).unwrap_or_default())
    }

    /// Each number is stored as its difference from the last, which packs far better.
    pub fn column(&mut self, numbers: impl Iterator<Item = u32>) -> usize {
        let (mut bytes, mut last) = (Vec::new(), 0);
        for number in numbers {
            bytes.extend(number.wrapping_sub(last).to_le_bytes());
            last = number;
        }
        self.bytes(&bytes)
    }
}
