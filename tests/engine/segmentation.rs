//! Scores the segmenter on generated scans, point by point against their true faces.

use std::collections::HashMap;
use std::f64::consts::TAU;

use surflet::geometry::{PrimitiveType, Vec3, sample_gaussian_offset, sample_unit_vector};
use surflet::measure::Face;
use surflet::segment::RejectionReason;
use surflet::util::random::{RandomSampling, create_stream};

use crate::scenes::{TestScene, generate_drilled_block, place_on_cylinder};
use crate::support::{analyze_positions, assert_near, read_face_labels};

const SEED_COUNT: u64 = 2;
/// The intersection over union at which a face matches a true one. Benchmarks usually take 0.5.
const MIN_IOU: f64 = 0.75;
const MAX_RELATIVE_SIZE_ERROR: f64 = 0.01;

/// Asserts that each true face has a match of its type and size, and that there is no other face.
/// Returns the matches in the order of the true faces.
#[track_caller]
fn assert_exact_faces(scene: &TestScene) -> Vec<Face> {
    let (analysis, result) = analyze_positions(&scene.positions);
    let mut overlaps: HashMap<(usize, u32), f64> = HashMap::new();
    for (expected, actual) in scene.labels.iter().zip(read_face_labels(&analysis, &result)) {
        expected.zip(actual).into_iter().for_each(|pair| *overlaps.entry(pair).or_default() += 1.0);
    }
    let summary: Vec<String> = result
        .faces
        .iter()
        .map(|face| format!("{} {} ({} points)", face.title(), face.brief(), face.point_count))
        .collect();
    assert_eq!(result.faces.len(), scene.faces.len(), "faces = {summary:#?}");
    let find_match = |index: usize| {
        let (expected, count) = (
            &scene.faces[index],
            scene.labels.iter().filter(|label| **label == Some(index)).count() as f64,
        );
        let is_match = |face: &&Face| {
            let overlap = overlaps.get(&(index, face.id)).copied().unwrap_or(0.0);
            overlap > MIN_IOU * (count + face.point_count as f64 - overlap)
                && face.shape.get_primitive_type() == expected.kind
        };
        let Some(face) = result.faces.iter().find(is_match) else {
            panic!("true face {index} has no match in {summary:#?}")
        };
        for (actual, expected) in face.shape.get_size_parameters().into_iter().zip(&expected.sizes)
        {
            assert_near(actual, *expected, MAX_RELATIVE_SIZE_ERROR * expected);
        }
        face.clone()
    };
    (0..scene.faces.len()).map(find_match).collect()
}

#[test]
fn bowed_plate_is_six_planes_with_their_form_error() {
    for seed in 0..SEED_COUNT {
        let mut scene = TestScene::new(seed);
        scene.add_box(Vec3::new(-100.0, 0.0, 0.0), Vec3::new(200.0, 80.0, 10.0), 1.5);
        scene
            .displace_points(|position| position + Vec3::z() * 0.15 * (position.x / 100.0).powi(2));
        scene.add_noise(0.02);
        let faces = assert_exact_faces(&scene);
        assert_near(faces[5].form_error.unwrap(), 0.15, 0.03);
        assert_near(faces[2].form_error.unwrap(), 0.0, 0.015);
    }
}

#[test]
fn oval_shaft_is_one_cylinder_with_its_form_error() {
    for seed in 0..SEED_COUNT {
        let mut scene = TestScene::new(seed);
        scene.add_cylinder(Vec3::zeros(), 10.0, 30.0, 6.0);
        scene.displace_points(|position| position.component_mul(&Vec3::new(1.01, 0.99, 1.0)));
        scene.add_noise(0.01);
        assert_near(assert_exact_faces(&scene)[0].form_error.unwrap(), 0.2, 0.03);
    }
}

#[test]
fn correlated_noise_does_not_fragment_a_part() {
    for (seed, wavelength) in [(0, 5.0), (1, 15.0), (2, 50.0)] {
        let mut scene = generate_drilled_block(seed, 4.0);
        scene.add_correlated_noise(0.04, wavelength);
        scene.add_noise(0.005);
        assert_exact_faces(&scene);
    }
}

#[test]
fn dent_is_not_a_face() {
    for seed in 0..SEED_COUNT {
        let mut scene = TestScene::new(seed);
        scene.add_rectangle(
            Vec3::new(-50.0, -50.0, 0.0),
            [Vec3::x() * 100.0, Vec3::y() * 100.0],
            3.0,
        );
        scene.displace_points(|position| {
            position - Vec3::z() * (-position.norm_squared() / 50.0).exp()
        });
        scene.add_noise(0.02);
        assert_near(assert_exact_faces(&scene)[0].shape.get_point().z, 0.0, 0.005);
    }
}

#[test]
fn thin_walls_keep_both_sides() {
    // The point spacing is 0.25.
    for (seed, thickness) in [(0, 0.6), (1, 0.3), (2, 0.2)] {
        let mut scene = TestScene::new(seed);
        for offset in [0.0, thickness] {
            scene.add_cylinder(Vec3::zeros(), 10.0 - offset, 12.0, 16.0);
            scene.add_rectangle(
                Vec3::new(15.0, 0.0, offset),
                [Vec3::x() * 25.0, Vec3::y() * 25.0],
                16.0,
            );
        }
        scene.add_noise(0.015);
        assert_exact_faces(&scene);
    }
}

#[test]
fn clutter_and_a_freeform_body_stay_unknown_beside_good_faces() {
    for seed in 0..SEED_COUNT {
        let mut scene = TestScene::new(seed);
        scene.add_rectangle(
            Vec3::new(-40.0, -40.0, 0.0),
            [Vec3::x() * 80.0, Vec3::y() * 80.0],
            3.0,
        );
        scene.add_cylinder(Vec3::new(22.0, 22.0, 0.0), 8.0, 20.0, 3.0);
        scene.add_freeform_body(Vec3::new(-15.0, -15.0, 17.0), 14.0, 9000);
        scene.add_points(None, 4000, |rng| {
            Vec3::new(20.0, -20.0, 10.0) + sample_gaussian_offset(rng, 4.0)
        });
        scene.add_points(None, 300, |rng| sample_gaussian_offset(rng, 30.0));
        scene.add_noise(0.03);
        assert_exact_faces(&scene);
        let rejections = analyze_positions(&scene.positions).1.rejections;
        let [freeform, clutter] = [RejectionReason::FreeForm, RejectionReason::Clutter]
            .map(|reason| rejections.iter().find(|entry| entry.reason == reason).unwrap());
        // The body has a quarter of the surfaces' area. Clutter has no true area.
        assert_near(freeform.area_fraction / (1.0 - clutter.area_fraction), 0.25, 0.08);
    }
}

#[test]
fn a_turntable_scan_on_a_regular_grid_is_one_cylinder() {
    for (row_count, noise) in [(60, 0.005), (60, 0.02), (200, 0.05)] {
        let rng = &mut create_stream(0, "turntable", 0);
        let compute_position = |index: u32| {
            let (angle, radius) =
                (f64::from(index % 120 * 3).to_radians(), 10.0 + rng.sample_normal(noise));
            Vec3::new(radius * angle.cos(), radius * angle.sin(), 0.5 * f64::from(index / 120))
        };
        let faces =
            analyze_positions(&(0..120 * row_count).map(compute_position).collect::<Vec<_>>())
                .1
                .faces;
        assert_eq!(faces.len(), 1, "row_count = {row_count}, noise = {noise}");
        assert_near(faces[0].shape.get_size_parameters()[0], 10.0, 0.002);
    }
}

#[test]
fn all_curved_classes_are_found_at_different_noise_levels() {
    let mut scene = TestScene::new(0);
    let radii = Vec3::new(12.0, 9.0, 7.0);
    scene.add_points(Some((PrimitiveType::Sphere, &[8.0])), 3000, |rng| {
        sample_unit_vector(rng) * 8.0 + sample_gaussian_offset(rng, 0.1)
    });
    scene.add_points(Some((PrimitiveType::Ellipsoid, radii.as_slice())), 4000, |rng| {
        Vec3::x() * 25.0
            + sample_unit_vector(rng).component_mul(&radii)
            + sample_gaussian_offset(rng, 0.02)
    });
    scene.add_points(Some((PrimitiveType::Cone, &[0.5_f64.atan().to_degrees()])), 3000, |rng| {
        let height = rng.sample_uniform(8.0, 24.0);
        Vec3::y() * 25.0
            + place_on_cylinder(0.5 * height, rng.sample_uniform(0.0, TAU), height)
            + sample_gaussian_offset(rng, 0.005)
    });
    scene.add_points(Some((PrimitiveType::Torus, &[10.0, 3.0])), 5000, |rng| {
        let (sin, cos) = rng.sample_uniform(0.0, TAU).sin_cos();
        Vec3::y() * -25.0
            + place_on_cylinder(10.0 + 3.0 * cos, rng.sample_uniform(0.0, TAU), 3.0 * sin)
            + sample_gaussian_offset(rng, 0.04)
    });
    assert_exact_faces(&scene);
}

#[test]
fn scan_lines_and_noise_above_the_spacing_give_one_cylinder() {
    let (mut lines, mut index) = (TestScene::new(0), 0);
    lines.add_points(Some((PrimitiveType::Cylinder, &[10.0])), 300 * 25, |_| {
        index += 1;
        place_on_cylinder(10.0, f64::from(index % 300) * 0.01, f64::from(index / 300) * 1.5)
    });
    lines.add_noise(0.01);
    assert_exact_faces(&lines);

    let mut noisy = TestScene::new(1);
    noisy.add_cylinder(Vec3::zeros(), 10.0, 60.0, 10.0);
    noisy.add_noise(0.7);
    assert_exact_faces(&noisy);
}

#[test]
fn rounding_repeats_and_missing_values_change_no_face() {
    let generate_scan = || {
        let mut scene = generate_drilled_block(0, 3.0);
        scene.add_noise(0.02);
        scene.displace_points(|position| position + Vec3::new(5e5, 5e6, 100.0));
        scene
    };
    let mut rounded = generate_scan();
    rounded.displace_points(|position| position.map(|value| (value * 10.0).round() / 10.0));
    assert_exact_faces(&rounded);

    let mut incomplete = generate_scan();
    incomplete.add_points(None, 3000, |_| Vec3::zeros());
    incomplete.add_points(None, 3000, |rng| {
        Vec3::new(5e5 + rng.sample_uniform(0.0, 60.0), 5e6 + rng.sample_uniform(0.0, 40.0), -9999.0)
    });
    assert_exact_faces(&incomplete);

    let mut repeated = generate_scan();
    let get_interval = |scene: &TestScene| assert_exact_faces(scene)[6].uncertainty.radius.unwrap();
    let expected = get_interval(&repeated);
    (repeated.positions, repeated.labels) =
        (repeated.positions.repeat(4), repeated.labels.repeat(4));
    assert_near(get_interval(&repeated), expected, 0.25 * expected);
}

#[test]
fn outliers_that_are_repeated_with_jitter_make_no_face() {
    let mut scene = generate_drilled_block(0, 12.0);
    scene.add_noise(0.02);
    let outliers: Vec<Vec3> = (0..60)
        .map(|_| sample_gaussian_offset(&mut scene.rng, 3.0) + Vec3::new(30.0, 20.0, 40.0))
        .collect();
    for position in outliers {
        scene.add_points(None, 10, |rng| position + sample_gaussian_offset(rng, 0.1));
    }
    assert_exact_faces(&scene);
}

#[test]
fn small_faces_are_found_among_a_million_points() {
    let mut scene = TestScene::new(0);
    scene.add_rectangle(Vec3::zeros(), [Vec3::x() * 1000.0, Vec3::y() * 1000.0], 1.0);
    // Each has 188 points, or two in ten thousand. Some straddle the boundaries of tiles.
    for index in 0..36 {
        scene.add_cylinder(
            Vec3::new(f64::from(index % 6), f64::from(index / 6), 0.0) * 125.0
                + Vec3::new(125.0, 125.0, 0.0),
            3.0,
            10.0,
            1.0,
        );
    }
    scene.add_noise(0.03);
    assert_exact_faces(&scene);
}

#[test]
fn hole_with_an_unscanned_middle_is_one_face() {
    let mut scene = generate_drilled_block(0, 4.0);
    scene.remove_points(|position| {
        (position - Vec3::new(15.0, 20.0, 10.0)).abs() < Vec3::new(7.0, 7.0, 3.0)
    });
    scene.add_noise(0.02);
    assert_exact_faces(&scene);
}

#[test]
fn intervals_hold_under_correlated_noise() {
    const TRIAL_COUNT: u64 = 40;
    let is_covered = |&seed: &u64| {
        let mut scene = TestScene::new(seed);
        scene.add_cylinder(Vec3::zeros(), 10.0, 30.0, 1.5);
        scene.add_correlated_noise(0.04, 15.0);
        scene.add_noise(0.01);
        let face = &assert_exact_faces(&scene)[0];
        let half_width = face.uncertainty.radius.unwrap();
        // A wider interval than the noise itself would hold trivially.
        assert!(half_width < 0.08, "half_width = {half_width}");
        (face.shape.get_size_parameters()[0] - 10.0).abs() <= half_width
    };
    assert!((0..TRIAL_COUNT).filter(is_covered).count() >= 36);
}

#[test]
fn adjacency_is_that_of_the_solid() {
    let mut scene = generate_drilled_block(0, 3.0);
    scene.add_noise(0.02);
    let faces = assert_exact_faces(&scene);
    for (index, face) in faces.iter().enumerate() {
        // Faces 2k and 2k + 1 are opposite sides, and the hole, 6, runs from 4 to 5.
        let touches = |other: &usize| {
            if index.max(*other) == 6 { index.min(*other) / 2 == 2 } else { index / 2 != other / 2 }
        };
        let mut expected: Vec<u32> =
            (0..faces.len()).filter(touches).map(|other| faces[other].id).collect();
        expected.sort_unstable();
        assert_eq!(face.adjacent_ids, expected, "true face {index}");
    }
}

#[test]
fn related_lists_are_bounded_and_the_surface_id_is_complete() {
    let mut scene = TestScene::new(0);
    for index in 0..64 {
        scene.add_rectangle(
            Vec3::new(f64::from(index % 8), f64::from(index / 8), 0.0) * 10.0,
            [Vec3::x() * 4.0, Vec3::y() * 4.0],
            12.0,
        );
    }
    scene.add_noise(0.005);
    assert!(
        assert_exact_faces(&scene)
            .iter()
            .all(|face| face.surface_id == 0 && face.related_ids.len() == 32)
    );
}
