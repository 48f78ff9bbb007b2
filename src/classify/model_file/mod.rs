//! Reads and writes the `surflet-classifier` format, which `docs/formats.md` describes.

mod conversion;
mod schema;
mod validation;

use super::ClassifierModel;
use crate::io::versioned_json::{self, ModelError};
use schema::ClassifierFile;

impl ClassifierModel {
    /// Parses the built-in model, which `surflet train --preset shipped` produces.
    pub fn load_shipped() -> Self {
        Self::from_json(include_bytes!("../shipped.json")).expect("shipped.json is a valid model")
    }

    /// Serializes the model in the format that [`Self::from_json`] reads.
    pub fn to_json(&self) -> String {
        versioned_json::serialize_versioned(
            schema::KIND,
            schema::VERSION,
            ClassifierFile::from(self),
        )
    }

    /// Parses a model file, and checks that its dimensions agree and its values are in range.
    pub fn from_json(bytes: &[u8]) -> Result<Self, ModelError> {
        let file: ClassifierFile =
            versioned_json::deserialize_versioned(bytes, schema::KIND, schema::VERSION)?;
        file.try_into()
    }
}
