//! Stereolithography meshes, text or binary.

use std::collections::HashMap;

use super::error::format_excerpt;
use super::input::{InputBuffer, is_binary, split_keyword, split_lines};
use super::polygons::PolygonList;
use super::{ReadError, number};
use crate::cloud::{CloudBuilder, CloudError, MAX_POINT_COUNT, PointCloud, RowLayout, Scalar};

/// 80 bytes of arbitrary text, which may begin with "solid", then the facet count.
const HEADER_BYTES: usize = 84;
/// A normal, three corners and two attribute bytes.
const FACET_BYTES: usize = 50;
/// Fewer trailing bytes than this are treated as padding when detecting the format.
const MAX_PADDING_BYTES: u64 = 512;
/// The number of lines searched for the keywords of the text format.
const INSPECTED_LINE_COUNT: usize = 8;

fn read_facet_count(prefix: &[u8]) -> Option<u64> {
    prefix.get(HEADER_BYTES - 4..HEADER_BYTES).map(|count| Scalar::U32.decode(count) as u64)
}

/// The number of bytes after the declared facets, if `prefix` is a plausible binary header.
fn count_trailing_bytes(prefix: &[u8], file_length: u64) -> Option<u64> {
    let facet_count =
        read_facet_count(prefix).filter(|&facet_count| facet_count > 0 && is_binary(prefix))?;
    file_length.checked_sub(HEADER_BYTES as u64 + FACET_BYTES as u64 * facet_count)
}

pub(super) fn has_binary_length(prefix: &[u8], file_length: u64) -> bool {
    count_trailing_bytes(prefix, file_length) == Some(0)
}

pub(super) fn may_be_binary(prefix: &[u8], file_length: u64, extension: &str) -> bool {
    let is_padded = count_trailing_bytes(prefix, file_length)
        .is_some_and(|byte_count| byte_count < MAX_PADDING_BYTES);
    is_binary(prefix) && (extension == "stl" || prefix.starts_with(b"solid") || is_padded)
}

pub(super) fn is_text(prefix: &[u8]) -> bool {
    let mut keys = split_lines(prefix)
        .map(|line| split_keyword(line).0.to_ascii_lowercase())
        .take(INSPECTED_LINE_COUNT);
    !is_binary(prefix) && keys.any(|key| key == b"facet" || key == b"endsolid")
}

/// Merges corners with equal positions into one vertex, since each facet repeats its corners.
struct VertexWelder {
    index_by_position: HashMap<[u64; 3], u32>,
    vertices: CloudBuilder,
    faces: PolygonList,
    corners: Vec<i64>,
}

impl VertexWelder {
    fn new(scalar: Scalar) -> Self {
        let vertices = CloudBuilder::new(RowLayout::new_xyz().with_coordinate_type(scalar));
        Self {
            index_by_position: HashMap::new(),
            vertices,
            faces: PolygonList::default(),
            corners: Vec::new(),
        }
    }

    fn add_corner(&mut self, position: [f64; 3]) -> Result<(), ReadError> {
        let next_index = self.vertices.row_count as u32;
        let index = *self
            .index_by_position
            .entry(position.map(|value| (value + 0.0).to_bits()))
            .or_insert(next_index);
        self.corners.push(index.into());
        if index == next_index { Ok(self.vertices.push(&position)?) } else { Ok(()) }
    }

    fn end_facet(&mut self) -> Result<(), ReadError> {
        self.faces.add_polygon(&self.corners)?;
        self.corners.clear();
        Ok(())
    }
}

pub(super) fn read_binary(input: &mut InputBuffer) -> Result<PointCloud, ReadError> {
    let facet_count =
        read_facet_count(input.read_bytes(HEADER_BYTES)?).ok_or(ReadError::TruncatedHeader)?;
    let available_count =
        input.file_length.saturating_sub(HEADER_BYTES as u64) / FACET_BYTES as u64;
    if facet_count > 2 * MAX_POINT_COUNT && available_count >= facet_count {
        return Err(CloudError::TooLarge.into());
    }
    let mut welder = VertexWelder::new(Scalar::F32);
    for _ in 0..facet_count {
        let facet = input.read_bytes(FACET_BYTES)?;
        if facet.len() < FACET_BYTES || available_count < facet_count {
            return Err(ReadError::truncated("triangles", facet_count, available_count));
        }
        for corner_offset in [12, 24, 36] {
            welder
                .add_corner([0, 4, 8].map(|axis_offset| {
                    Scalar::F32.decode(&facet[corner_offset + axis_offset..])
                }))?;
        }
        welder.end_facet()?;
    }
    if input.has_more_rows(FACET_BYTES)? {
        return Err(ReadError::excess_data("triangles", facet_count));
    }
    welder.faces.attach_to(welder.vertices.finish("STL")?)
}

pub(super) fn read_text(input: &mut InputBuffer) -> Result<PointCloud, ReadError> {
    let (mut welder, mut values, mut is_in_solid) =
        (VertexWelder::new(Scalar::F64), Vec::new(), false);
    while let Some(line) = input.read_line()? {
        let (key, rest) = split_keyword(line);
        let mut error_message = None;
        match key.to_ascii_lowercase().as_slice() {
            b"vertex" => {
                values.clear();
                match (number::parse_numbers(rest, &mut values), &values[..]) {
                    (Ok(()), &[x, y, z]) => welder.add_corner([x, y, z])?,
                    (parsed, _) => {
                        error_message = parsed.err().or(Some("a vertex needs three numbers".into()))
                    }
                }
            }
            b"endloop" if welder.corners.len() < 3 => {
                error_message = Some("this facet has fewer than three corners".into())
            }
            b"endloop" => welder.end_facet()?,
            b"solid" | b"facet" | b"endsolid" if !welder.corners.is_empty() => {
                error_message = Some("the facet before it has no \"endloop\"".into());
            }
            b"solid" | b"facet" => is_in_solid = true,
            b"endsolid" => is_in_solid = false,
            b"" | b"outer" | b"endfacet" | b"color" => {}
            _ if is_in_solid => {
                error_message = Some(format!("{} is not an STL keyword", format_excerpt(key)))
            }
            _ => {}
        }
        if let Some(error_message) = error_message
            && !(is_in_solid && input.peek_bytes(1)?.is_empty())
        {
            return Err(input.create_line_error(error_message));
        }
    }
    if is_in_solid {
        return Err(ReadError::UnexpectedEnd("its \"endsolid\" line"));
    }
    welder.faces.attach_to(welder.vertices.finish("STL")?)
}
