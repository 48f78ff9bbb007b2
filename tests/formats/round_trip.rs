//! Round-trip and truncation tests that apply to every format.

use surflet::cloud::PointCloud;
use surflet::geometry::Vec3;

use crate::writers::{CLOUD_WRITERS, Point, encode_binary_stl, encode_text_stl, generate_points};
use crate::{get_finite_positions, read_bytes};

fn get_points(scan: &PointCloud) -> Vec<Point> {
    let colors = scan.blocks.iter().flat_map(|block| {
        let color = block.layout.find_color_accessor().expect("the layout has color fields");
        block.rows().map(move |row| color.read(row).map(|channel| channel as u8).into())
    });
    get_finite_positions(scan)
        .into_iter()
        .zip(colors)
        .map(|(position, color)| Point { position, color })
        .collect()
}

#[test]
fn round_trip_is_exact_for_any_origin_and_file_name() {
    for seed in 0..12 {
        let origin = Vec3::new(512_345.0, 5_412_345.0, -310.0) * (seed % 2) as f64;
        let written = generate_points(seed, 20 + 97 * seed as usize, origin);
        for writer in CLOUD_WRITERS {
            let scan = read_bytes("misnamed.ply", (writer.write)(&written)).expect(writer.name);
            assert_eq!(get_points(&scan), written, "{}, seed {seed}", writer.name);
        }
    }
}

#[test]
fn point_order_is_preserved_across_blocks_and_chunks() {
    let written = generate_points(0, 140_000, Vec3::zeros());
    for writer in CLOUD_WRITERS {
        assert!(
            get_points(&read_bytes(writer.name, (writer.write)(&written)).unwrap()) == written,
            "{}",
            writer.name
        );
    }
}

#[test]
fn truncated_file_is_rejected_or_yields_correct_points() {
    let written = generate_points(1, 24, Vec3::zeros());
    let expected: Vec<_> = written.iter().map(|point| point.position).collect();
    let clouds = CLOUD_WRITERS
        .map(|writer| (writer.name, (writer.write)(&written), writer.detects_truncation));
    let meshes = [
        ("text.stl", encode_text_stl(&written), true),
        ("binary.stl", encode_binary_stl(&written), true),
    ];
    for (name, bytes, detects_truncation) in clouds.into_iter().chain(meshes) {
        assert_eq!(get_finite_positions(&read_bytes(name, &bytes).unwrap()), expected, "{name}");
        for length in 0..bytes.len() {
            let Ok(scan) = read_bytes(name, &bytes[..length]) else { continue };
            let actual = get_finite_positions(&scan);
            // Without a declared count, a truncated last number is indistinguishable from a shorter
            // one.
            let verified_count = if detects_truncation { expected.len() } else { actual.len() - 1 };
            assert_eq!(
                actual.get(..verified_count),
                Some(&expected[..verified_count]),
                "{name} truncated to {length} bytes"
            );
        }
    }
}
