//! The Point Cloud Library's format: text, binary or compressed. `VIEWPOINT` gives the sensor's
//! pose, and is not applied to the points.

use super::ReadError;
use super::error::format_excerpt;
use super::input::{InputBuffer, split_keyword, split_lines, split_tokens};
use super::record_decoder::{Column, RecordDecoder, StorageType};
use crate::cloud::{CloudError, PointCloud, Scalar, Viewpoint};
use crate::geometry::Vec3;

const MAX_VALUES_PER_POINT: usize = 10_000;
const PADDING_FIELD_NAME: &str = "_";

struct Property {
    name: String,
    storage_type: StorageType,
    count: usize,
}

impl Property {
    fn size(&self) -> usize {
        self.count * self.storage_type.size()
    }
}

struct Header {
    properties: Vec<Property>,
    point_count: u64,
    encoding: String,
    sensor_position: Option<Vec3>,
}

pub(super) fn matches_format(prefix: &[u8]) -> bool {
    /// The number of lines searched for header keywords.
    const INSPECTED_LINE_COUNT: usize = 40;
    let has_keyword = |expected: &[u8]| {
        split_lines(prefix)
            .take(INSPECTED_LINE_COUNT)
            .any(|line| split_keyword(line).0.eq_ignore_ascii_case(expected))
    };
    prefix.starts_with(b"# .PCD") || (has_keyword(b"fields") && has_keyword(b"size"))
}

pub(super) fn read_cloud(input: &mut InputBuffer) -> Result<PointCloud, ReadError> {
    let Header { properties, point_count, encoding, sensor_position } = Header::read(input)?;
    let cloud = match encoding.as_str() {
        "ascii" => read_text(input, properties, point_count),
        "binary" => read_binary(input, &properties, point_count),
        "binary_compressed" => read_compressed(input, properties, point_count),
        other => Err(input.create_line_error(format!(
            "{} is not a PCD DATA encoding",
            format_excerpt(other.as_bytes())
        ))),
    }?;
    let viewpoint = sensor_position.map(|position| Viewpoint { first_row: 0, position });
    Ok(PointCloud { viewpoints: viewpoint.into_iter().collect(), ..cloud })
}

impl Header {
    fn read(input: &mut InputBuffer) -> Result<Self, ReadError> {
        const KEYS: [&str; 9] =
            ["fields", "size", "type", "count", "width", "height", "points", "data", "viewpoint"];
        const DATA_INDEX: usize = 7;
        let mut entries: [Vec<String>; 9] = Default::default();
        let mut ends_in_crlf = false;
        while entries[DATA_INDEX].is_empty() {
            ends_in_crlf = input.skip_pending_line_feed()?;
            let (key, rest) = split_keyword(input.read_line()?.ok_or(ReadError::TruncatedHeader)?);
            if let Some(key_index) =
                KEYS.iter().position(|known| key.eq_ignore_ascii_case(known.as_bytes()))
            {
                entries[key_index] =
                    split_tokens(rest).map(|token| String::from_utf8_lossy(token).into()).collect();
            }
        }
        // If lines end in CR alone, a following 0x0A byte belongs to the data.
        if ends_in_crlf {
            input.skip_pending_line_feed()?;
        }
        let [names, sizes, types, counts, width, height, points_entry, data, viewpoint] = entries;
        if [&sizes, &types].iter().any(|entry| entry.len() != names.len())
            || ![0, names.len()].contains(&counts.len())
        {
            return Err(ReadError::corrupt("its FIELDS, SIZE, TYPE and COUNT differ in length"));
        }
        let parse_property = |(index, name): (usize, &String)| {
            let storage_type = parse_type(&types[index], &sizes[index]);
            let count = counts.get(index).map_or(Some(1), |count| count.parse::<u16>().ok());
            let format_message =
                || format!("the field {} has no valid type", format_excerpt(name.as_bytes()));
            let (storage_type, count) =
                storage_type.zip(count).ok_or_else(|| ReadError::Corrupt(format_message()))?;
            Ok(Property { name: name.clone(), storage_type, count: count.into() })
        };
        let properties =
            names.iter().enumerate().map(parse_property).collect::<Result<Vec<_>, ReadError>>()?;
        if properties.iter().map(|property| property.count as u64).sum::<u64>()
            > MAX_VALUES_PER_POINT as u64
        {
            return Err(ReadError::Corrupt(format!(
                "its points have over {MAX_VALUES_PER_POINT} values each"
            )));
        }
        let parse_count = |entry: &[String]| entry.first()?.parse::<u64>().ok();
        let grid_point_count = parse_count(&width)
            .and_then(|width| width.checked_mul(parse_count(&height).unwrap_or(1)));
        let point_count = parse_count(&points_entry)
            .or(grid_point_count)
            .ok_or_else(|| ReadError::corrupt("its header has no POINTS count"))?;
        // Writers emit the identity pose by default, so it is the sensor's pose only in a range
        // image.
        let is_range_image = parse_count(&height).is_some_and(|height| height > 1);
        let sensor_position = parse_position(&viewpoint)
            .filter(|position| is_range_image || *position != Vec3::zeros());
        Ok(Self {
            properties,
            point_count,
            encoding: data[0].to_ascii_lowercase(),
            sensor_position,
        })
    }
}

fn parse_position(tokens: &[String]) -> Option<Vec3> {
    let parse_coordinate =
        |index: usize| tokens.get(index)?.parse().ok().filter(|value: &f64| value.is_finite());
    Some(Vec3::new(parse_coordinate(0)?, parse_coordinate(1)?, parse_coordinate(2)?))
}

fn parse_type(type_code: &str, size: &str) -> Option<StorageType> {
    Some(StorageType::Plain(match (type_code.to_ascii_uppercase().as_str(), size) {
        ("I", "1") => Scalar::I8,
        ("U", "1") => Scalar::U8,
        ("I", "2") => Scalar::I16,
        ("U", "2") => Scalar::U16,
        ("I", "4") => Scalar::I32,
        ("U", "4") => Scalar::U32,
        ("F", "4") => Scalar::F32,
        ("F", "8") => Scalar::F64,
        ("I", "8") => return Some(StorageType::I64),
        ("U", "8") => return Some(StorageType::U64),
        _ => return None,
    }))
}

fn compute_stride(properties: &[Property]) -> usize {
    properties.iter().map(Property::size).sum()
}

fn create_decoder(properties: &[Property]) -> Result<RecordDecoder, ReadError> {
    // A color is four bytes, regardless of its declared type.
    const CHANNELS: [(&str, usize); 4] = [("red", 2), ("green", 1), ("blue", 0), ("alpha", 3)];
    let (mut columns, mut byte_offset) = (Vec::new(), 0);
    for property @ Property { name, storage_type, count } in properties {
        let create_channel_column = |&(name, byte): &(&str, usize)| {
            Column::new(name, byte_offset + byte, StorageType::Plain(Scalar::U8))
        };
        let create_element_column = |index| {
            Column::new(
                format!("{name}_{index}"),
                byte_offset + index * storage_type.size(),
                *storage_type,
            )
        };
        match (name.to_ascii_lowercase().as_str(), count) {
            (PADDING_FIELD_NAME, _) => {}
            ("rgb" | "rgba", 1) if storage_type.size() == 4 => {
                columns.extend(CHANNELS[..name.len()].iter().map(create_channel_column));
            }
            (_, 1) => columns.push(Column::new(name, byte_offset, *storage_type)),
            _ => columns.extend((0..*count).map(create_element_column)),
        }
        byte_offset += property.size();
    }
    RecordDecoder::new(columns)
}

fn read_text(
    input: &mut InputBuffer,
    mut properties: Vec<Property>,
    point_count: u64,
) -> Result<PointCloud, ReadError> {
    let mut is_declared_f32 = false;
    for property in &mut properties {
        let is_axis = matches!(property.name.to_ascii_lowercase().as_str(), "x" | "y" | "z");
        is_declared_f32 |= is_axis && property.storage_type == StorageType::Plain(Scalar::F32);
        property.storage_type =
            StorageType::Plain(if is_axis { Scalar::F64 } else { property.storage_type.scalar() });
    }
    let scalars: Vec<Scalar> = (properties.iter())
        .flat_map(|property| std::iter::repeat_n(property.storage_type.scalar(), property.count))
        .collect();
    let (mut decoder, mut values, mut record) =
        (create_decoder(&properties)?, Vec::new(), Vec::new());
    decoder.builder.check_declared_row_count(point_count, input.file_length)?;
    while decoder.builder.row_count < point_count {
        values.clear();
        let has_line = input.read_numbers(&mut values)?;
        if values.len() == scalars.len() {
            record.clear();
            scalars
                .iter()
                .zip(&values)
                .for_each(|(scalar, &value)| scalar.encode(value, &mut record));
            decoder.decode_record(&record)?;
        } else if !has_line || (values.len() < scalars.len() && input.peek_bytes(1)?.is_empty()) {
            return Err(ReadError::truncated("points", point_count, decoder.builder.row_count));
        } else if !values.is_empty() {
            let (actual_count, expected_count) = (values.len(), scalars.len());
            return Err(input.create_line_error(format!(
                "it has {actual_count} values, but the header declares {expected_count} per point"
            )));
        }
    }
    if input.has_more_numbers()? {
        return Err(ReadError::excess_data("points", point_count));
    }
    let mut cloud = decoder.builder.finish("PCD")?;
    if is_declared_f32 {
        cloud.downcast_coordinates_if_safe();
    }
    Ok(cloud)
}

fn read_binary(
    input: &mut InputBuffer,
    properties: &[Property],
    point_count: u64,
) -> Result<PointCloud, ReadError> {
    let mut decoder = create_decoder(properties)?;
    decoder.read_records(input, point_count, compute_stride(properties))?;
    if input.has_more_rows(compute_stride(properties))? {
        return Err(ReadError::excess_data("points", point_count));
    }
    Ok(decoder.builder.finish("PCD")?)
}

/// Reads the compressed size, the uncompressed size, then LZF data in field-major order.
fn read_compressed(
    input: &mut InputBuffer,
    mut properties: Vec<Property>,
    point_count: u64,
) -> Result<PointCloud, ReadError> {
    // LZF's longest back reference expands 3 bytes to 264.
    const MAX_COMPRESSION_RATIO: u64 = 88;
    let sizes: [u8; 8] = input.read_bytes(8)?.try_into().map_err(|_| ReadError::TruncatedHeader)?;
    let [compressed_size, uncompressed_size] =
        [0, 4].map(|offset| Scalar::U32.decode(&sizes[offset..]) as u64);
    let matches_size = |properties: &[Property]| {
        point_count.checked_mul(compute_stride(properties) as u64) == Some(uncompressed_size)
    };
    if !matches_size(&properties) {
        properties.retain(|property| property.name != PADDING_FIELD_NAME);
    }
    if !matches_size(&properties) || uncompressed_size > MAX_COMPRESSION_RATIO * compressed_size {
        return Err(ReadError::corrupt(
            "the size of its compressed data does not match its header",
        ));
    }
    let mut decoder = create_decoder(&properties)?;
    decoder.builder.check_row_count(point_count)?;
    if uncompressed_size > crate::cloud::MAX_CLOUD_BYTES {
        return Err(CloudError::TooLarge.into());
    } else if point_count == 0 {
        return Err(CloudError::NoPoints.into());
    }
    let data = input.read_bytes(compressed_size as usize)?;
    if (data.len() as u64) < compressed_size {
        return Err(ReadError::truncated(
            "bytes of compressed points",
            compressed_size,
            data.len() as u64,
        ));
    }
    let data = lzf::decompress(data, uncompressed_size as usize).ok();
    let data = data.filter(|data| data.len() as u64 == uncompressed_size);
    let data = data.ok_or_else(|| ReadError::corrupt("its data cannot be decompressed"))?;
    let mut record = Vec::new();
    for point_index in 0..point_count as usize {
        record.clear();
        for size in properties.iter().map(Property::size) {
            record.extend_from_slice(
                &data[record.len() * point_count as usize + point_index * size..][..size],
            );
        }
        decoder.decode_record(&record)?;
    }
    Ok(decoder.builder.finish("PCD")?)
}
