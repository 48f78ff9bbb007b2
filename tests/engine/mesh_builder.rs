//! Exact meshes of known shapes, and writers for each mesh format.

use std::f64::consts::TAU;
use std::fmt::Write;

use surflet::geometry::Vec3;
use tempfile::NamedTempFile;

pub type Triangle = [Vec3; 3];

/// Two triangles for each cell of a grid with these cell counts.
pub fn triangulate_grid(
    counts: [usize; 2],
    get_position: impl Fn(usize, usize) -> Vec3,
) -> Vec<Triangle> {
    let cells = (0..counts[0]).flat_map(|i| (0..counts[1]).map(move |j| (i, j)));
    cells
        .flat_map(|(i, j)| {
            let [a, b, c, d] =
                [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(|(i, j)| get_position(i, j));
            [[a, b, c], [a, c, d]]
        })
        .collect()
}

/// The surface that a `profile` of (radius, height) corners sweeps about z. A counterclockwise profile
/// gives outward normals. Each corner's ring is turned by `twist` segments more than the previous one.
pub fn revolve_profile(profile: &[[f64; 2]], segment_count: usize, twist: f64) -> Vec<Triangle> {
    triangulate_grid([segment_count, profile.len() - 1], |segment, corner| {
        let angle =
            TAU * ((segment % segment_count) as f64 + twist * corner as f64) / segment_count as f64;
        let [radius, height] = profile[corner];
        Vec3::new(radius * angle.cos(), radius * angle.sin(), height)
    })
}

/// The prism of this `height` over a convex, counterclockwise `outline`.
pub fn extrude_outline(outline: &[[f64; 2]], height: f64) -> Vec<Triangle> {
    let center =
        outline.iter().map(|&[x, y]| Vec3::new(x, y, 0.0)).sum::<Vec3>() / outline.len() as f64;
    triangulate_grid([outline.len(), 3], |corner, level| {
        let [x, y] = outline[corner % outline.len()];
        let base = if level % 3 == 0 { center } else { Vec3::new(x, y, 0.0) };
        base + Vec3::z() * if level >= 2 { height } else { 0.0 }
    })
}

/// The corners of an arc of `step_count` equal steps between two angles.
pub fn create_arc(
    center: [f64; 2],
    radius: f64,
    degrees: [f64; 2],
    step_count: usize,
) -> Vec<[f64; 2]> {
    let compute_corner = |step: usize| {
        let angle =
            (degrees[0] + (degrees[1] - degrees[0]) * step as f64 / step_count as f64).to_radians();
        [center[0] + radius * angle.cos(), center[1] + radius * angle.sin()]
    };
    (0..=step_count).map(compute_corner).collect()
}

pub fn transform_triangles(
    triangles: &[Triangle],
    transform: impl Fn(Vec3) -> Vec3,
) -> Vec<Triangle> {
    triangles.iter().map(|triangle| triangle.map(&transform)).collect()
}

fn write_temporary_file(suffix: &str, bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(suffix).unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

pub fn write_binary_stl(triangles: &[Triangle]) -> NamedTempFile {
    let mut bytes = [&[0; 80][..], &(triangles.len() as u32).to_le_bytes()].concat();
    for triangle in triangles {
        bytes.extend([0; 12]);
        bytes.extend(triangle.iter().flatten().flat_map(|&value| (value as f32).to_le_bytes()));
        bytes.extend([0; 2]);
    }
    write_temporary_file(".stl", &bytes)
}

/// Every triangle has its own three vertices, rounded to `decimal_count` decimals.
pub fn write_obj(triangles: &[Triangle], decimal_count: usize) -> NamedTempFile {
    let mut text = String::new();
    for triangle in triangles {
        for [x, y, z] in triangle.map(<[f64; 3]>::from) {
            writeln!(text, "v {x:.0$} {y:.0$} {z:.0$}", decimal_count).unwrap();
        }
        text.push_str("f -3 -2 -1\n");
    }
    write_temporary_file(".obj", text.as_bytes())
}

/// Every triangle has its own three vertices, with six significant digits.
pub fn write_text_ply(triangles: &[Triangle]) -> NamedTempFile {
    let mut text = format!(
        "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {}\nproperty list uchar int vertex_indices\nend_header\n",
        3 * triangles.len(),
        triangles.len()
    );
    for vertex in triangles.iter().flatten() {
        writeln!(text, "{:.5e} {:.5e} {:.5e}", vertex.x, vertex.y, vertex.z).unwrap();
    }
    for first in (0..3 * triangles.len()).step_by(3) {
        writeln!(text, "3 {first} {} {}", first + 1, first + 2).unwrap();
    }
    write_temporary_file(".ply", text.as_bytes())
}
