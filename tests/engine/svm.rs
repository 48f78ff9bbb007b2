use serde::Deserialize;
use surflet::ml::{
    FOLD_COUNT, FeatureMatrix, FoldResult, Kernel, Lda, OneVsRestSvm, PcaProjection, SvmSettings,
    TerminationReason, assign_folds,
};
use surflet::util::random::{RandomSampling, create_stream};

use crate::support::assert_near;

#[derive(Deserialize)]
struct LibsvmFixture {
    rows: Vec<Vec<f32>>,
    labels: Vec<u8>,
    #[serde(rename = "probes")]
    test_rows: Vec<Vec<f32>>,
    cases: Vec<LibsvmCase>,
}

#[derive(Deserialize)]
struct LibsvmCase {
    cost: f64,
    gamma: f64,
    margins: Vec<[f64; 3]>,
}

fn load_libsvm_fixture() -> LibsvmFixture {
    serde_json::from_str(include_str!("../data/libsvm.json")).unwrap()
}

fn create_precise_settings(kernel: Kernel, cost: f64) -> SvmSettings {
    SvmSettings { kernel, cost, tolerance: 1e-5 }
}

#[test]
fn hard_margin_boundary_bisects_closest_opposite_pair() {
    let rows = FeatureMatrix::new(2, [[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]]);
    let svm =
        OneVsRestSvm::train(&rows, &[1, 0, 0], 1, create_precise_settings(Kernel::Linear, 1e6));
    assert_eq!(svm.support_vectors, rows.select_rows(&[0, 1]));
    for [x, y] in [[1.5, 2.0], [4.0, -3.0], [6.0, 8.0]] {
        assert_near(
            svm.compute_margins(&[x, y])[0].into(),
            f64::from((3.0 * x + 4.0 * y) / 12.5 - 1.0),
            1e-4,
        );
    }
}

#[test]
fn rbf_weights_of_two_points_match_closed_form() {
    for (cost, expected_weight) in [(100.0, 1.0 / (1.0 - (-0.5_f64).exp())), (0.3, 0.3)] {
        let svm = OneVsRestSvm::train(
            &FeatureMatrix::new(1, [[0.0], [1.0]]),
            &[0, 1],
            1,
            create_precise_settings(Kernel::Rbf { gamma: 0.5 }, cost),
        );
        assert_near(svm.machines[0].weights[0], expected_weight, 1e-4);
        assert_near(svm.machines[0].bias, 0.0, 1e-5);
    }
}

#[test]
fn margins_agree_with_libsvm() {
    let LibsvmFixture { rows, labels, test_rows, cases } = load_libsvm_fixture();
    for LibsvmCase { cost, gamma, margins } in cases {
        let svm = OneVsRestSvm::train(
            &FeatureMatrix::new(5, &rows),
            &labels,
            3,
            create_precise_settings(Kernel::Rbf { gamma }, cost),
        );
        assert!(
            svm.machines.iter().all(|machine| machine.termination == TerminationReason::Converged)
        );
        for (test_row, expected_margins) in test_rows.iter().zip(margins) {
            // At the highest cost, LIBSVM's 32-bit kernel cache limits the agreement.
            svm.compute_margins(test_row).into_iter().zip(expected_margins).for_each(
                |(actual, expected)| assert_near(actual.into(), expected, 1e-3 + 4e-6 * cost),
            );
        }
    }
}

#[test]
fn warm_started_cross_validation_matches_training_from_scratch() {
    let LibsvmFixture { rows, labels, .. } = load_libsvm_fixture();
    let (rows, kernel, costs, fold_indices) = (
        FeatureMatrix::new(5, &rows),
        Kernel::Rbf { gamma: 0.3 },
        [0.1, 1.0, 10.0, 1000.0],
        assign_folds(&labels, 1),
    );
    for fold in 0..FOLD_COUNT as u8 {
        let (test_indices, training_indices): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).partition(|&row| fold_indices[row] == fold);
        assert!((0..3).all(|class| test_indices.iter().filter(|&&row| labels[row] == class).count() == 20));
        let result = FoldResult::validate_svm(
            &rows,
            &labels,
            3,
            &fold_indices.iter().map(|&index| index == fold).collect::<Vec<_>>(),
            kernel,
            &costs,
            false,
        );
        for (cost, correct_count) in costs.into_iter().zip(result.correct_counts) {
            let svm = OneVsRestSvm::train(
                &rows.select_rows(&training_indices),
                &training_indices.iter().map(|&row| labels[row]).collect::<Vec<_>>(),
                3,
                create_precise_settings(kernel, cost),
            );
            let is_correct = |&&row: &&usize| {
                svm.compute_margins(rows.get_row(row)).into_iter().all(|margin| {
                    margin <= svm.compute_margins(rows.get_row(row))[usize::from(labels[row])]
                })
            };
            assert_near(
                correct_count.into(),
                test_indices.iter().filter(is_correct).count() as f64,
                1.0,
            );
        }
    }
}

#[test]
fn lda_margins_match_fisher_discriminant() {
    // Both classes have covariance diag(2, 0.5), and means (0, 0) and (4, 2).
    let create_cluster = |x: f32, y: f32| [[x + 2.0, y], [x - 2.0, y], [x, y + 1.0], [x, y - 1.0]];
    let lda = Lda::train(
        &FeatureMatrix::new(2, [create_cluster(0.0, 0.0), create_cluster(4.0, 2.0)].concat()),
        &[0, 0, 0, 0, 1, 1, 1, 1],
        2,
    );
    for [x, y] in [[2.0, 1.0], [0.0, 3.0], [5.0, -1.0]] {
        assert_near(
            lda.compute_margins(&[x, y])[1].into(),
            f64::from(2.0 * (x - 2.0) + 4.0 * (y - 1.0)),
            1e-3,
        );
    }
}

#[test]
fn pca_recovers_latent_axes() {
    let rng = &mut create_stream(0, "pca", 0);
    let latent: Vec<[f64; 2]> =
        (0..3000).map(|_| [rng.sample_normal(4.0), rng.sample_normal(2.0)]).collect();
    let create_row = |[a, b]: &[f64; 2]| {
        (0..16)
            .map(|i| {
                ((a + if i % 2 == 0 { *b } else { -b }) / 4.0 + rng.sample_normal(0.01)) as f32
            })
            .collect::<Vec<_>>()
    };
    let PcaProjection { rows, variance_fractions } = PcaProjection::new(
        &FeatureMatrix::new(16, latent.iter().map(create_row).collect::<Vec<_>>()),
        3,
    );
    assert_near(variance_fractions[0], 0.8, 0.02);
    assert_near(variance_fractions[1], 0.2, 0.02);
    assert_near(
        rows.iter()
            .zip(&latent)
            .map(|(row, [a, _])| f64::from(row[0]) * a / 4.0)
            .sum::<f64>()
            .abs()
            / 3000.0,
        1.0,
        0.03,
    );
}
