//! A browser `File`, read in slices by a worker.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;
use web_sys::{File, FileReaderSync};

/// A file that a task may open. Sending the handle to a worker copies no file contents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileHandle(#[serde(with = "serde_wasm_bindgen::preserve")] pub File);

/// Slices are large because each costs a round trip to the browser process.
const SLICE_BYTES: u64 = 8 << 20;

impl FileHandle {
    pub fn name(&self) -> String {
        self.0.name()
    }

    /// Opens the file for reading. Fails outside a worker, since it needs `FileReaderSync`.
    pub fn open(&self) -> io::Result<impl Read + Seek + use<>> {
        let slice_reader = SliceReader {
            file: self.0.clone(),
            reader: FileReaderSync::new().map_err(to_io_error)?,
            position: 0,
        };
        Ok(BufReader::with_capacity(
            SLICE_BYTES.min(self.0.size() as u64 + 1) as usize,
            slice_reader,
        ))
    }
}

fn to_io_error(_: JsValue) -> io::Error {
    io::Error::other("it is a folder, or it was moved or changed after it was chosen")
}

struct SliceReader {
    file: File,
    reader: FileReaderSync,
    position: u64,
}

impl Read for SliceReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Slicing and reading cost one round trip each, which dominates the time for a small file,
        // so a file that fits in `buffer` is read without slicing.
        let (end, file_size) = (self.position + buffer.len() as u64, self.file.size() as u64);
        let slice = match self.position {
            position if position >= file_size && position > 0 => return Ok(0),
            0 if end >= file_size => self.file.clone().into(),
            position => self
                .file
                .slice_with_f64_and_f64(position as f64, end as f64)
                .map_err(to_io_error)?,
        };
        let bytes =
            Uint8Array::new(&self.reader.read_as_array_buffer(&slice).map_err(to_io_error)?.into());
        bytes.copy_to(&mut buffer[..bytes.length() as usize]);
        self.position += u64::from(bytes.length());
        Ok(bytes.length() as usize)
    }
}

impl Seek for SliceReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => (self.file.size() as u64).checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
