use std::f64::consts::PI;

use surflet::classify::features::{Feature, FeatureConfig};
use surflet::geometry::{Point, Vec3, sample_rotation_matrix, to_f32, to_f64};
use surflet::simulate::patches::{PaperSetup, PatchSimulation};
use surflet::simulate::scanner::FanError;
use surflet::util::random::{RandomSampling, create_stream};

use crate::support::assert_near;

fn extract_feature(name: &str, patch: &[Point]) -> Vec<f32> {
    FeatureConfig {
        tuple_count: 1 << 17,
        neighbor_count: 20,
        ..FeatureConfig::new(vec![name.parse().unwrap()])
    }
    .extract_features(patch)
}

/// Samples a region of a sphere or a cylinder of radius 2.
fn sample_curved_surface(point_count: usize, is_sphere: bool) -> Vec<Vec3> {
    let rng = &mut create_stream(2, "cap", 0);
    let project_to_surface = |x: f64, y: f64| {
        Vec3::new(x, y, (4.0 - x * x - if is_sphere { y * y } else { 0.0 }).sqrt())
    };
    (0..point_count)
        .map(|_| {
            project_to_surface(rng.sample_uniform(-0.35, 0.35), rng.sample_uniform(-0.35, 0.35))
        })
        .collect()
}

#[track_caller]
fn assert_same_distribution(
    histogram: &[f32],
    values: impl Iterator<Item = f64>,
    (min, max): (f64, f64),
    tolerance: f64,
) {
    let values: Vec<f64> = values.collect();
    for bin in 1..histogram.len() {
        let bin_edge = min + (max - min) * bin as f64 / histogram.len() as f64;
        let expected_fraction =
            values.iter().filter(|&&value| value < bin_edge).count() as f64 / values.len() as f64;
        assert_near(histogram[..bin].iter().sum::<f32>().into(), expected_fraction, tolerance);
    }
}

#[test]
fn point_histograms_match_exhaustive_enumeration() {
    let positions = sample_curved_surface(22, true);
    let patch: Vec<Point> = positions.iter().copied().map(to_f32).collect();
    let enumerate_tuples = |length: u32| {
        let index_tuples = (0..22_usize.pow(length)).map(move |code| {
            (0..length).map(|digit| code / 22_usize.pow(digit) % 22).collect::<Vec<_>>()
        });
        index_tuples.filter(|tuple| (0..tuple.len()).all(|i| !tuple[..i].contains(&tuple[i]))).map(
            |tuple| {
                tuple[1..].iter().map(|&i| positions[i] - positions[tuple[0]]).collect::<Vec<_>>()
            },
        )
    };
    assert_same_distribution(
        &extract_feature("F.1", &patch),
        enumerate_tuples(3).map(|v| v[0].angle(&v[1])),
        (0.0, PI),
        0.01,
    );
    assert_same_distribution(
        &extract_feature("F.2", &patch),
        enumerate_tuples(2).map(|v| v[0].norm()),
        (0.0, 1.0),
        0.01,
    );
    assert_same_distribution(
        &extract_feature("F.3", &patch),
        enumerate_tuples(3).map(|v| (v[0].cross(&v[1]).norm() / 2.0).sqrt()),
        (0.0, 1.0),
        0.01,
    );
    assert_same_distribution(
        &extract_feature("F.4", &patch),
        enumerate_tuples(4).map(|v| (v[0].dot(&v[1].cross(&v[2])).abs() / 6.0).cbrt()),
        (0.0, 1.0),
        0.01,
    );
}

#[test]
fn normal_histograms_match_analytic_sphere_normals() {
    let positions = sample_curved_surface(1500, true);
    let patch: Vec<Point> = positions.iter().copied().map(to_f32).collect();
    let iter_pairs =
        || positions[..200].iter().flat_map(|a| positions[200..400].iter().map(move |b| (a, b)));
    assert_same_distribution(
        &extract_feature("F.5", &patch),
        iter_pairs().map(|(a, b)| a.angle(b)),
        (0.0, PI),
        0.05,
    );
    let surflet_pairs = extract_feature("F.10", &patch);
    assert_same_distribution(
        &surflet_pairs[64..96],
        iter_pairs().map(|(a, b)| a.normalize().dot(&(b - a).normalize())),
        (-1.0, 1.0),
        0.06,
    );
    assert_same_distribution(
        &surflet_pairs[96..],
        iter_pairs().map(|(a, b)| (b - a).norm()),
        (0.0, 1.0),
        0.03,
    );
    assert_eq!(
        extract_feature("F.12", &patch),
        [extract_feature("F.4", &patch), extract_feature("F.5", &patch), surflet_pairs].concat()
    );
}

#[test]
fn jets_estimate_sphere_and_cylinder_curvatures() {
    let compute_histogram_mean = |fractions: &[f32]| {
        (0..)
            .zip(fractions)
            .map(|(bin, &fraction)| (f64::from(bin) + 0.5) / 64.0 * f64::from(fraction))
            .sum::<f64>()
    };
    for (is_sphere, expected_k2, expected_shape_index) in [(true, 0.5, 1.0), (false, 0.0, 0.5)] {
        let patch: Vec<Point> =
            sample_curved_surface(600, is_sphere).into_iter().map(to_f32).collect();
        let curvatures = extract_feature("A.4", &patch);
        assert_near(compute_histogram_mean(&curvatures[..64]), 0.5, 0.012);
        assert_near(compute_histogram_mean(&curvatures[64..]), expected_k2, 0.012);
        assert_near(
            2.0 * compute_histogram_mean(&extract_feature("A.9", &patch)) - 1.0,
            expected_shape_index,
            0.025,
        );
    }
}

#[test]
fn features_have_declared_length_and_are_finite_on_degenerate_patches() {
    let line = (0..30).map(|i| [i as f32 / 50.0, 0.0, 0.0]).collect();
    for patch in [
        sample_curved_surface(120, true).into_iter().map(to_f32).collect(),
        line,
        vec![[1.0; 3]; 30],
    ] {
        for (feature, use_patch_ranges) in
            Feature::iter_all().flat_map(|feature| [(feature, false), (feature, true)])
        {
            let row = FeatureConfig {
                tuple_count: 256,
                use_patch_ranges,
                ..FeatureConfig::new(vec![feature])
            }
            .extract_features(&patch);
            assert!(
                row.len() == feature.column_count() && row.iter().all(|value| value.is_finite()),
                "feature = {}",
                feature.name()
            );
        }
    }
    assert_eq!(
        Feature::iter_all().filter(|feature| feature.published_result().is_some()).count(),
        22
    );
}

#[test]
fn shipped_model_predictions_are_invariant_to_scale_and_pose() {
    let (classifier, rng) = (
        surflet::classify::ClassifierModel::load_shipped().classifier,
        &mut create_stream(0, "move", 0),
    );
    let matching_indices = (0..120).filter(|&index| {
        let patch = PatchSimulation::Paper(PaperSetup::new(FanError::Origin))
            .generate_patch(77, index)
            .points;
        let (orthogonal_matrix, scale) = (
            sample_rotation_matrix(rng) * if index % 2 == 0 { 1.0 } else { -1.0 },
            rng.sample_log_uniform(1e-3, 1e3),
        );
        let transformed: Vec<Point> = patch
            .iter()
            .rev()
            .map(|&point| to_f32((orthogonal_matrix * to_f64(point) + Vec3::x()) * scale))
            .collect();
        classifier.predict_scores(&patch).find_best_type()
            == classifier.predict_scores(&transformed).find_best_type()
    });
    assert!(matching_indices.count() >= 119);
}
