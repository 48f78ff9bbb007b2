//! ASTM E57. Merges all scans of a file, each transformed by its pose, and omits points flagged
//! invalid.

use std::io::{self, Read, Seek, SeekFrom};

use e57::{E57Reader, Record, RecordDataType, RecordName};
use nalgebra::{Isometry3, Quaternion, UnitQuaternion};

use super::ReadError;
use crate::cloud::{CloudBuilder, Field, PointCloud, RowLayout, Scalar, Viewpoint};
use crate::geometry::Vec3;

const MAX_PROPERTY_COUNT: usize = 100;

pub(super) fn matches_format(prefix: &[u8]) -> bool {
    prefix.starts_with(b"ASTM-E57")
}

pub(super) fn read_cloud(
    source: impl Read + Seek,
    file_length: u64,
) -> Result<PointCloud, ReadError> {
    let mut source = SeekElidingReader { source, offset: file_length };
    validate_structure(&mut source, file_length)?;
    let mut reader = E57Reader::new(source).map_err(ReadError::corrupt)?;
    let mut clouds = reader.pointclouds();
    clouds.retain(|cloud| cloud.records > 0);
    let mut builder = CloudBuilder::new(build_layout(&clouds)?);
    builder
        .check_row_count(clouds.iter().fold(0, |sum, cloud| cloud.records.saturating_add(sum)))?;
    let mut viewpoints = Vec::new();
    for cloud in &clouds {
        let mapping = ScanMapping::new(cloud, &builder.layout)?;
        // An unstructured scan without a pose may be a merged cloud, whose origin is arbitrary.
        let has_sensor_frame =
            cloud.transform.is_some() || cloud.has_row_column() || mapping.is_spherical;
        let position = mapping.file_from_scanner.translation.vector;
        viewpoints
            .push(has_sensor_frame.then_some(Viewpoint { first_row: builder.row_count, position }));
        let (mut values, mut row) = (Vec::new(), vec![0.0; builder.layout.fields().len()]);
        for point in reader.pointcloud_raw(cloud).map_err(ReadError::corrupt)? {
            values.clear();
            for (value, record) in point.map_err(ReadError::corrupt)?.iter().zip(&cloud.prototype) {
                values.push(value.to_f64(&record.data_type).map_err(ReadError::corrupt)?);
            }
            if mapping.fill_row(&values, &mut row) {
                builder.push(&row)?;
            }
        }
    }
    let viewpoints = viewpoints.into_iter().collect::<Option<_>>().unwrap_or_default();
    Ok(PointCloud { viewpoints, ..builder.finish("E57")? })
}

/// Rejects declared sizes and XML nesting that would make the `e57` crate allocate or recurse
/// without bound.
fn validate_structure(source: &mut (impl Read + Seek), file_length: u64) -> Result<(), ReadError> {
    const HEADER_BYTES: u64 = 48;
    const MAX_XML_DEPTH: i32 = 100;
    if file_length < HEADER_BYTES {
        return Err(ReadError::TruncatedHeader);
    }
    source.rewind()?;
    let header = e57::Header::read(source).map_err(ReadError::corrupt)?;
    if header.phys_length > file_length {
        return Err(ReadError::truncated("bytes", header.phys_length, file_length));
    } else if header.xml_length > file_length {
        return Err(ReadError::corrupt("its XML section is longer than the file"));
    }
    let mut depth = 0;
    for pair in E57Reader::raw_xml(&mut *source).map_err(ReadError::corrupt)?.windows(2) {
        depth = match pair {
            b"</" | b"/>" => 0.max(depth - 1),
            [b'<', b'!' | b'?'] => depth,
            [b'<', _] if depth == MAX_XML_DEPTH => {
                return Err(ReadError::corrupt("its XML section is nested too deeply"));
            }
            [b'<', _] => depth + 1,
            _ => depth,
        };
    }
    Ok(source.rewind()?)
}

/// The row field for `record`; `None` if it is part of the position.
fn to_field(record: &Record) -> Option<Field> {
    let name = match &record.name {
        RecordName::Intensity => "intensity",
        RecordName::IsIntensityInvalid => "intensity_invalid",
        RecordName::ColorRed => "red",
        RecordName::ColorGreen => "green",
        RecordName::ColorBlue => "blue",
        RecordName::IsColorInvalid => "colour_invalid",
        RecordName::RowIndex => "row",
        RecordName::ColumnIndex => "column",
        RecordName::ReturnCount => "return_count",
        RecordName::ReturnIndex => "return_index",
        RecordName::TimeStamp => "time",
        RecordName::IsTimeStampInvalid => "time_invalid",
        RecordName::Unknown { name, .. } => match name.as_str() {
            "normalX" => "nx",
            "normalY" => "ny",
            "normalZ" => "nz",
            "x" | "y" | "z" => return None,
            other => other,
        },
        _ => return None,
    };
    let scalar = match record.data_type {
        RecordDataType::Single { .. } => Scalar::F32,
        RecordDataType::Integer { min, max } => [Scalar::U8, Scalar::U16, Scalar::I32]
            .into_iter()
            .find(|scalar| scalar.can_represent(min as f64) && scalar.can_represent(max as f64))
            .unwrap_or(Scalar::F64),
        _ => Scalar::F64,
    };
    Some(Field::new(name, scalar))
}

/// The layout with x, y and z, followed by the union of the properties of `clouds`.
fn build_layout(clouds: &[e57::PointCloud]) -> Result<RowLayout, ReadError> {
    let mut fields = RowLayout::new_xyz().fields().to_vec();
    for field in clouds.iter().flat_map(|cloud| &cloud.prototype).filter_map(to_field) {
        match fields.iter_mut().find(|existing| existing.name == field.name) {
            Some(existing) if existing.scalar != field.scalar => existing.scalar = Scalar::F64,
            Some(_) => {}
            None => fields.push(field),
        }
        if fields.len() > MAX_PROPERTY_COUNT {
            return Err(ReadError::Corrupt(format!(
                "its points have over {MAX_PROPERTY_COUNT} properties"
            )));
        }
    }
    Ok(RowLayout::new(fields)?)
}

/// The mapping from one scan's records to the fields of a row.
struct ScanMapping {
    file_from_scanner: Isometry3<f64>,
    coordinate_indices: [usize; 3],
    is_spherical: bool,
    invalid_state_index: Option<usize>,
    /// The `(record index, field index)` of each value that is copied.
    copied_indices: Vec<(usize, usize)>,
    /// The field indices of the normal.
    normal_indices: Option<[usize; 3]>,
}

impl ScanMapping {
    fn new(cloud: &e57::PointCloud, layout: &RowLayout) -> Result<Self, ReadError> {
        use RecordName::*;
        let find_record =
            |name: RecordName| cloud.prototype.iter().position(|record| record.name == name);
        let collect_indices = |[a, b, c]: [Option<usize>; 3]| Some([a?, b?, c?]);
        let cartesian = collect_indices([CartesianX, CartesianY, CartesianZ].map(find_record));
        let coordinate_indices = cartesian
            .or(collect_indices(
                [SphericalRange, SphericalAzimuth, SphericalElevation].map(find_record),
            ))
            .ok_or_else(|| ReadError::corrupt("one of its scans has no coordinates"))?;
        // Constant records occupy no bytes, so the crate would loop forever if all were constant.
        let is_constant = |record: &Record| match record.data_type {
            RecordDataType::Integer { min, max }
            | RecordDataType::ScaledInteger { min, max, .. } => min == max,
            _ => false,
        };
        if cloud.prototype.iter().all(is_constant) || cloud.prototype.len() > MAX_PROPERTY_COUNT {
            return Err(ReadError::corrupt("one of its scans describes no usable points"));
        }
        let find_field = |name: &str| layout.fields().iter().position(|field| field.name == name);
        let map_record = |(index, record)| Some((index, find_field(&to_field(record)?.name)?));
        let e57::Transform { rotation, translation } = cloud.transform.clone().unwrap_or_default();
        // Some writers leave the quaternion at zero where there is no rotation.
        const MIN_QUATERNION_NORM: f64 = 1e-9;
        let quaternion = Quaternion::new(rotation.w, rotation.x, rotation.y, rotation.z);
        let rotation = UnitQuaternion::try_new(quaternion, MIN_QUATERNION_NORM);
        let translation = Vec3::new(translation.x, translation.y, translation.z);
        Ok(Self {
            file_from_scanner: Isometry3::from_parts(
                translation.into(),
                rotation.unwrap_or_default(),
            ),
            coordinate_indices,
            is_spherical: cartesian.is_none(),
            invalid_state_index: find_record(if cartesian.is_some() {
                CartesianInvalidState
            } else {
                SphericalInvalidState
            }),
            copied_indices: cloud.prototype.iter().enumerate().filter_map(map_record).collect(),
            normal_indices: collect_indices(["nx", "ny", "nz"].map(find_field)),
        })
    }

    /// Fills `row` from one point's `values`. Returns whether the point is valid.
    fn fill_row(&self, values: &[f64], row: &mut [f64]) -> bool {
        let mut position = Vec3::from(self.coordinate_indices.map(|index| values[index]));
        if self.is_spherical {
            let (range, azimuth, elevation) = (position.x, position.y, position.z);
            let cos_elevation = elevation.cos();
            position = range
                * Vec3::new(
                    cos_elevation * azimuth.cos(),
                    cos_elevation * azimuth.sin(),
                    elevation.sin(),
                );
        }
        row[..3].copy_from_slice(
            (self.file_from_scanner * nalgebra::Point3::from(position)).coords.as_slice(),
        );
        self.copied_indices
            .iter()
            .for_each(|&(record_index, field_index)| row[field_index] = values[record_index]);
        if let Some(field_indices) = self.normal_indices {
            let rotated = self.file_from_scanner.rotation
                * Vec3::from(field_indices.map(|field_index| row[field_index]));
            field_indices
                .iter()
                .zip(&rotated)
                .for_each(|(&field_index, &value)| row[field_index] = value);
        }
        self.invalid_state_index.is_none_or(|state_index| values[state_index] == 0.0)
    }
}

/// Skips seeks to the current position. The `e57` crate seeks before each 1 KiB page, which would
/// discard a buffered source's buffer every time.
struct SeekElidingReader<Source> {
    source: Source,
    offset: u64,
}

impl<Source: Read> Read for SeekElidingReader<Source> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer).inspect(|&count| self.offset += count as u64)
    }
}

impl<Source: Seek> Seek for SeekElidingReader<Source> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        if target != SeekFrom::Start(self.offset) {
            self.offset = self.source.seek(target)?;
        }
        Ok(self.offset)
    }
}
