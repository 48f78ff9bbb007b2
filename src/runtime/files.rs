//! File helpers shared by the page and the command.

use std::io::Read;

use super::FileHandle;
use super::pool::JobError;

impl FileHandle {
    /// Reads the first `max_bytes` bytes, or the whole file if it is shorter.
    pub(crate) fn read_prefix(&self, max_bytes: usize) -> Result<Vec<u8>, JobError> {
        let mut bytes = Vec::new();
        let result =
            self.open().and_then(|file| file.take(max_bytes as u64).read_to_end(&mut bytes));
        result.map(|_| bytes).map_err(|error| JobError::invalid_file(&self.name(), error))
    }
}

/// Returns `name` without its last extension.
pub fn strip_extension(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(base_name, _)| base_name)
}

/// Whether `name` is a hidden file or directory, or metadata written by a file manager.
pub fn is_system_file(name: &str) -> bool {
    name.starts_with('.')
        || ["thumbs.db", "desktop.ini", "__macosx"].contains(&&*name.to_lowercase())
}
