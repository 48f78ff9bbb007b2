//! Writes output files, so that a regular file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

/// The absolute path that writing to `path` changes, without symbolic links. Its directory must exist.
pub fn resolve_target(path: &Path) -> Result<PathBuf> {
    /// Linux's limit, which ends a cycle of links.
    const MAX_LINK_COUNT: usize = 40;
    let resolve_path = || -> io::Result<PathBuf> {
        // A device or pipe may have no path of its own, as behind `/dev/stdout`.
        if is_special_file(path) {
            return Ok(path.into());
        }
        let follow_link = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let links = std::iter::successors(Some(std::path::absolute(path)?), follow_link);
        let target = links.take(MAX_LINK_COUNT).last().unwrap_or_default();
        let (directory, name) =
            target.parent().zip(target.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        Ok(directory.canonicalize()?.join(name))
    };
    resolve_path().with_context(|| format_write_error(path))
}

fn is_special_file(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// A file that appears at its path in [`Self::commit`], with the permissions of the file that it
/// replaces. A pipe or a device is written directly.
pub struct AtomicFile<'a> {
    path: &'a Path,
    file: BufWriter<File>,
    /// The temporary file's path and its target.
    replacement: Option<(TempPath, PathBuf)>,
}

impl<'a> AtomicFile<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        let target = resolve_target(path)?;
        let open_file = || -> io::Result<_> {
            if is_special_file(path) {
                return Ok((File::create(path)?, None));
            }
            let mut builder = tempfile::Builder::new();
            let directory = target.parent().unwrap_or(&target);
            let (file, temporary_path) = builder
                .prefix(".surflet")
                .make_in(directory, |path| File::create_new(path))?
                .into_parts();
            if let Ok(metadata) = fs::metadata(&target) {
                file.set_permissions(metadata.permissions())?;
            }
            Ok((file, Some((temporary_path, target))))
        };
        let (file, replacement) = open_file().with_context(|| format_write_error(path))?;
        Ok(Self { path, file: BufWriter::new(file), replacement })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| format_write_error(self.path))
    }

    pub fn commit(mut self) -> Result<()> {
        let persist_file =
            |(temporary_path, target): (TempPath, PathBuf)| Ok(temporary_path.persist(target)?);
        (self.file.flush().and_then(|()| self.replacement.map_or(Ok(()), persist_file)))
            .with_context(|| format_write_error(self.path))
    }
}

fn format_write_error(path: &Path) -> String {
    format!("{}: cannot write the file", path.display())
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicFile::new(path)?;
    file.write(bytes)?;
    file.commit()
}
