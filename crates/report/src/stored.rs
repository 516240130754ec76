//! How the parts of a report that serde has no form for are stored.

use serde::{Deserialize, Deserializer};

/// One of the program's own words. Those that are read back live until it ends.
pub type Word = &'static str;

pub fn word<'de, D: Deserializer<'de>>(from: D) -> Result<Word, D::Error> {
    Ok(String::deserialize(from)?.leak())
}

pub fn details<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<(Word, String)>, D::Error> {
    let all = Vec::<(String, String)>::deserialize(from)?;
    Ok(all.into_iter().map(|(label, text)| (&*label.leak(), text)).collect())
}

/// In decimal, as every count in JSON is.
pub mod count {
    use num_bigint::BigUint;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(count: &BigUint, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(count)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<BigUint, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}

/// Of a value as JSON. It tells a damaged file from a sound one.
pub fn checksum(value: &impl serde::Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(value).unwrap_or_default())
}
