//! Detects files that are not point clouds, and point cloud formats that have no reader.

use super::ReadError;
use super::input::{split_lines, split_tokens};

const NON_CLOUD_SIGNATURES: [(&[u8], &str); 14] = [
    (b"\x89PNG", "a PNG image"),
    (b"\xFF\xD8\xFF", "a JPEG image"),
    (b"II*\0", "a TIFF image"),
    (b"%PDF", "a PDF document"),
    (b"PK\x03\x04", "a ZIP archive or an office document"),
    (b"\xD0\xCF\x11\xE0", "an office document"),
    (b"\x1F\x8B", "a gzip archive"),
    (b"7z\xBC\xAF", "a 7-Zip archive"),
    (b"<!doctype html", "a web page"),
    (b"<html", "a web page"),
    (b"<?xml", "an XML document"),
    (b"{", "a JSON or rich-text document"),
    (b"version https://git-lfs", "a Git LFS pointer"),
    (b"ISO-10303", "a STEP model"),
];

const UNSUPPORTED_CLOUD_SIGNATURES: [(&[u8], &str); 6] = [
    (b"glTF", "a glTF model"),
    (b"Kaydara FBX", "an FBX model"),
    (b"DRACO", "a Draco model"),
    (b"# vtk DataFile", "a VTK data set"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"ncols", "an Esri height grid"),
];

/// The error that names the file's format, if `prefix` or `extension` identifies an unsupported
/// one.
pub(super) fn detect_unsupported_format(prefix: &[u8], extension: &str) -> Option<ReadError> {
    /// The number of lines searched for a misplaced PLY signature.
    const INSPECTED_LINE_COUNT: usize = 5;
    /// The tokens on each line of a PTX header: the grid size, the scanner's pose and a 4x4 matrix.
    const PTX_TOKEN_COUNTS: [usize; 10] = [1, 1, 3, 3, 3, 3, 4, 4, 4, 4];
    let find_description = |signatures: &[(&[u8], &'static str)]| {
        let has_signature = |signature: &[u8]| {
            let head = prefix.trim_ascii_start().get(..signature.len());
            head.is_some_and(|head| head.eq_ignore_ascii_case(signature))
        };
        signatures.iter().find(|(signature, _)| has_signature(signature)).map(|entry| entry.1)
    };
    if split_lines(prefix).take(INSPECTED_LINE_COUNT).any(|line| line == b"ply") {
        return Some(ReadError::corrupt("there is other text before its first line, \"ply\""));
    }
    // OFF and PTX would parse as tables, with their faces or poses misread as points.
    let is_off = matches!(split_tokens(prefix).next(), Some(b"OFF" | b"COFF" | b"NOFF" | b"CNOFF"));
    let token_counts =
        split_lines(prefix).take(PTX_TOKEN_COUNTS.len()).map(|line| split_tokens(line).count());
    let is_ptx = token_counts.eq(PTX_TOKEN_COUNTS);
    let unsupported_format = match extension {
        _ if is_off => Some("an OFF mesh"),
        _ if is_ptx => Some("a Leica PTX scan"),
        "rcp" | "rcs" => Some("an Autodesk ReCap scan"),
        "fls" => Some("a FARO scan"),
        "splat" | "spz" | "ksplat" => Some("a packed Gaussian splat"),
        "dxf" | "dwg" => Some("an AutoCAD drawing"),
        _ => find_description(&UNSUPPORTED_CLOUD_SIGNATURES),
    };
    let advice = "export it as PLY, E57 or LAS";
    (unsupported_format.map(|description| ReadError::Unsupported { description, advice }))
        .or_else(|| find_description(&NON_CLOUD_SIGNATURES).map(ReadError::WrongFileType))
}
