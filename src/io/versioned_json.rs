//! The JSON envelope that all model files share: kind, version and size limit.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Larger files are rejected.
pub const MAX_MODEL_FILE_BYTES: usize = 128 << 20;
/// An unexpected `kind` is truncated to this many characters in the error message.
const MAX_KIND_LENGTH: usize = 40;

/// Why a model file was rejected.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the file is over {} MB, which is more than any model takes", MAX_MODEL_FILE_BYTES >> 20)]
    TooLarge,
    #[error("this is not a surflet model: {0}")]
    NotAModel(String),
    #[error(
        "this file holds {}, where {} is needed",
        describe_kind(actual),
        describe_kind(expected)
    )]
    WrongKind { actual: String, expected: &'static str },
    #[error(
        "this model has version {version}, and this surflet reads up to version {max_version}; update surflet"
    )]
    UnsupportedVersion { version: u64, max_version: u64 },
    #[error("the model is damaged: {0}")]
    Corrupt(String),
}

#[derive(Serialize, Deserialize)]
struct Envelope<Body> {
    kind: String,
    version: u64,
    #[serde(flatten)]
    body: Body,
}

#[derive(Deserialize)]
struct EnvelopeHeader {
    kind: String,
    version: u64,
}

/// Serializes `body` as one line of JSON, with `kind` and `version` as additional keys.
pub(crate) fn serialize_versioned(kind: &str, version: u64, body: impl Serialize) -> String {
    serde_json::to_string(&Envelope { kind: kind.into(), version, body })
        .expect("a model contains only numbers and strings")
        + "\n"
}

/// Deserializes `bytes`, which must be a model of `kind` with a version of at most `max_version`.
pub(crate) fn deserialize_versioned<Body: DeserializeOwned>(
    bytes: &[u8],
    kind: &'static str,
    max_version: u64,
) -> Result<Body, ModelError> {
    if bytes.len() > MAX_MODEL_FILE_BYTES {
        return Err(ModelError::TooLarge);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let header: EnvelopeHeader = serde_json::from_str(&text).map_err(|error| {
        match (error.is_eof() || !text.trim_end().ends_with('}')) && text.contains(kind) {
            true => ModelError::Corrupt("the file is cut short".into()),
            false => ModelError::NotAModel(error.to_string()),
        }
    })?;
    if header.kind != kind {
        return Err(ModelError::WrongKind {
            actual: header.kind.chars().take(MAX_KIND_LENGTH).collect(),
            expected: kind,
        });
    }
    if header.version > max_version {
        return Err(ModelError::UnsupportedVersion { version: header.version, max_version });
    }
    serde_json::from_str(&text).map_err(|error| ModelError::Corrupt(error.to_string()))
}

/// Returns a corrupt-model error with `message` unless `condition` is true.
pub(crate) fn ensure_valid(condition: bool, message: &str) -> Result<(), ModelError> {
    condition.then_some(()).ok_or_else(|| ModelError::Corrupt(message.into()))
}

fn describe_kind(kind: &str) -> String {
    match kind {
        "surflet-classifier" => "a classifier for Scan and Train".into(),
        "surflet-maps" => "a model for Align".into(),
        other => format!("a {other:?}"),
    }
}
