//! Edge cases and malformed input for the formats that have a specification.

use surflet::geometry::Vec3;

use crate::writers::{
    self, CONCAVE_OBJ, CONCAVE_PLY, encode_binary_stl, encode_text_stl, generate_points,
};
use crate::{assert_rejected, get_finite_positions, get_property_values, read_bytes};

fn format_ply(format: &str, count: u64, body: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\nelement vertex {count}\nproperty float x\nproperty float y\nproperty float z\nend_header\n{body}"
    )
}

fn patch_bytes(mut bytes: Vec<u8>, offset: usize, patch: &[u8]) -> Vec<u8> {
    bytes[offset..][..patch.len()].copy_from_slice(patch);
    bytes
}

#[test]
fn text_ply_accepts_layout_variants() {
    let canonical = format_ply("ascii", 2, "1.5 2 3\n4 5 6\n");
    for text in [
        format!("\u{FEFF}{}", canonical.replace('\n', "\r\n")),
        canonical.replace('\n', "\r"),
        canonical.replace("1.5 2 3", "\n  1,5\t2\n3").trim_end().into(),
        canonical.replace("element", "comment end_header\nmade by hand\nelement"),
    ] {
        assert_eq!(
            get_finite_positions(&read_bytes("a", &text).expect(&text)),
            [Vec3::new(1.5, 2.0, 3.0), Vec3::new(4.0, 5.0, 6.0)]
        );
    }
}

#[test]
fn text_formats_keep_double_precision_far_from_origin() {
    let row = "512345.678 5412345.678 310.123\n";
    for text in [
        format_ply("ascii", 1, row),
        format!("FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 1\nDATA ascii\n{row}"),
    ] {
        assert_eq!(
            get_finite_positions(&read_bytes("a", text).unwrap()),
            [Vec3::new(512345.678, 5412345.678, 310.123)]
        );
    }
}

#[test]
fn non_finite_rows_keep_their_index_and_are_counted() {
    let scan =
        read_bytes("a", format_ply("ascii", 3, "nan 0 0\n1 2 3\n-nan(ind) 1.#QNAN inf")).unwrap();
    assert_eq!(scan.positions().collect::<Vec<_>>(), [None, Some(Vec3::new(1.0, 2.0, 3.0)), None]);
    assert_eq!((scan.summary.point_count, scan.summary.non_finite_count), (1, 2));
    assert_rejected("a", format_ply("ascii", 1, "nan 0 0"), "none of the 1 points");
}

#[test]
fn incorrect_declared_count_is_rejected() {
    let points = generate_points(0, 6, Vec3::zeros());
    for (count, expected_message) in
        [(4_000_000_000_u32, "of its 4000000000"), (1, "more than the 1")]
    {
        let pcd =
            format!("FIELDS x y z\nSIZE 1 1 1\nTYPE U U U\nPOINTS {count}\nDATA binary\nabcdef");
        assert_rejected("a", pcd, expected_message);
        assert_rejected("a", format_ply("ascii", count.into(), "1 2 3\n4 5 6\n"), expected_message);
        assert_rejected(
            "a",
            format_ply("binary_big_endian", count.into(), &"abcd".repeat(6)),
            expected_message,
        );
        assert_rejected(
            "a.stl",
            patch_bytes(encode_binary_stl(&points), 80, &count.to_le_bytes()),
            expected_message,
        );
        assert_rejected(
            "a",
            patch_bytes(writers::encode_las(&points, 0, false), 107, &count.to_le_bytes()),
            expected_message,
        );
    }
    assert_rejected(
        "a",
        patch_bytes(writers::encode_las(&points, 0, true), 107, &[0xFF; 4]),
        "over 40 million points",
    );
    assert_rejected(
        "a",
        patch_bytes(writers::encode_las(&points, 0, true), 107, &[60]),
        "of its 60 points",
    );
}

#[test]
fn unusable_files_are_rejected_with_specific_messages() {
    let splat = format_ply("ascii", 1, "0 0 0").replace("float x", "uint packed_position");
    let ptx = format!("1\n1\n{}{}1 2 3 0.5\n", "0 0 0\n".repeat(4), "0 0 0 1\n".repeat(4));
    for (name, text, expected_message) in [
        ("a.ply", " \n", "empty"),
        ("a.ply", "%PDF-1.7", "a PDF document"),
        ("a.stl", "version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("a.ply", &splat, "compressed Gaussian splat"),
        ("a.txt", &ptx, "PTX"),
        ("a.txt", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2", "OFF mesh"),
        ("a.obj", "v 0 0 0\nv 1 0 0\ncstype bspline\nsurf 0 1 0 1 1 2", "free-form surfaces"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nf 1 2 7", "only 2 vertices"),
        ("a.obj", "v 0 0 0\nv 1 0", "line 2: a vertex needs"),
    ] {
        assert_rejected(name, text, expected_message);
    }
}

#[test]
fn concave_polygon_triangulation_preserves_area_and_winding() {
    for text in [CONCAVE_OBJ, CONCAVE_PLY] {
        let scan = read_bytes("a", text).unwrap();
        let corners = scan
            .triangles
            .iter()
            .map(|triangle| triangle.map(|index| get_finite_positions(&scan)[index as usize]));
        let areas: Vec<f64> = corners.map(|[a, b, c]| (b - a).cross(&(c - a)).z / 2.0).collect();
        assert!(
            areas.iter().all(|&area| area >= 0.0) && areas.iter().sum::<f64>() == 3.0,
            "{areas:?}"
        );
        let samples = scan.sample_triangles(&scan.triangles, 10_000).unwrap();
        assert!(
            samples
                .iter()
                .flat_map(|block| block.positions())
                .flatten()
                .all(|position| position.x <= 1.0 || position.y <= 1.0)
        );
    }
}

#[test]
fn obj_keeps_per_vertex_and_drops_per_corner_attributes() {
    let scan = read_bytes("a", CONCAVE_OBJ).unwrap();
    assert_eq!(
        (get_property_values(&scan, "nz"), get_property_values(&scan, "t")),
        (vec![1.0; 6], vec![0.25; 6])
    );
    let creased = read_bytes("a", format!("{CONCAVE_OBJ}vn 1 0 0\nf 1//2 2//2 3//2")).unwrap();
    assert_eq!(creased.summary.properties, ["x", "y", "z", "s", "t"]);
}

#[test]
fn stl_duplicate_vertices_are_welded() {
    let points = generate_points(0, 4, Vec3::zeros());
    let corners = [0, 1, 2, 2, 1, 3].map(|index| points[index]);
    for bytes in [
        encode_text_stl(&corners).to_ascii_uppercase(),
        [encode_binary_stl(&corners), vec![0; 7]].concat(),
    ] {
        assert_eq!(read_bytes("a", bytes).unwrap().triangles, [[0, 1, 2], [2, 1, 3]]);
    }
}

#[test]
fn pcd_skips_padding_and_expands_arrays_and_colors() {
    let color = f32::from_bits(0x0010_2030);
    let header = "FIELDS x y z _ rgb h\nSIZE 4 4 4 1 4 8\nTYPE F F F U F I\nCOUNT 1 1 1 2 1 2\nPOINTS 1\nDATA ascii";
    let scan = read_bytes("a", format!("{header}\n1 2 3 0 0 {color:e} -7 8")).unwrap();
    let values =
        ["red", "green", "blue", "h_0", "h_1"].map(|name| get_property_values(&scan, name)[0]);
    assert_eq!((values, scan.summary.properties.len()), ([16.0, 32.0, 48.0, -7.0, 8.0], 8));
}

#[test]
fn las_properties_are_decoded_in_every_point_format() {
    let points = generate_points(0, 5, Vec3::zeros());
    for (format, is_compressed) in
        (0..=10).flat_map(|format| [(format, false), (format, format % 5 != 4 && format % 5 != 0)])
    {
        let scan = read_bytes("a", writers::encode_las(&points, format, is_compressed)).unwrap();
        let names = [
            "return_number",
            "number_of_returns",
            "classification",
            "extra_byte_0",
            "extra_byte_1",
        ];
        assert_eq!(
            names.map(|name| get_property_values(&scan, name)[4]),
            [2.0, 3.0, 6.0, 5.0, 9.0],
            "format {format}"
        );
        assert!(
            [0, 2].contains(&format)
                || get_property_values(&scan, "gps_time")[4] == points[4].position.x + 1e8
        );
    }
}

#[test]
fn las_extra_bytes_use_descriptor_name_and_scale() {
    let base_file = writers::encode_las(&generate_points(0, 1, Vec3::zeros()), 0, false);
    let vlr_header = patch_bytes(patch_bytes(vec![0; 54], 2, b"LASF_Spec"), 18, &[4, 0, 192]);
    let descriptor =
        patch_bytes(patch_bytes(vec![0; 192], 2, b"\x03\x08range"), 112, &0.5_f64.to_le_bytes());
    let bytes = [&base_file[..227], &vlr_header, &descriptor, &base_file[227..]].concat();
    let bytes = patch_bytes(patch_bytes(bytes, 96, &(227_u32 + 54 + 192).to_le_bytes()), 100, &[1]);
    assert_eq!(
        get_property_values(&read_bytes("a", bytes).unwrap(), "range"),
        [(5.0 + 9.0 * 256.0) / 2.0]
    );
}

#[test]
fn e57_scans_are_transformed_merged_and_validated() {
    let points = generate_points(0, 3, Vec3::zeros());
    let sqrt_half = 0.5_f64.sqrt();
    let pose = e57::Transform {
        rotation: e57::Quaternion { w: sqrt_half, x: 0.0, y: 0.0, z: sqrt_half },
        translation: e57::Translation { x: 1e6, y: 0.0, z: 5.0 },
    };
    let bytes = writers::encode_e57(&[(&points, None), (&points, Some(pose))]);
    let actual = get_finite_positions(&read_bytes("a", &bytes).unwrap());
    assert_eq!(actual.len(), 6);
    for (point, transformed) in points.iter().zip(&actual[3..]) {
        assert!(
            (transformed
                - Vec3::new(1e6 - point.position.y, point.position.x, point.position.z + 5.0))
            .norm()
                < 1e-9
        );
    }
    assert_rejected("a", patch_bytes(bytes, 120, b"dust"), "damaged");
}
