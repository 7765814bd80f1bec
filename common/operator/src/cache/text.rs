//! The JSON text of an object, which a cache compresses.
//!
//! The objects of one kind often differ in little more than their names. Each is therefore compressed with the first
//! one that the cache saw as its dictionary, which leaves about a tenth of a child's size.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use lz4_flex::block::{DecompressError, compress_prepend_size_with_dict, decompress_size_prepended_with_dict};
use serde::de::{DeserializeOwned, Error as _};

/// The first text that was compressed for one cache.
#[derive(Default)]
pub(crate) struct Dictionary(OnceLock<Arc<[u8]>>);

#[derive(Clone, Debug)]
pub(crate) enum Text {
    Plain(String),
    Compressed { bytes: Box<[u8]>, dictionary: Arc<[u8]> },
}

impl Text {
    pub(crate) fn compressed(&self, dictionary: &Dictionary) -> Self {
        let Self::Plain(text) = self else { return self.clone() };
        let dictionary = dictionary.0.get_or_init(|| text.as_bytes().into()).clone();
        // The bytes are copied, because shrinking them in place would fragment the heap.
        let bytes = compress_prepend_size_with_dict(text.as_bytes(), &dictionary).as_slice().into();
        Self::Compressed { bytes, dictionary }
    }

    pub(crate) fn decode<K: DeserializeOwned>(&self) -> serde_json::Result<K> {
        serde_json::from_slice(&self.bytes().map_err(serde_json::Error::custom)?)
    }

    fn bytes(&self) -> Result<Cow<'_, [u8]>, DecompressError> {
        match self {
            Self::Plain(text) => Ok(text.as_bytes().into()),
            Self::Compressed { bytes, dictionary } => {
                Ok(decompress_size_prepended_with_dict(bytes, dictionary)?.into())
            }
        }
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        matches!((self.bytes(), other.bytes()), (Ok(one), Ok(other)) if one == other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(from: usize, count: usize) -> String {
        (from..from + count).map(|number| format!("\"é{}\",", number * 7919)).collect()
    }

    /// LZ4 looks back only 64 KiB, and the largest texts here are longer than that.
    #[test]
    fn texts_of_any_size_come_back_whole() {
        let texts =
            [String::new(), "{}".into(), numbers(0, 100), numbers(50, 100), numbers(0, 20_000), numbers(9, 20_000)];
        for first in &texts {
            let dictionary = Dictionary::default();
            for text in [first].into_iter().chain(&texts) {
                assert_eq!(Text::Plain(text.clone()).compressed(&dictionary).bytes().unwrap(), text.as_bytes());
            }
        }
    }

    #[test]
    fn a_text_like_the_first_keeps_only_its_differences() {
        let dictionary = Dictionary::default();
        let [first, second] = ["a", "b"].map(|name| Text::Plain(format!("{name}{}", numbers(0, 500))));
        let compressed = [&first, &second].map(|text| text.compressed(&dictionary));
        assert!(matches!(&compressed[1], Text::Compressed { bytes, .. } if bytes.len() < 100));
        assert_eq!(compressed[1], second);
        assert_ne!(compressed[1], compressed[0]);
    }
}
