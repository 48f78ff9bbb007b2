//! Seeded degenerate clouds through the whole scan workflow: reading, classification, segmentation,
//! editing and export. `FUZZ_SEED` and `FUZZ_CASES` vary the run.

use std::collections::HashMap;

use futures::executor::block_on;
use surflet::geometry::{PrimitiveType, Vec3, sample_gaussian_offset, sample_rotation_matrix};
use surflet::runtime::{Pool, ThreadPool};
use surflet::segment::Edit;
use surflet::util::random::{RandomSampling, Rng, create_stream};
use surflet::workflows::scan::{ScanAnalysis, SegmentationResult};

use crate::support::{analyze_positions, read_face_labels, sample_revolved_profile};

/// A solid of revolution with a random profile, at a random density and noise level.
fn generate_part(rng: &mut Rng) -> Vec<Vec3> {
    let mut draw_corner = |_| [rng.sample_uniform(0.0, 10.0), rng.sample_uniform(0.0, 10.0)];
    let profile: Vec<[f64; 2]> = (0..4).map(&mut draw_corner).collect();
    let density = 10_f64.powf(rng.sample_uniform(-2.0, 1.0));
    let noise =
        if rng.sample_bernoulli(0.3) { 0.0 } else { 10_f64.powf(rng.sample_uniform(-4.0, 0.5)) };
    let mut positions = sample_revolved_profile(&profile, density, noise, rng);
    positions.push(Vec3::x());
    positions
}

fn corrupt_positions(positions: &mut Vec<Vec3>, rng: &mut Rng) {
    let (magnitude, axes) =
        (10_f64.powf(rng.sample_uniform(-12.0, 12.0)), sample_rotation_matrix(rng));
    let (index, count) = (rng.sample_index(positions.len()), 1 + rng.sample_index(3000));
    let mut transform = |transform_position: &dyn Fn(Vec3) -> Vec3| {
        positions.iter_mut().for_each(|position| *position = transform_position(*position));
    };
    match rng.sample_index(10) {
        0 => transform(&|position| axes * position * magnitude),
        1 => transform(&|position| position.add_scalar(magnitude)),
        2 => transform(&|position| position.map(f64::round)),
        3 => transform(&|position| Vec3::new(position.x, position.y, 0.0)),
        4 => transform(&|position| Vec3::new(position.x * magnitude, position.y, position.z)),
        5 => positions.extend(vec![positions[index]; count]),
        6 => positions.extend(vec![Vec3::zeros(); count]),
        7 => positions.extend((0..count).map(|_| sample_gaussian_offset(rng, magnitude))),
        8 => positions.extend((0..count).map(|step| axes.column(0) * step as f64 * 0.01)),
        _ => positions.truncate(index + 1),
    }
}

/// Every face has finite parameters, and as many points as the labelled PLY gives it.
fn assert_consistent(analysis: &ScanAnalysis, result: &SegmentationResult) {
    let mut label_counts: HashMap<u32, u64> = HashMap::new();
    for label in read_face_labels(analysis, result).into_iter().flatten() {
        *label_counts.entry(label).or_default() += 1;
    }
    let face_counts = result.faces.iter().map(|face| (face.id, face.point_count)).collect();
    assert_eq!(label_counts, face_counts);
    for face in &result.faces {
        let (point, sizes) = (face.shape.get_point(), face.shape.get_size_parameters());
        let mut parameters = point.iter().chain(&sizes).chain([&face.rms]);
        assert!(parameters.all(|value| value.is_finite()), "face = {face:?}");
    }
}

#[test]
fn degenerate_clouds_give_consistent_results() {
    let read_setting =
        |name: &str, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let pool = ThreadPool::new(Some(1));
    for case_index in 0..read_setting("FUZZ_CASES", 150) {
        println!("case_index = {case_index}");
        let rng = &mut create_stream(read_setting("FUZZ_SEED", 0), "pipeline fuzz", case_index);
        let mut positions = generate_part(rng);
        (0..rng.sample_index(3)).for_each(|_| corrupt_positions(&mut positions, rng));
        let (analysis, result) = analyze_positions(&positions);
        assert_consistent(&analysis, &result);
        block_on(pool.run(analysis.create_tessellation_task(&result))).unwrap();
        let Some(face) = result.faces.last() else { continue };
        let edit = match rng.sample_index(4) {
            0 => Edit::Retype { face: face.id, kind: PrimitiveType::ALL[rng.sample_index(6)] },
            1 => Edit::Merge { faces: vec![face.id, result.faces[0].id] },
            2 => Edit::Split { face: face.id, cut: None },
            _ => Edit::Discard { faces: vec![face.id] },
        };
        match block_on(analysis.apply_edit(&pool, &result, edit)) {
            Ok(edited) => assert_consistent(&analysis, &edited),
            Err(error) => {
                assert!(matches!(error, surflet::runtime::JobError::Input(_)), "error = {error}")
            }
        }
    }
}
