//! Wavefront meshes and clouds.

use super::error::format_excerpt;
use super::input::{InputBuffer, is_binary, split_keyword, split_lines, split_tokens};
use super::polygons::PolygonList;
use super::{ReadError, number};
use crate::cloud::{
    CloudBuilder, CloudError, Field, MAX_POINT_COUNT, PointCloud, RowLayout, Scalar,
};

pub(super) fn matches_format(prefix: &[u8], extension: &str) -> bool {
    let is_vertex = |(key, rest): (&[u8], &[u8])| {
        key.eq_ignore_ascii_case(b"v")
            && split_tokens(rest).filter_map(number::parse_number).count() >= 3
    };
    // A table may have a row labeled "v", so only the first line with numbers is tested.
    let mut statements = split_lines(prefix).map(split_keyword).filter(|(key, rest)| {
        !matches!(*key, [b'#', ..] | b"vn" | b"vt")
            && split_tokens(rest).filter_map(number::parse_number).count() >= 2
    });
    !is_binary(prefix)
        && (statements.next().is_some_and(is_vertex)
            || (extension == "obj" && split_lines(prefix).map(split_keyword).any(is_vertex)))
}

/// Normals or texture coordinates, which are listed separately from the vertices and referenced by
/// face corners.
#[derive(Default)]
struct Attribute {
    values: Vec<[f32; 3]>,
    /// For each vertex, the index into `values` that a face assigned to it.
    value_indices: Vec<Option<u32>>,
    /// Whether some vertex has different values in different faces.
    is_per_corner: bool,
}

impl Attribute {
    fn assign_value(&mut self, vertex: usize, index: usize) {
        self.value_indices.resize(self.value_indices.len().max(vertex + 1), None);
        let first_index = *self.value_indices[vertex].get_or_insert(index as u32);
        self.is_per_corner |= self.values[first_index as usize] != self.values[index];
    }

    /// Whether the attribute has one value per vertex. If no face references it, values and
    /// vertices correspond by index.
    fn is_per_vertex(&self, vertex_count: usize) -> bool {
        if self.value_indices.is_empty() {
            self.values.len() == vertex_count
        } else {
            !self.is_per_corner
        }
    }

    fn get_value(&self, vertex: usize) -> [f32; 3] {
        let attached =
            self.value_indices.get(vertex).copied().flatten().map(|index| index as usize);
        let index = if self.value_indices.is_empty() { Some(vertex) } else { attached };
        index.map_or([0.0; 3], |index| self.values[index])
    }
}

#[derive(Default)]
struct ObjParser {
    positions: Vec<[f64; 3]>,
    /// Indexed by vertex, up to the last vertex that has a color.
    colors: Vec<[f32; 4]>,
    channel_count: usize,
    texture_coordinates: Attribute,
    normals: Attribute,
    faces: PolygonList,
    has_freeform_surfaces: bool,
}

pub(super) fn read_cloud(input: &mut InputBuffer) -> Result<PointCloud, ReadError> {
    let (mut parser, mut statement) = (ObjParser::default(), Vec::new());
    let (mut values, mut corners) = (Vec::new(), Vec::new());
    while let Some(line) = input.read_line()? {
        statement.extend_from_slice(
            line[..memchr::memchr(b'#', line).unwrap_or(line.len())].trim_ascii_end(),
        );
        // A backslash continues the statement on the next line.
        if let Some(last @ b'\\') = statement.last_mut() {
            *last = b' ';
            continue;
        }
        statement.make_ascii_lowercase();
        parser
            .parse_statement(&statement, &mut values, &mut corners)
            .map_err(|message| input.create_line_error(message))?;
        parser.faces.add_polygon(&corners)?;
        statement.clear();
        if parser.positions.len() as u64 > MAX_POINT_COUNT {
            return Err(CloudError::TooLarge.into());
        }
    }
    if !statement.is_empty() {
        return Err(ReadError::UnexpectedEnd("the end of its last statement"));
    }
    if parser.has_freeform_surfaces && parser.faces.is_empty() {
        let (description, advice) = ("an OBJ of free-form surfaces", "export it as a polygon mesh");
        return Err(ReadError::Unsupported { description, advice });
    }
    parser.into_cloud()
}

impl ObjParser {
    /// Parses `statement`. If it is a face, `corners` receives its vertex indices. `values` is a
    /// scratch buffer.
    fn parse_statement(
        &mut self,
        statement: &[u8],
        values: &mut Vec<f64>,
        corners: &mut Vec<i64>,
    ) -> Result<(), String> {
        let (key, rest) = split_keyword(statement);
        values.clear();
        corners.clear();
        if matches!(key, b"v" | b"vn" | b"vt") {
            number::parse_numbers(rest, values)?;
        }
        let get_f32 = |index: usize| values.get(index).map_or(0.0, |&value| value as f32);
        match (key, values.len()) {
            // A fourth number is the weight of a control point.
            (b"v", count @ (3 | 4 | 6 | 7)) => {
                if count >= 6 {
                    self.colors.resize(self.positions.len(), [0.0; 4]);
                    self.colors.push([3, 4, 5, 6].map(get_f32));
                    self.channel_count = self.channel_count.max(count - 3);
                }
                self.positions.push([values[0], values[1], values[2]]);
            }
            (b"v", count) => {
                return Err(format!(
                    "a vertex needs x, y and z, and may add a colour, but this one has {count} numbers"
                ));
            }
            (b"vn", _) => self.normals.values.push([0, 1, 2].map(get_f32)),
            (b"vt", _) => self.texture_coordinates.values.push([0, 1, 2].map(get_f32)),
            (b"f" | b"fo", _) => {
                for token in split_tokens(rest) {
                    corners.push(self.add_corner(token)?);
                }
                if corners.len() < 3 {
                    return Err("a face needs three corners".into());
                }
            }
            (b"surf", _) => self.has_freeform_surfaces = true,
            ([b'v', b'0'..=b'9' | b'-' | b',' | b';', ..] | [b'0'..=b'9' | b'-', ..], _) => {
                return Err(format!("{} is not an OBJ statement", format_excerpt(key)));
            }
            _ => {}
        }
        Ok(())
    }

    /// Parses `token` as "vertex/texture/normal" and returns the zero-based vertex index. Each
    /// index is one-based, or relative to the end of its list if negative.
    fn add_corner(&mut self, token: &[u8]) -> Result<i64, String> {
        let mut parts = token.split(|&byte| byte == b'/');
        let mut parse_index = |list_length: usize| match std::str::from_utf8(parts.next()?)
            .ok()?
            .parse::<i32>()
            .ok()?
        {
            relative @ ..0 => list_length.checked_sub(relative.unsigned_abs() as usize),
            number => (number as usize).checked_sub(1),
        };
        let vertex = parse_index(self.positions.len())
            .ok_or_else(|| format!("{} is not a valid vertex index", format_excerpt(token)))?;
        for attribute in [&mut self.texture_coordinates, &mut self.normals] {
            let list_length = attribute.values.len();
            if let Some(index) = parse_index(list_length)
                .filter(|&index| index < list_length && vertex < self.positions.len())
            {
                attribute.assign_value(vertex, index);
            }
        }
        Ok(vertex as i64)
    }

    fn into_cloud(self) -> Result<PointCloud, ReadError> {
        let attributes =
            [(&self.normals, &["nx", "ny", "nz"][..]), (&self.texture_coordinates, &["s", "t"])];
        let iter_retained = || {
            attributes.iter().filter(|(attribute, _)| attribute.is_per_vertex(self.positions.len()))
        };
        let mut names = ["red", "green", "blue", "alpha"][..self.channel_count].to_vec();
        names.extend(iter_retained().flat_map(|(_, names)| *names));
        let fields =
            [RowLayout::new_xyz().fields(), &Field::from_names(&names, Scalar::F32)].concat();
        let (mut builder, mut row) = (CloudBuilder::new(RowLayout::new(fields)?), Vec::new());
        for (vertex, position) in self.positions.iter().enumerate() {
            let color = self.colors.get(vertex).copied().unwrap_or_default();
            let attached = iter_retained().flat_map(|(attribute, names)| {
                attribute.get_value(vertex).into_iter().take(names.len())
            });
            row.clear();
            row.extend(position);
            row.extend(color.into_iter().take(self.channel_count).chain(attached).map(f64::from));
            builder.push(&row)?;
        }
        self.faces.attach_to(builder.finish("OBJ")?)
    }
}
