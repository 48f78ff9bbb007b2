//! Points as rows of typed values, in the file's types, so that export is lossless.

use bytemuck::pod_read_unaligned;
use serde::{Deserialize, Serialize};

use super::error::{CloudError, MAX_LISTED_NAME_COUNT};
use crate::geometry::{Vec3, to_f64};

/// The type of one stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

/// Evaluates `$body` with `$number` as an alias of the Rust type of `$scalar`.
macro_rules! with_type {
    ($scalar:expr, $number:ident => $body:expr) => {
        with_type!($scalar, $number, $body, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, F32 f32, F64 f64)
    };
    ($scalar:expr, $number:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $scalar {
            $(Scalar::$variant => {
                type $number = $type;
                $body
            })*
        }
    };
}

// The casts are written once for all types, and one of the types is `f64` itself.
#[allow(clippy::unnecessary_cast)]
impl Scalar {
    /// The size of one value, in bytes.
    #[inline]
    pub fn size(self) -> usize {
        with_type!(self, Number => size_of::<Number>())
    }

    /// Whether `value` is unchanged by storing it in this type.
    #[inline]
    pub(crate) fn can_represent(self, value: f64) -> bool {
        self == Self::F64 || with_type!(self, Number => value as Number as f64 == value)
    }

    /// Reads the little-endian value at the start of `bytes`.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> f64 {
        with_type!(self, Number => Number::from_le_bytes(*bytes.first_chunk().expect("bytes is at least as long as the scalar type")) as f64)
    }

    /// Appends `value` to `bytes`, little-endian. An integer type truncates and saturates.
    #[inline]
    pub fn encode(self, value: f64, bytes: &mut Vec<u8>) {
        with_type!(self, Number => bytes.extend_from_slice(&(value as Number).to_le_bytes()));
    }
}

/// One named value that every row has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub scalar: Scalar,
}

impl Field {
    pub fn new(name: impl Into<String>, scalar: Scalar) -> Self {
        Self { name: name.into(), scalar }
    }

    /// One field of type `scalar` for each of `names`.
    pub fn from_names(names: &[&str], scalar: Scalar) -> Vec<Self> {
        names.iter().map(|&name| Self::new(name, scalar)).collect()
    }
}

/// The fields of a row, in order and without padding. Three of them are x, y and z.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowLayout {
    fields: Vec<Field>,
    /// The indices of x, y and z in `fields`.
    coordinate_indices: [usize; 3],
}

/// Reads and writes three related fields of a row, such as a position or a color.
#[derive(Clone, Copy)]
pub struct Vec3Accessor {
    /// Each component's byte offset and type.
    components: [(usize, Scalar); 3],
    /// The first component, if all three are contiguous, of one type and in native byte order.
    contiguous: Option<(usize, Scalar)>,
}

impl Vec3Accessor {
    /// The three components in `row`. Panics if `row` is too short.
    #[inline(always)]
    pub fn read(&self, row: &[u8]) -> Vec3 {
        // Fast path: nearly every file has three contiguous floats or doubles.
        match self.contiguous {
            Some((offset, Scalar::F32)) => to_f64(pod_read_unaligned(&row[offset..offset + 12])),
            Some((offset, Scalar::F64)) => {
                pod_read_unaligned::<[f64; 3]>(&row[offset..offset + 24]).into()
            }
            _ => self.read_components(row),
        }
    }

    fn read_components(&self, row: &[u8]) -> Vec3 {
        self.components.map(|(offset, scalar)| scalar.decode(&row[offset..])).into()
    }

    /// Overwrites the three components in `row` with `values`, each encoded in its field's type.
    pub fn write(&self, values: Vec3, row: &mut [u8]) {
        let mut bytes = Vec::with_capacity(8);
        for (&(offset, scalar), &value) in self.components.iter().zip(&values) {
            bytes.clear();
            scalar.encode(value, &mut bytes);
            row[offset..offset + bytes.len()].copy_from_slice(&bytes);
        }
    }

    /// The type of the first component.
    pub fn scalar(&self) -> Scalar {
        self.components[0].1
    }
}

impl RowLayout {
    pub fn new(mut fields: Vec<Field>) -> Result<Self, CloudError> {
        let Some(coordinate_indices) = Self::find_field_indices(&fields, ["x", "y", "z"]) else {
            let names: Vec<_> = fields
                .iter()
                .take(MAX_LISTED_NAME_COUNT)
                .map(|field| format!("{:?}", field.name))
                .collect();
            return Err(CloudError::NoCoordinates(if names.is_empty() {
                "empty rows".into()
            } else {
                names.join(", ")
            }));
        };
        coordinate_indices.iter().for_each(|&index| fields[index].name.make_ascii_lowercase());
        Ok(Self { fields, coordinate_indices })
    }

    /// The layout with only x, y and z, in double precision.
    pub fn new_xyz() -> Self {
        Self {
            fields: Field::from_names(&["x", "y", "z"], Scalar::F64),
            coordinate_indices: [0, 1, 2],
        }
    }

    fn find_field_indices(fields: &[Field], names: [&str; 3]) -> Option<[usize; 3]> {
        let find_exact = |name: &str| fields.iter().position(|field| field.name == name);
        let [a, b, c] = names.map(|name| {
            find_exact(name)
                .or_else(|| fields.iter().position(|field| field.name.eq_ignore_ascii_case(name)))
        });
        Some([a?, b?, c?])
    }

    /// The fields in storage order.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The same fields, with x, y and z of type `scalar`.
    pub fn with_coordinate_type(mut self, scalar: Scalar) -> Self {
        self.coordinate_indices.iter().for_each(|&index| self.fields[index].scalar = scalar);
        self
    }

    /// The same fields with types widened to represent `values`; `None` if they already do.
    #[inline]
    pub(crate) fn widen_for_values(&self, values: &[f64]) -> Option<Self> {
        if self.fields.iter().zip(values).all(|(field, &value)| field.scalar.can_represent(value)) {
            return None;
        }
        let mut wider = self.clone();
        for (field, &value) in wider.fields.iter_mut().zip(values) {
            let candidates = [field.scalar, Scalar::I32];
            field.scalar = candidates
                .into_iter()
                .find(|scalar| scalar.can_represent(value))
                .unwrap_or(Scalar::F64);
        }
        Some(wider)
    }

    /// The size of one row, in bytes.
    pub fn stride(&self) -> usize {
        self.get_field_offset(self.fields.len())
    }

    fn get_field_offset(&self, index: usize) -> usize {
        self.fields[..index].iter().map(|field| field.scalar.size()).sum()
    }

    fn create_accessor(&self, indices: [usize; 3]) -> Vec3Accessor {
        let components =
            indices.map(|index| (self.get_field_offset(index), self.fields[index].scalar));
        let (first_offset, scalar) = components[0];
        let is_contiguous =
            components == [0, 1, 2].map(|axis| (first_offset + axis * scalar.size(), scalar));
        Vec3Accessor {
            components,
            contiguous: (is_contiguous && cfg!(target_endian = "little")).then_some(components[0]),
        }
    }

    /// The accessor for x, y and z.
    pub fn get_position_accessor(&self) -> Vec3Accessor {
        self.create_accessor(self.coordinate_indices)
    }

    /// The accessor for red, green and blue, if there are fields with conventional color names.
    pub fn find_color_accessor(&self) -> Option<Vec3Accessor> {
        let aliases = [
            ["red", "green", "blue"],
            ["r", "g", "b"],
            ["diffuse_red", "diffuse_green", "diffuse_blue"],
        ];
        aliases
            .into_iter()
            .find_map(|names| Self::find_field_indices(&self.fields, names))
            .map(|indices| self.create_accessor(indices))
    }

    /// The accessor for the normal, if there are fields `nx`, `ny`, `nz` or `normal_x` and so on.
    pub fn find_normal_accessor(&self) -> Option<Vec3Accessor> {
        let aliases = [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
        aliases
            .into_iter()
            .find_map(|names| Self::find_field_indices(&self.fields, names))
            .map(|indices| self.create_accessor(indices))
    }

    /// Encodes `values` as one row and appends it to `bytes`.
    #[inline]
    pub fn encode(&self, values: &[f64], bytes: &mut Vec<u8>) {
        self.fields
            .iter()
            .zip(values)
            .for_each(|(field, &value)| field.scalar.encode(value, bytes));
    }

    /// Decodes every value of `row`, in field order. Panics if `row` is too short.
    pub fn decode<'a>(&'a self, mut row: &'a [u8]) -> impl Iterator<Item = f64> {
        self.fields.iter().map(move |field| {
            field.scalar.decode(
                row.split_off(..field.scalar.size())
                    .expect("row is at least as long as the stride"),
            )
        })
    }
}

/// Consecutive rows, little-endian. A cloud is stored in blocks so that the size of a task, and of
/// a message to a worker, is independent of the file's size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowBlock {
    pub layout: RowLayout,
    #[serde(with = "crate::util::bytes")]
    pub bytes: Vec<u8>,
}

impl RowBlock {
    pub fn len(&self) -> usize {
        self.bytes.len() / self.layout.stride()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Each row's [`RowLayout::stride`] bytes.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.layout.stride())
    }

    /// Every row's position; `None` where it is not finite.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = Option<Vec3>> {
        // Far above any survey coordinate, and low enough that squared distances stay finite.
        const MAX_L1_NORM: f64 = 1e100;
        let accessor = self.layout.get_position_accessor();
        self.rows().map(move |row| {
            let position = accessor.read(row);
            (position.x.abs() + position.y.abs() + position.z.abs() < MAX_L1_NORM)
                .then_some(position)
        })
    }

    /// The same rows re-encoded in `layout`, which must have the same fields.
    pub fn to_layout(&self, layout: RowLayout) -> Self {
        let mut bytes = Vec::with_capacity(self.len() * layout.stride());
        for row in self.rows() {
            layout
                .fields
                .iter()
                .zip(self.layout.decode(row))
                .for_each(|(field, value)| field.scalar.encode(value, &mut bytes));
        }
        Self { layout, bytes }
    }
}
