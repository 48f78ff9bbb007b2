//! The Stanford polygon format: text or binary, either byte order, cloud or mesh.

mod body;
mod header;
mod write;

pub use write::{LabeledPlyEncoder, encode_points_ply, encode_transformed_ply};

use super::ReadError;
use super::input::{InputBuffer, split_tokens};
use super::polygons::PolygonList;
use crate::cloud::{CloudBuilder, CloudError, PointCloud, RowLayout, Scalar};
use body::Record;
use header::{Element, Encoding, Header};

pub(super) fn matches_format(prefix: &[u8]) -> bool {
    split_tokens(prefix).next().is_some_and(|token| token.eq_ignore_ascii_case(b"ply"))
}

pub(super) fn read_cloud(input: &mut InputBuffer) -> Result<PointCloud, ReadError> {
    let Header { encoding, elements } = Header::read(input)?;
    let vertex_element_index =
        elements.iter().position(|element| element.name == "vertex").ok_or(CloudError::NoPoints)?;
    if elements[vertex_element_index].fields().iter().any(|field| field.name == "packed_position") {
        let advice = "export it uncompressed from your splat editor";
        return Err(ReadError::Unsupported { description: "a compressed Gaussian splat", advice });
    }
    let declared_layout = RowLayout::new(elements[vertex_element_index].fields())?;
    let stored_layout = if encoding == Encoding::Text {
        declared_layout.clone().with_coordinate_type(Scalar::F64)
    } else {
        declared_layout.clone()
    };
    let (mut builder, mut faces) = (CloudBuilder::new(stored_layout), PolygonList::default());
    builder.check_declared_row_count(elements[vertex_element_index].count, input.file_length)?;
    for (index, element) in elements.iter().enumerate() {
        if index == vertex_element_index && encoding != Encoding::Text && !element.has_lists() {
            body::copy_rows(input, element, encoding, &mut builder)?;
        } else if index == vertex_element_index {
            body::visit_records(input, element, encoding, |record| {
                Ok(builder.push(&record.values)?)
            })?;
        } else {
            body::visit_records(input, element, encoding, |record| {
                add_faces(element, record, &mut faces)
            })?;
        }
    }
    body::check_end_of_data(
        input,
        elements
            .iter()
            .rfind(|element| element.count > 0)
            .unwrap_or(&elements[vertex_element_index]),
        encoding,
    )?;
    let mut cloud = faces.attach_to(builder.finish("PLY")?)?;
    if encoding == Encoding::Text && declared_layout.get_position_accessor().scalar() == Scalar::F32
    {
        cloud.downcast_coordinates_if_safe();
    }
    Ok(cloud)
}

fn add_faces(element: &Element, record: &Record, faces: &mut PolygonList) -> Result<(), ReadError> {
    match element.name.as_str() {
        "face" => faces.add_polygon(&record.corners),
        // Strips are separated by -1.
        "tristrips" => {
            record.corners.split(|&corner| corner < 0).try_for_each(|strip| faces.add_strip(strip))
        }
        _ => Ok(()),
    }
}
