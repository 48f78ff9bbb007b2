//! Exact faces of meshes, against the closed forms that the meshes were made from.

use std::f64::consts::PI;

use futures::executor::block_on;
use nalgebra::Rotation3;
use surflet::geometry::{PrimitiveType, Vec3};
use surflet::measure::{Face, Side};
use surflet::runtime::{FileHandle, Pool, ThreadPool};
use surflet::segment::Edit;
use surflet::util::random::{RandomSampling, create_stream};
use surflet::workflows::scan::{OpenScan, ScanAnalysis, ScanSource};
use surflet::workflows::train::ModelChoice;
use tempfile::NamedTempFile;

use crate::mesh_builder::*;
use crate::support::{analyze_file, assert_near};

/// A bore, a base, a wall, a chamfer, a shoulder, a concave fillet, a neck and a rounded top.
const KNOB_FACES: [&str; 9] = [
    "cone 45.000 Boss",
    "cylinder 12.000 Boss",
    "cylinder 2.000 Hole",
    "cylinder 6.000 Boss",
    "plane",
    "plane",
    "plane",
    "sphere 6.000 Boss",
    "torus 8.000 2.000 Hole",
];

fn create_knob(segment_count: usize, twist: f64) -> Vec<Triangle> {
    let profile = [
        vec![[0.0, 5.0], [2.0, 5.0], [2.0, 0.0], [12.0, 0.0], [12.0, 6.0], [11.0, 7.0]],
        create_arc([8.0, 9.0], 2.0, [270.0, 180.0], 6),
        create_arc([0.0, 20.0], 6.0, [0.0, 90.0], 9),
    ];
    let rotation = Rotation3::new(Vec3::new(0.3, -0.9, 0.5));
    transform_triangles(&revolve_profile(&profile.concat(), segment_count, twist), |position| {
        rotation * position + Vec3::new(31.0, -12.0, 7.0)
    })
}

fn find_faces(file: &NamedTempFile) -> Vec<Face> {
    analyze_file(&ThreadPool::new(Some(1)), file).1.faces
}

/// Each face's type, sizes and side, sorted.
fn describe_faces(faces: &[Face]) -> Vec<String> {
    let describe_face = |face: &Face| {
        let mut words = vec![face.shape.get_primitive_type().get_name().to_owned()];
        words.extend(face.shape.get_size_parameters().iter().map(|size| format!("{size:.3}")));
        words.extend(face.side.map(|side| format!("{side:?}")));
        words.join(" ")
    };
    let mut descriptions: Vec<String> = faces.iter().map(describe_face).collect();
    descriptions.sort();
    descriptions
}

#[track_caller]
fn assert_faces(triangles: &[Triangle], expected: &[&str]) {
    assert_eq!(describe_faces(&find_faces(&write_binary_stl(triangles))), expected);
}

#[test]
fn every_surface_is_exact_at_any_resolution_and_with_misaligned_rims() {
    for (segment_count, twist) in [(12, 0.0), (32, 0.0), (32, 0.37), (180, 0.5)] {
        let faces = find_faces(&write_binary_stl(&create_knob(segment_count, twist)));
        assert_eq!(describe_faces(&faces), KNOB_FACES, "segment_count = {segment_count}");
        let bore = faces
            .iter()
            .find(|face| face.side == Some(Side::Hole) && face.uncertainty.radius.is_some());
        let (bore, interval) = bore.map(|face| (face, face.uncertainty.radius.unwrap())).unwrap();
        assert!(interval < 1e-4, "interval = {interval}");
        assert_near(bore.shape.get_size_parameters()[0], 2.0, interval);
        assert_near(bore.extent.length.unwrap(), 5.0, 1e-4);
        assert_near(bore.extent.arc_deg.unwrap(), 360.0, 1e-9);
    }
}

#[test]
fn format_order_repeats_and_winding_change_no_face() {
    let knob = create_knob(32, 0.0);
    let reversed: Vec<Triangle> = knob.iter().map(|&[a, b, c]| [a, c, b]).collect();
    let rng = &mut create_stream(0, "mesh variants", 0);
    let mut shuffled = knob.clone();
    (1..shuffled.len()).for_each(|index| shuffled.swap(index, rng.sample_index(index + 1)));
    let mixed: Vec<Triangle> = (0..knob.len())
        .map(|index| if rng.sample_bernoulli(0.5) { knob[index] } else { reversed[index] })
        .collect();
    assert_eq!(find_faces(&write_binary_stl(&shuffled)), find_faces(&write_binary_stl(&knob)));
    let files = [
        write_binary_stl(&reversed),
        write_binary_stl(&mixed),
        write_binary_stl(&[&knob[..], &reversed, &shuffled[..100]].concat()),
        write_obj(&knob, 15),
        write_obj(&shuffled, 6),
        write_obj(&knob, 4),
        write_text_ply(&knob),
    ];
    for (index, file) in files.iter().enumerate() {
        assert_eq!(describe_faces(&find_faces(file)), KNOB_FACES, "file {index}");
    }
}

#[test]
fn separate_bodies_and_unwelded_seams_keep_their_faces() {
    // The two halves of a tube are a micrometer apart, and each divides the seam differently.
    let create_half = |half: usize, level_count: usize| {
        triangulate_grid([12, level_count], move |step, level| {
            let angle = PI * (half as f64 + step as f64 / 12.0);
            Vec3::new(
                5.0 * angle.cos() - 1e-6 * half as f64,
                5.0 * angle.sin(),
                9.0 * level as f64 / level_count as f64,
            )
        })
    };
    let inverted_knob = transform_triangles(&create_knob(24, 0.0), |position| -position);
    let mut expected = [&KNOB_FACES[..], &KNOB_FACES, &["cylinder 5.000 Boss"]].concat();
    expected.sort_unstable();
    assert_faces(
        &[create_half(0, 1), create_half(1, 3), create_knob(24, 0.0), inverted_knob].concat(),
        &expected,
    );
}

#[test]
fn polygons_and_flats_stay_planes() {
    for side_count in [4, 6, 8] {
        let outline = &create_arc([0.0, 0.0], 10.0, [0.0, 360.0], side_count)[..side_count];
        assert_faces(&extrude_outline(outline, 0.1), &vec!["plane"; side_count + 2]);
    }
    let shaft = extrude_outline(&create_arc([0.0, 0.0], 4.0, [15.0, 345.0], 44), 20.0);
    let faces = find_faces(&write_binary_stl(&shaft));
    assert_eq!(describe_faces(&faces), ["cylinder 4.000 Boss", "plane", "plane", "plane"]);
    assert_near(faces[0].extent.arc_deg.unwrap(), 330.0, 1e-3);
    // Any three coaxial circles lie on a torus.
    let tapered_pin = [[0.0, 0.0], [5.0, 0.0], [5.0, 20.0], [4.0, 24.0], [0.0, 24.0]];
    assert_faces(
        &revolve_profile(&tapered_pin, 32, 0.0),
        &["cone 14.036 Boss", "cylinder 5.000 Boss", "plane", "plane"],
    );
}

#[test]
fn fillets_of_few_steps_are_cylinders_between_their_planes() {
    for step_count in [3, 4, 12] {
        let corners = [[20.0, 10.0], [-20.0, 10.0], [-20.0, -10.0], [20.0, -10.0]];
        let create_corner = |(center, index): ([f64; 2], u8)| {
            create_arc(
                center,
                2.0,
                [index, index + 1].map(|index| 90.0 * f64::from(index)),
                step_count,
            )
        };
        let outline: Vec<[f64; 2]> = corners.into_iter().zip(0..).flat_map(create_corner).collect();
        assert_faces(
            &extrude_outline(&outline, 5.0),
            &[&["cylinder 2.000 Boss"; 4][..], &["plane"; 6]].concat(),
        );
    }
}

#[test]
fn freeform_surfaces_stay_unknown_and_an_ellipsoid_is_found() {
    let wave = (0..=24).map(|step| [10.0 + 2.0 * (0.27 * f64::from(step)).sin(), f64::from(step)]);
    let vase: Vec<[f64; 2]> = [[0.0, 0.0]].into_iter().chain(wave).chain([[0.0, 24.0]]).collect();
    let faces = find_faces(&write_binary_stl(&revolve_profile(&vase, 32, 0.0)));
    let exact_faces: Vec<Face> = faces.into_iter().filter(|face| face.is_exact).collect();
    assert_eq!(describe_faces(&exact_faces), ["plane"; 2]);

    let mut oval = create_arc([0.0, 0.0], 1.0, [0.0, 360.0], 40);
    oval.pop();
    oval.iter_mut().for_each(|corner| *corner = [20.0 * corner[0], 9.0 * corner[1]]);
    assert_faces(&extrude_outline(&oval, 5.0), &["plane"; 2]);

    let ball = revolve_profile(&create_arc([0.0, 0.0], 1.0, [-90.0, 90.0], 18), 36, 0.0);
    let radii = Vec3::new(12.0, 9.0, 7.0);
    assert_faces(
        &transform_triangles(&ball, |position| position.component_mul(&radii)),
        &["ellipsoid 12.000 9.000 7.000 Boss"],
    );
}

#[test]
fn a_scanner_mesh_with_exact_caps_has_both_kinds_of_face() {
    let wall = (0..=60).map(|step| [10.0, 0.5 * f64::from(step)]);
    let profile: Vec<[f64; 2]> =
        [[0.0, 0.0]].into_iter().chain(wall).chain([[0.0, 30.0]]).collect();
    let add_noise = |position: Vec3| {
        let seed =
            position.iter().fold(0, |seed, value| seed * 100_003 + (1e3 * (value + 20.0)) as u64);
        let scale = 1.0 + create_stream(seed, "mesh noise", 0).sample_normal(0.002);
        Vec3::new(position.x * scale, position.y * scale, position.z)
    };
    let faces = find_faces(&write_binary_stl(&transform_triangles(
        &revolve_profile(&profile, 120, 0.0),
        add_noise,
    )));
    let kinds: Vec<_> =
        faces.iter().map(|face| (face.shape.get_primitive_type(), face.is_exact)).collect();
    let (wall, cap) = ((PrimitiveType::Cylinder, false), (PrimitiveType::Plane, true));
    assert_eq!(kinds, [wall, cap, cap]);
    assert_near(faces[0].shape.get_size_parameters()[0], 10.0, 0.003);
    assert_eq!(faces[0].side, Some(Side::Boss));
}

#[test]
fn cropping_cuts_the_triangles_and_keeps_the_exact_surface() {
    let rod = revolve_profile(&[[0.0, 0.0], [10.0, 0.0], [10.0, 30.0], [0.0, 30.0]], 16, 0.0);
    let (file, pool) = (write_binary_stl(&rod), ThreadPool::new(Some(1)));
    let crop = Some([Vec3::new(0.0, -20.0, 10.0), Vec3::new(20.0, 20.0, 17.0)]);
    let source = ScanSource::File(FileHandle(file.path().into()));
    let (scan, _) = block_on(pool.run(OpenScan { source, max_preview_size: 0, crop })).unwrap();
    let analysis = block_on(ScanAnalysis::new(&pool, scan, ModelChoice::Shipped, drop)).unwrap();
    let faces = block_on(analysis.find_faces(&pool)).unwrap().faces;
    assert_eq!(describe_faces(&faces), ["cylinder 10.000 Boss"]);
    assert_near(faces[0].extent.length.unwrap(), 7.0, 1e-4);
    assert_near(faces[0].extent.arc_deg.unwrap(), 180.0, 1e-3);
}

#[test]
fn a_split_and_a_merge_restore_the_exact_cylinder() {
    let rod = revolve_profile(&[[0.0, 0.0], [10.0, 0.0], [10.0, 30.0], [0.0, 30.0]], 32, 0.0);
    let pool = ThreadPool::new(Some(1));
    let (analysis, result) = analyze_file(&pool, &write_binary_stl(&rod));
    let split = Edit::Split { face: 0, cut: Some([Vec3::zeros(), Vec3::x()]) };
    let halves = block_on(analysis.apply_edit(&pool, &result, split)).unwrap();
    assert_eq!(
        describe_faces(&halves.faces),
        ["cylinder 10.000 Boss", "cylinder 10.000 Boss", "plane", "plane"]
    );
    assert_near(halves.faces[3].extent.arc_deg.unwrap(), 180.0, 1e-3);
    assert_eq!(halves.faces[3].surface_id, 0);
    let merged =
        block_on(analysis.apply_edit(&pool, &halves, Edit::Merge { faces: vec![0, 3] })).unwrap();
    assert_near(merged.faces[0].shape.get_size_parameters()[0], 10.0, 1e-5);
    assert_eq!(merged.faces[0].point_count, 64);
}

#[test]
fn randomly_damaged_meshes_give_finite_faces() {
    for seed in 0..12 {
        let (rng, mut knob) = (&mut create_stream(seed, "mesh damage", 0), create_knob(16, 0.0));
        for _ in 0..1 << (seed % 9) {
            let [target, source] = [(); 2].map(|()| rng.sample_index(knob.len()));
            match rng.sample_index(4) {
                0 => _ = knob.swap_remove(target),
                1 => knob[target][0] = knob[source][1],
                2 => knob[target][0].x += rng.sample_log_uniform(1e-7, 1e3),
                _ => knob[target][0].y = f64::NAN,
            }
        }
        for face in find_faces(&write_binary_stl(&knob)) {
            let values =
                face.shape.get_size_parameters().into_iter().chain([face.rms, face.centre.norm()]);
            assert!(values.into_iter().all(f64::is_finite), "seed = {seed}, face = {face:?}");
        }
    }
}
