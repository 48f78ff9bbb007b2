//! The readers' error type. The page and the command show the same messages.

use crate::cloud::CloudError;

/// Why a file could not be read. The messages are user-facing.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the file is empty")]
    Empty,
    #[error("this is {0}, not a point cloud or mesh")]
    WrongFileType(&'static str),
    #[error("the file has no rows of numbers, and is not PLY, PCD, OBJ, STL, LAS, LAZ or E57")]
    UnrecognizedFormat,
    #[error("this is {description}, which surflet cannot use; {advice}")]
    Unsupported { description: &'static str, advice: &'static str },
    #[error("the file ends inside its header; export or copy it again")]
    TruncatedHeader,
    #[error(
        "the file ends after {actual_count} of its {declared_count} {item_name}; export or copy it again"
    )]
    Truncated { item_name: String, declared_count: u64, actual_count: u64 },
    #[error("the file ends before {0}; export or copy it again")]
    UnexpectedEnd(&'static str),
    #[error(
        "the file holds more than the {declared_count} {item_name} that its header declares; correct the header"
    )]
    ExcessData { item_name: String, declared_count: u64 },
    #[error("line {line_number}: {message}")]
    Line { line_number: u64, message: String },
    #[error("it is not clear which columns are x, y and z: {0}; name them in a header line")]
    AmbiguousColumns(&'static str),
    #[error("a face uses vertex {index}, but there are only {vertex_count} vertices")]
    MissingVertex { index: i64, vertex_count: u64 },
    #[error(transparent)]
    Cloud(#[from] CloudError),
    #[error("the file is damaged: {0}")]
    Corrupt(String),
    #[error("the file could not be read: {0}")]
    Io(#[from] std::io::Error),
}

impl ReadError {
    pub(super) fn truncated(item_name: &str, declared_count: u64, actual_count: u64) -> Self {
        Self::Truncated { item_name: item_name.into(), declared_count, actual_count }
    }

    pub(super) fn excess_data(item_name: &str, declared_count: u64) -> Self {
        Self::ExcessData { item_name: item_name.into(), declared_count }
    }

    pub(super) fn corrupt(message: impl ToString) -> Self {
        Self::Corrupt(message.to_string())
    }
}

/// Quotes and escapes the start of `bytes`, for an error message.
pub(super) fn format_excerpt(bytes: &[u8]) -> String {
    const MAX_EXCERPT_BYTES: usize = 40;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_EXCERPT_BYTES)]);
    format!("{text:?}{}", if bytes.len() > MAX_EXCERPT_BYTES { "…" } else { "" })
}
