//! Readers and writers of point cloud, mesh and model files.

mod e57;
mod error;
mod input;
mod las;
mod number;
mod obj;
mod pcd;
mod ply;
mod polygons;
mod record_decoder;
mod stl;
mod table;
mod unsupported;
pub mod versioned_json;
mod write_mesh;
mod xyz;

use std::io::{Read, Seek};

pub use error::ReadError;
pub use ply::{LabeledPlyEncoder, encode_points_ply, encode_transformed_ply};
pub use table::{Table, TableCell, TableRow};
pub use write_mesh::MeshFormat;

use crate::cloud::PointCloud;
use input::{InputBuffer, LOOKAHEAD_BYTES};

/// Reads a point cloud or mesh from `source`, in chunks. The format is detected from the content;
/// the extension of `file_name` is used only for formats that have no signature.
pub fn read_point_cloud(
    mut source: impl Read + Seek,
    file_name: &str,
) -> Result<PointCloud, ReadError> {
    let extension = file_name.rsplit_once('.').unwrap_or_default().1.to_ascii_lowercase();
    let file_length = source.seek(std::io::SeekFrom::End(0))?;
    source.rewind()?;
    let mut input = InputBuffer::new(&mut source, file_length);
    let prefix = input.peek_bytes(LOOKAHEAD_BYTES)?;
    if prefix.trim_ascii().is_empty() && prefix.len() < LOOKAHEAD_BYTES {
        Err(ReadError::Empty)
    } else if stl::has_binary_length(prefix, file_length) {
        stl::read_binary(&mut input)
    } else if ply::matches_format(prefix) {
        ply::read_cloud(&mut input)
    } else if las::matches_format(prefix) {
        las::read_cloud(&mut input)
    } else if e57::matches_format(prefix) {
        drop(input);
        e57::read_cloud(source, file_length)
    } else if pcd::matches_format(prefix) {
        pcd::read_cloud(&mut input)
    } else if let Some(error) = unsupported::detect_unsupported_format(prefix, &extension) {
        Err(error)
    } else if stl::is_text(prefix) {
        stl::read_text(&mut input)
    } else if stl::may_be_binary(prefix, file_length, &extension) {
        stl::read_binary(&mut input)
    } else if obj::matches_format(prefix, &extension) {
        obj::read_cloud(&mut input)
    } else {
        xyz::read_cloud(Table::from_input(input)?)
    }
}
