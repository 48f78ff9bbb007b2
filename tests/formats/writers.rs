//! Writes one cloud in every format, with no code from the readers. LAS, LAZ and E57 come from
//! their crates' own writers.

use std::io::Cursor;

use e57::{E57Writer, Record, RecordValue};
use surflet::geometry::Vec3;
use surflet::util::random::{RandomSampling, create_stream};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub position: Vec3,
    pub color: [u8; 3],
}

/// Coordinates are multiples of this, which every format below represents exactly.
pub const COORDINATE_STEP: f64 = 1.0 / 1024.0;

pub fn generate_points(seed: u64, count: usize, origin: Vec3) -> Vec<Point> {
    let rng = &mut create_stream(seed, "test cloud", 0);
    let generate_point = |_| Point {
        position: origin
            + Vec3::from_fn(|_, _| {
                (rng.sample_uniform(-4.0, 4.0) / COORDINATE_STEP).round() * COORDINATE_STEP
            }),
        color: [(); 3].map(|()| rng.sample_index(256) as u8),
    };
    (0..count).map(generate_point).collect()
}

pub struct Writer {
    pub name: &'static str,
    pub write: fn(&[Point]) -> Vec<u8>,
    /// Whether the format declares a point count or has an end marker.
    pub detects_truncation: bool,
}

pub const CLOUD_WRITERS: [Writer; 16] = {
    const fn with_count(name: &'static str, write: fn(&[Point]) -> Vec<u8>) -> Writer {
        Writer { name, write, detects_truncation: true }
    }
    const fn without_count(name: &'static str, write: fn(&[Point]) -> Vec<u8>) -> Writer {
        Writer { name, write, detects_truncation: false }
    }
    [
        with_count("text.ply", |points| {
            [format_ply_header("ascii", points), format_rows(points, "", " ")].concat().into()
        }),
        with_count("little.ply", |points| {
            encode_binary_ply("binary_little_endian", points, f64::to_le_bytes)
        }),
        with_count("big.ply", |points| {
            encode_binary_ply("binary_big_endian", points, f64::to_be_bytes)
        }),
        without_count("plain.xyz", |points| format_rows(points, "", " ").into()),
        without_count("named.csv", |points| {
            format!("\"X\",Y,Z,R,G,B\n{}", format_rows(points, "", ",")).into()
        }),
        without_count("german.csv", |points| {
            format!("Halle 2\n\nx;y;z;r;g;b\n{}", format_rows(points, "", ";").replace('.', ","))
                .into()
        }),
        with_count("counted.pts", |points| {
            format!("{}\n{}", points.len(), format_rows(points, "", " ")).into()
        }),
        without_count("cloud.obj", |points| format_rows(points, "v ", " ").into()),
        with_count("text.pcd", encode_text_pcd),
        with_count("binary.pcd", encode_binary_pcd),
        with_count("compressed.pcd", encode_compressed_pcd),
        with_count("legacy.las", |points| encode_las(points, 3, false)),
        with_count("extended.las", |points| encode_las(points, 10, false)),
        with_count("pointwise.laz", |points| encode_las(points, 3, true)),
        with_count("layered.laz", |points| encode_las(points, 8, true)),
        with_count("scan.e57", |points| encode_e57(&[(points, None)])),
    ]
};

fn format_rows(points: &[Point], prefix: &str, separator: &str) -> String {
    let format_row = |point: &Point| {
        let cells =
            point.position.iter().map(f64::to_string).chain(point.color.map(|c| c.to_string()));
        format!("{prefix}{}\n", cells.collect::<Vec<_>>().join(separator))
    };
    points.iter().map(format_row).collect()
}

fn format_ply_header(format: &str, points: &[Point]) -> String {
    let position_properties =
        ["x", "y", "z"].map(|name| format!("property double {name}\n")).concat();
    let color_properties =
        ["red", "green", "blue"].map(|name| format!("property uchar {name}\n")).concat();
    format!(
        "ply\nformat {format} 1.0\nelement vertex {}\n{position_properties}{color_properties}end_header\n",
        points.len()
    )
}

fn encode_binary_ply(format: &str, points: &[Point], to_bytes: fn(f64) -> [u8; 8]) -> Vec<u8> {
    let rows = points
        .iter()
        .flat_map(|point| point.position.iter().copied().flat_map(to_bytes).chain(point.color));
    format_ply_header(format, points).bytes().chain(rows).collect()
}

fn format_pcd_header(encoding: &str, points: &[Point]) -> String {
    let count = points.len();
    format!(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z rgb\nSIZE 8 8 8 4\nTYPE F F F U\nCOUNT 1 1 1 1\n\
         WIDTH {count}\nHEIGHT 1\nVIEWPOINT 5 5 5 1 0 0 0\nPOINTS {count}\nDATA {encoding}\n"
    )
}

fn pack_color(point: &Point) -> u32 {
    point.color.iter().fold(0, |packed, &channel| packed << 8 | u32::from(channel))
}

fn encode_pcd_field(point: &Point, field_index: usize) -> Vec<u8> {
    point
        .position
        .get(field_index)
        .map_or(pack_color(point).to_le_bytes().into(), |value| value.to_le_bytes().into())
}

fn encode_text_pcd(points: &[Point]) -> Vec<u8> {
    let format_row = |point: &Point| {
        format!(
            "{} {} {} {}\n",
            point.position.x,
            point.position.y,
            point.position.z,
            pack_color(point)
        )
    };
    (format_pcd_header("ascii", points) + &points.iter().map(format_row).collect::<String>()).into()
}

fn encode_binary_pcd(points: &[Point]) -> Vec<u8> {
    let rows = points
        .iter()
        .flat_map(|point| (0..4).flat_map(|field_index| encode_pcd_field(point, field_index)));
    format_pcd_header("binary", points).bytes().chain(rows).collect()
}

fn encode_compressed_pcd(points: &[Point]) -> Vec<u8> {
    let fields: Vec<u8> = (0..4)
        .flat_map(|field_index| {
            points.iter().flat_map(move |point| encode_pcd_field(point, field_index))
        })
        .collect();
    let compressed = lzf::compress(&fields).unwrap();
    let sizes = [compressed.len(), fields.len()].map(|size| (size as u32).to_le_bytes()).concat();
    [format_pcd_header("binary_compressed", points).into(), sizes, compressed].concat()
}

/// Each point also gets return 2 of 3, class 6 and two extra bytes.
pub fn encode_las(points: &[Point], format: u8, is_compressed: bool) -> Vec<u8> {
    let mut builder = las::Builder::from((1, if format < 4 { 2 } else { 4 }));
    let format = las::point::Format {
        is_compressed,
        extra_bytes: 2,
        ..las::point::Format::new(format).unwrap()
    };
    let [x, y, z] = [0, 1, 2].map(|axis| las::Transform {
        scale: COORDINATE_STEP,
        offset: points[0].position[axis].round(),
    });
    (builder.point_format, builder.transforms) = (format, las::Vector { x, y, z });
    let mut writer =
        las::Writer::new(Cursor::new(Vec::new()), builder.into_header().unwrap()).unwrap();
    for Point { position, color: [red, green, blue] } in points {
        let point = las::Point {
            x: position.x,
            y: position.y,
            z: position.z,
            return_number: 2,
            number_of_returns: 3,
            classification: las::point::Classification::Building,
            gps_time: format.has_gps_time.then_some(position.x + 1e8),
            color: format
                .has_color
                .then(|| las::Color::new((*red).into(), (*green).into(), (*blue).into())),
            nir: format.has_nir.then_some(77),
            waveform: format.has_waveform.then(Default::default),
            extra_bytes: vec![5, 9],
            ..Default::default()
        };
        writer.write_point(point).unwrap();
    }
    writer.into_inner().unwrap().into_inner()
}

/// Each scan ends with a point that is flagged invalid.
pub fn encode_e57(scans: &[(&[Point], Option<e57::Transform>)]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut file, "file").unwrap();
    for (points, pose) in scans {
        let create_color_record = |name| Record { name, data_type: e57::RecordDataType::U8 };
        let prototype = vec![
            Record::CARTESIAN_X_F64,
            Record::CARTESIAN_Y_F64,
            Record::CARTESIAN_Z_F64,
            create_color_record(e57::RecordName::ColorRed),
            create_color_record(e57::RecordName::ColorGreen),
            create_color_record(e57::RecordName::ColorBlue),
            Record::CARTESIAN_INVALID_STATE,
        ];
        let mut scan = writer.add_pointcloud("scan", prototype).unwrap();
        scan.set_transform(pose.clone());
        for (point, state) in points.iter().map(|point| (point, 0)).chain([(&points[0], 2)]) {
            let integers = point
                .color
                .into_iter()
                .chain([state])
                .map(|value| RecordValue::Integer(value.into()));
            scan.add_point(
                point.position.iter().copied().map(RecordValue::Double).chain(integers).collect(),
            )
            .unwrap();
        }
        scan.finalize().unwrap();
    }
    writer.finalize().unwrap();
    drop(writer);
    file.into_inner()
}

/// Every three consecutive points form a facet.
pub fn encode_text_stl(points: &[Point]) -> Vec<u8> {
    let encode_facet = |corners: &[Point]| {
        let vertices: String = corners
            .iter()
            .map(|Point { position, .. }| {
                format!("vertex {} {} {}\n", position.x, position.y, position.z)
            })
            .collect();
        format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    format!("solid part\n{}endsolid", points.chunks(3).map(encode_facet).collect::<String>()).into()
}

pub fn encode_binary_stl(points: &[Point]) -> Vec<u8> {
    let encode_facet = |corners: &[Point]| {
        let values = corners.iter().flat_map(|point| {
            point.position.iter().flat_map(|&value| (value as f32).to_le_bytes())
        });
        [0; 12].into_iter().chain(values).chain([0; 2]).collect::<Vec<_>>()
    };
    let count = (points.len() as u32 / 3).to_le_bytes();
    format!("{:80}", "solid part")
        .bytes()
        .chain(count)
        .chain(points.chunks(3).flat_map(encode_facet))
        .collect()
}

/// An L-shaped polygon of area 3, whose triangle fan from the first corner would extend outside it.
pub const CONCAVE_OBJ: &str = "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nvn 0 0 1\nvt 0.5 0.25\n\
    f 1/1/1 2/1/1 3/1/1 \\\n -3/1/1 -2/1/1 -1/1/1 # the floor\n";
pub const CONCAVE_PLY: &str = "ply\nformat ascii 1.0\nelement face 1\nproperty list uchar int vertex_indices\n\
    element vertex 6\nproperty float x\nproperty float y\nproperty float z\nend_header\n\
    6 0 1 2 3 4 5\n2 1 0\n1 1 0\n1 2 0\n0 2 0\n0 0 0\n2 0 0\n";
