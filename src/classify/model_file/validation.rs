//! Checks that a parsed file's dimensions agree and that its values are in range.

use super::schema::{CLASSES, ClassifierFile, StoredKernel, StoredLda, StoredSvm};
use crate::io::versioned_json::{ModelError, ensure_valid};

const MAX_TEXT_BYTES: usize = 2000;
const MAX_SCORE_COUNT: usize = 64;
/// Larger than any value that training produces, and small enough that sums stay finite.
const MAX_MAGNITUDE: f64 = 1e12;
const MAX_LDA_MAGNITUDE: f64 = 1e20;
/// Scaling divides by the standard deviation.
const MIN_STANDARD_DEVIATION: f32 = 1e-12;
/// Relative to the sum of the weights' magnitudes. Kernel evaluation drops a constant term, which
/// is only valid for weights that sum to zero.
const WEIGHT_SUM_TOLERANCE: f64 = 1e-6;

/// Checks the class list and the lengths of the descriptions.
pub fn validate_metadata(file: &ClassifierFile) -> Result<(), ModelError> {
    ensure_valid(file.classes == CLASSES, "its classes are not the six primitives in code order")?;
    let is_short = |text: &String| text.len() <= MAX_TEXT_BYTES;
    let scores_are_short = file.scores.len() <= MAX_SCORE_COUNT
        && file.scores.iter().all(|score| is_short(&score.data));
    ensure_valid(
        is_short(&file.name) && is_short(&file.training.data) && scores_are_short,
        "its description is too long",
    )
}

pub fn validate_scaling(file: &ClassifierFile, column_count: usize) -> Result<(), ModelError> {
    let scaling = &file.scaling;
    ensure_valid(
        is_valid_row(&scaling.mean, column_count) && is_valid_row(&scaling.deviation, column_count),
        "its scaling does not match its recipe",
    )?;
    ensure_valid(
        scaling.deviation.iter().all(|&sigma| sigma > MIN_STANDARD_DEVIATION),
        "its scaling divides by zero",
    )
}

pub fn validate_lda(lda: &StoredLda, column_count: usize) -> Result<(), ModelError> {
    ensure_valid(
        [lda.weights.len(), lda.biases.len()] == [CLASSES.len(); 2],
        "it does not have six discriminants",
    )?;
    ensure_valid(
        lda.weights.iter().all(|weights| weights.len() == column_count),
        "a discriminant does not match its recipe",
    )?;
    ensure_valid(
        lda.weights
            .iter()
            .flatten()
            .chain(&lda.biases)
            .all(|value| value.abs() < MAX_LDA_MAGNITUDE),
        "a weight is out of range",
    )
}

pub fn validate_svm(svm: &StoredSvm, column_count: usize) -> Result<(), ModelError> {
    ensure_valid(
        matches!(svm.kernel, StoredKernel::Rbf { gamma } if gamma > 0.0 && is_in_range(gamma)),
        "its kernel is not an RBF with a positive gamma",
    )?;
    ensure_valid(
        svm.vectors.iter().all(|row| is_valid_row(row, column_count)),
        "a support vector does not match its recipe",
    )?;
    ensure_valid(svm.machines.len() == CLASSES.len(), "it does not have six machines")?;
    for machine in &svm.machines {
        let (support_indices, weights) = (&machine.support, &machine.weights);
        ensure_valid(
            support_indices.len() == weights.len(),
            "a machine has unequal numbers of support vectors and weights",
        )?;
        ensure_valid(
            support_indices.is_sorted_by(|a, b| a < b),
            "a machine lists its support vectors out of order",
        )?;
        ensure_valid(
            support_indices.iter().all(|&index| (index as usize) < svm.vectors.len()),
            "a machine uses a missing support vector",
        )?;
        ensure_valid(
            weights.iter().chain([&machine.bias]).all(|&value| is_in_range(value)),
            "a weight is out of range",
        )?;
        let (sum, magnitude_sum) =
            weights.iter().fold((0.0, 0.0), |(sum, magnitude_sum), weight| {
                (sum + weight, magnitude_sum + weight.abs())
            });
        ensure_valid(
            sum.abs() <= WEIGHT_SUM_TOLERANCE * magnitude_sum,
            "a machine's weights do not sum to zero",
        )?;
    }
    Ok(())
}

fn is_in_range(value: f64) -> bool {
    value.abs() < MAX_MAGNITUDE
}

fn is_valid_row(row: &[f32], column_count: usize) -> bool {
    row.len() == column_count && row.iter().all(|&value| is_in_range(value.into()))
}
