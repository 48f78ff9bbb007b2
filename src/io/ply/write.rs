//! Writes binary PLY.

use std::collections::HashSet;

use super::header::TYPE_NAMES;
use crate::cloud::{Field, PointCloud, RowBlock, RowLayout, Scalar};
use crate::geometry::{Class, Pose, PrimitiveType, Vec3};
use crate::util::palette::Palette;

fn encode_ply_header(
    comments: &[&str],
    fields: &[Field],
    row_count: u64,
    (triangle_count, triangle_fields): (usize, &[Field]),
) -> Vec<u8> {
    let declare_field =
        |field: &Field| format!("property {} {}", TYPE_NAMES[field.scalar as usize].1, field.name);
    let mut lines = vec!["ply".to_owned(), "format binary_little_endian 1.0".to_owned()];
    lines.extend(comments.iter().map(|comment| format!("comment {comment}")));
    lines.push(format!("element vertex {row_count}"));
    lines.extend(fields.iter().map(declare_field));
    if triangle_count > 0 {
        lines.extend([
            format!("element face {triangle_count}"),
            "property list uchar int vertex_indices".to_owned(),
        ]);
        lines.extend(triangle_fields.iter().map(declare_field));
    }
    lines.push("end_header\n".to_owned());
    lines.join("\n").into_bytes()
}

/// Encodes `points` in single precision, each followed by its values of `extra_fields`.
pub fn encode_points_ply<const N: usize>(
    extra_fields: [Field; N],
    points: impl ExactSizeIterator<Item = (Vec3, [f64; N])>,
) -> Vec<u8> {
    let fields = [Field::from_names(&["x", "y", "z"], Scalar::F32), extra_fields.into()].concat();
    let mut bytes =
        encode_ply_header(&["simulated by surflet"], &fields, points.len() as u64, (0, &[]));
    for (position, values) in points {
        fields
            .iter()
            .zip(position.iter().chain(&values))
            .for_each(|(field, &value)| field.scalar.encode(value, &mut bytes));
    }
    bytes
}

/// The fields of `layout`, renamed to be ASCII and unique, followed by `added_fields`.
fn merge_fields(layout: &RowLayout, added_fields: Vec<Field>) -> Vec<Field> {
    let mut used_names: HashSet<String> =
        added_fields.iter().map(|field| field.name.clone()).collect();
    // Many readers reject a header that is not ASCII.
    let sanitize_name = |name: &str| {
        name.chars().map(|c| if c.is_ascii_graphic() { c } else { '_' }).collect::<String>()
    };
    let source_fields = layout.fields().iter().map(|field| {
        let mut candidates = (0..).map(|attempt| match attempt {
            0 => sanitize_name(&field.name),
            1 => format!("source_{}", sanitize_name(&field.name)),
            _ => format!("source{attempt}_{}", sanitize_name(&field.name)),
        });
        Field::new(
            candidates
                .find(|name| used_names.insert(name.clone()))
                .expect("the sequence of candidate names is infinite"),
            field.scalar,
        )
    });
    source_fields.chain(added_fields).collect()
}

/// Encodes `cloud` transformed by `pose`. Coordinates are written as doubles, since they may be far
/// from the origin; normals are rotated; other properties and the faces are preserved. Each row
/// gets a `deviation` field, which `compute_deviations` returns for a transformed block.
pub fn encode_transformed_ply(
    cloud: &PointCloud,
    pose: &Pose,
    compute_deviations: impl Fn(&RowBlock) -> Vec<f32>,
) -> Vec<u8> {
    let layout = cloud.blocks[0].layout.clone().with_coordinate_type(Scalar::F64);
    let (fields, summary) =
        (merge_fields(&layout, vec![Field::new("deviation", Scalar::F32)]), &cloud.summary);
    let row_count = summary.point_count + summary.non_finite_count;
    let mut bytes = encode_ply_header(
        &["aligned by surflet"],
        &fields,
        row_count,
        (cloud.triangles.len(), &[]),
    );
    let (position, normal) = (layout.get_position_accessor(), layout.find_normal_accessor());
    for block in &cloud.blocks {
        let mut block = block.to_layout(layout.clone());
        for row in block.bytes.chunks_exact_mut(layout.stride()) {
            position.write(pose.transform_point(&position.read(row).into()).coords, row);
            normal.iter().for_each(|normal| normal.write(pose * normal.read(row), row));
        }
        for (row, deviation) in block.rows().zip(compute_deviations(&block)) {
            bytes.extend_from_slice(row);
            bytes.extend(deviation.to_le_bytes());
        }
    }
    cloud.triangles.iter().for_each(|triangle| encode_triangle(triangle, &mut bytes));
    bytes
}

/// Encodes the parts of a classified cloud's file: the header, each block's rows, then any faces.
pub struct LabeledPlyEncoder;

impl LabeledPlyEncoder {
    /// Declares the fields of `layout`, renamed on collision, followed by the class, segment and
    /// color. A triangle has a class and a segment too.
    pub fn encode_header(layout: &RowLayout, row_count: u64, triangle_count: usize) -> Vec<u8> {
        let label_fields = [Field::new("class", Scalar::U8), Field::new("segment", Scalar::I32)];
        let color_fields = Field::from_names(&["red", "green", "blue"], Scalar::U8);
        let fields = merge_fields(layout, [&label_fields[..], &color_fields].concat());
        let format_code = |class| {
            format!(
                "{} {}",
                PrimitiveType::get_class_code(class),
                PrimitiveType::get_class_name(class)
            )
        };
        let legend = format!(
            "class: {}",
            PrimitiveType::iterate_classes().map(format_code).collect::<Vec<_>>().join(", ")
        );
        encode_ply_header(
            &["classified by surflet", &legend],
            &fields,
            row_count,
            (triangle_count, &label_fields),
        )
    }

    /// Encodes the rows of `block`. `labels` yields each row's class and segment index.
    pub fn encode_rows(block: &RowBlock, labels: impl Iterator<Item = (Class, i32)>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(block.bytes.len() + 8 * block.len());
        for (row, (class, segment)) in block.rows().zip(labels) {
            bytes.extend_from_slice(row);
            bytes.push(PrimitiveType::get_class_code(class));
            bytes.extend_from_slice(&segment.to_le_bytes());
            bytes.extend_from_slice(&Palette::ColorblindSafe.get_class_color(class));
        }
        bytes
    }

    /// Encodes `triangles`, which follow the last block's rows, each with its entry of `labels`.
    pub fn encode_faces(
        triangles: &[[u32; 3]],
        labels: impl Iterator<Item = (Class, i32)>,
    ) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(18 * triangles.len());
        for (triangle, (class, segment)) in triangles.iter().zip(labels) {
            encode_triangle(triangle, &mut bytes);
            bytes.push(PrimitiveType::get_class_code(class));
            bytes.extend_from_slice(&segment.to_le_bytes());
        }
        bytes
    }
}

fn encode_triangle(triangle: &[u32; 3], bytes: &mut Vec<u8>) {
    bytes.push(3);
    bytes.extend(triangle.iter().flat_map(|index| index.to_le_bytes()));
}
