//! CSV tables of the faces' dimensions and of the distances between faces.

use super::{Face, Relation};
use crate::geometry::{Shape, Vec3};
use crate::util::format::format_significant;

/// Prevents a spreadsheet from interpreting user-supplied `text` as a formula.
fn escape_formula(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_formula { format!("'{text}") } else { text.into() }
}

/// The numeric columns and their values for one face.
fn list_numeric_columns(face: &Face) -> Vec<(String, Option<f64>)> {
    let (uncertainty, extent, sizes) =
        (&face.uncertainty, &face.extent, face.shape.get_size_parameters());
    let mut columns = vec![("rms".to_owned(), Some(face.rms))];
    let mut push_size_columns = |name: &str, is_applicable: bool, index: usize, factor: f64| {
        let half_width = uncertainty
            .radius
            .or(uncertainty.half_angle_deg)
            .or(uncertainty.radii.as_ref().and_then(|radii| radii.get(index).copied()));
        let scale_value =
            |value: Option<f64>| value.filter(|_| is_applicable).map(|value| value * factor);
        columns.extend([
            (name.to_owned(), scale_value(sizes.get(index).copied())),
            (format!("{name}_95"), scale_value(half_width)),
        ]);
    };
    let is_round = matches!(face.shape, Shape::Cylinder { .. } | Shape::Sphere { .. });
    push_size_columns("diameter", is_round, 0, 2.0);
    push_size_columns("radius", is_round, 0, 1.0);
    push_size_columns("half_angle_deg", matches!(face.shape, Shape::Cone { .. }), 0, 1.0);
    for (index, name) in ["ring_radius", "tube_radius"].into_iter().enumerate() {
        push_size_columns(name, matches!(face.shape, Shape::Torus { .. }), index, 1.0);
    }
    for (index, name) in ["radius_a", "radius_b", "radius_c"].into_iter().enumerate() {
        push_size_columns(name, matches!(face.shape, Shape::Ellipsoid { .. }), index, 1.0);
    }
    let extents = [
        ("length", extent.length),
        ("width", extent.width),
        ("extent_95", extent.length.map(|_| uncertainty.extent)),
        ("narrow_diameter", extent.end_radii.map(|[narrow, _]| 2.0 * narrow)),
        ("wide_diameter", extent.end_radii.map(|[_, wide]| 2.0 * wide)),
        ("arc_deg", extent.arc_deg),
        ("tube_arc_deg", extent.tube_arc_deg),
    ];
    columns.extend(extents.map(|(name, value)| (name.to_owned(), value)));
    for (name, vector) in [("point", Some(face.shape.get_point())), ("axis", face.shape.get_axis())]
    {
        columns.extend(
            (0..3).map(|i| {
                (format!("{name}_{}", ["x", "y", "z"][i]), vector.map(|vector| vector[i]))
            }),
        );
    }
    columns.extend([("form_error".to_owned(), face.form_error)]);
    columns
}

/// Formats `value` for the column `name`, with more digits than any scan resolves but few enough to
/// read. Coordinates get extra digits, since they may be far from zero.
fn format_cell(name: &str, value: f64) -> String {
    let is_error_estimate = ["rms", "form_error"].contains(&name) || name.ends_with("_95");
    format_significant(
        value,
        if is_error_estimate {
            3
        } else if name.starts_with("point") {
            11
        } else {
            7
        },
    )
}

fn write_csv(rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    // The byte-order mark makes Excel read the text as UTF-8.
    let mut writer = csv::Writer::from_writer("\u{FEFF}".as_bytes().to_vec());
    rows.for_each(|row| writer.write_record(row).expect("writing to memory cannot fail"));
    writer.into_inner().expect("writing to memory cannot fail")
}

/// One row per face, for any number of files.
pub fn format_faces_csv(unit: &str, files: &[(&str, &[Face])]) -> Vec<u8> {
    let text_cells =
        ["file", "unit", "segment", "type", "side", "points", "related"].map(String::from);
    let header = text_cells
        .into_iter()
        .chain(list_numeric_columns(&Face::new_placeholder()).into_iter().map(|(name, _)| name));
    let build_row = |file: &str, face: &Face| {
        let related: Vec<_> = face.related_ids.iter().map(u32::to_string).collect();
        let text_cells = [
            escape_formula(file),
            escape_formula(unit),
            face.id.to_string(),
            face.shape.get_primitive_type().get_name().into(),
            face.get_side_name().unwrap_or_default().into(),
            face.point_count.to_string(),
            related.join(" "),
        ];
        let format_column =
            |(name, value): (String, Option<f64>)| value.map(|value| format_cell(&name, value));
        text_cells
            .into_iter()
            .chain(
                list_numeric_columns(face)
                    .into_iter()
                    .map(format_column)
                    .map(Option::unwrap_or_default),
            )
            .collect()
    };
    let rows =
        files.iter().flat_map(|&(file, faces)| faces.iter().map(move |face| build_row(file, face)));
    write_csv([header.collect()].into_iter().chain(rows))
}

/// One row for each pair of parallel, coaxial or concentric faces: a part's steps and spacings.
pub fn format_distances_csv(unit: &str, files: &[(&str, &[Face])]) -> Vec<u8> {
    /// Only a file's largest faces are paired, since the pair count grows quadratically.
    const MAX_PAIRED_FACE_COUNT: usize = 200;
    let header = [
        "file",
        "unit",
        "segment_a",
        "type_a",
        "segment_b",
        "type_b",
        "relation",
        "measured",
        "distance",
        "angle_deg",
    ];
    let build_row = |file: &str, a: &Face, b: &Face| {
        let relation = Some(Relation::from_faces(a, b)).filter(|relation| {
            relation.is_parallel || relation.is_coaxial || relation.is_concentric
        })?;
        let mut cells = vec![escape_formula(file), escape_formula(unit)];
        cells.extend([a, b].into_iter().flat_map(|face| {
            [face.id.to_string(), face.shape.get_primitive_type().get_name().into()]
        }));
        cells.extend([
            relation.get_name()?.into(),
            relation.distance_label.into(),
            format_significant(relation.distance, 7),
        ]);
        cells.push(relation.angle_deg.map(|angle| format!("{angle:.4}")).unwrap_or_default());
        Some(cells)
    };
    let mut rows = vec![header.map(String::from).to_vec()];
    for (file, faces) in files {
        let faces = &faces[..faces.len().min(MAX_PAIRED_FACE_COUNT)];
        for (index, a) in faces.iter().enumerate() {
            rows.extend(faces[index + 1..].iter().filter_map(|b| build_row(file, a, b)));
        }
    }
    write_csv(rows.into_iter())
}

impl Face {
    /// A placeholder from which to derive the column names.
    fn new_placeholder() -> Self {
        let (point, axis) = (Vec3::zeros(), Vec3::z());
        let (extent, uncertainty, related, adjacent) = Default::default();
        Self {
            is_exact: false,
            id: 0,
            shape: Shape::Plane { point, axis },
            point_count: 0,
            rms: 0.0,
            side: None,
            centre: point,
            extent,
            uncertainty,
            form_error: None,
            surface_id: 0,
            related_ids: related,
            adjacent_ids: adjacent,
        }
    }
}
