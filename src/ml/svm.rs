//! One-versus-rest support vector machines that share their support vectors.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::packed_rows::PackedRows;
use super::{DualSolution, FeatureMatrix, GramMatrix, Kernel, KernelRows, TerminationReason};

/// The default of LIBSVM.
pub(super) const DEFAULT_TOLERANCE: f64 = 1e-3;
/// The step limit is this plus [`MAX_STEPS_PER_ROW`] for each row, which is far more than a
/// well-conditioned problem takes.
const BASE_MAX_STEPS: usize = 2_000_000;
const MAX_STEPS_PER_ROW: usize = 1_000;
/// The second pass of [`OneVsRestSvm::train_pruned`] keeps the rows that the first classified
/// correctly with more than this margin.
const PRUNING_MIN_MARGIN: f64 = 0.2;
/// The second pass's cost, relative to the first's.
const PRUNING_COST_FACTOR: f64 = 10.0;
/// SIMD vectors of support vectors that prediction processes together.
const PANEL_VECTORS: usize = 4;

/// The hyperparameters of an SVM.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SvmSettings {
    pub kernel: Kernel,
    /// The misclassification cost, C.
    pub cost: f64,
    /// Maximum violation of the KKT conditions at convergence, as in LIBSVM.
    pub tolerance: f64,
}

impl SvmSettings {
    pub fn new(kernel: Kernel, cost: f64) -> Self {
        Self { kernel, cost, tolerance: DEFAULT_TOLERANCE }
    }

    /// Trains one binary SVM. See [`DualSolution::new`] for `binary_labels`.
    pub fn train_binary(
        &self,
        kernel_matrix: &mut impl KernelRows,
        binary_labels: impl Iterator<Item = Option<bool>>,
    ) -> (DualSolution, TerminationReason) {
        let mut dual = DualSolution::new(binary_labels, self.cost);
        let termination = self.solve_dual(&mut dual, kernel_matrix);
        (dual, termination)
    }

    /// Solves `dual` to `self.tolerance`, starting from its current weights.
    pub fn solve_dual(
        &self,
        dual: &mut DualSolution,
        kernel_matrix: &mut impl KernelRows,
    ) -> TerminationReason {
        let max_steps = compute_default_max_steps(dual.weights.len());
        dual.solve(kernel_matrix, self.tolerance, max_steps)
    }
}

pub(super) fn compute_default_max_steps(row_count: usize) -> usize {
    BASE_MAX_STEPS + MAX_STEPS_PER_ROW * row_count
}

fn binarize_labels(labels: &[u8], positive_class: usize) -> impl Iterator<Item = bool> {
    labels.iter().map(move |&label| usize::from(label) == positive_class)
}

/// One class against the rest: margin(x) = `bias` + Σ `weights`\[i\] K(x, support vector i).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BinarySvm {
    pub bias: f64,
    /// Ascending indices into the support vectors of the [`OneVsRestSvm`].
    pub support_indices: Vec<u32>,
    /// yα for each support vector.
    pub weights: Vec<f64>,
    pub termination: TerminationReason,
}

/// One binary SVM per class, and their shared support vectors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OneVsRestSvm {
    pub kernel: Kernel,
    pub support_vectors: FeatureMatrix,
    pub machines: Vec<BinarySvm>,
    #[serde(skip)]
    packed: OnceLock<PackedSvm>,
}

/// The layout that prediction reads. Both matrices have one row per support vector.
#[derive(Clone, Debug)]
struct PackedSvm {
    support_vectors: PackedRows<PANEL_VECTORS>,
    /// One column per binary SVM; zero where it does not use the support vector.
    weights: PackedRows<PANEL_VECTORS>,
}

impl OneVsRestSvm {
    pub fn new(kernel: Kernel, support_vectors: FeatureMatrix, machines: Vec<BinarySvm>) -> Self {
        Self { kernel, support_vectors, machines, packed: OnceLock::new() }
    }

    /// Trains a binary SVM for each label below `class_count`. A row with a higher label is a
    /// negative example for all of them.
    pub fn train(
        rows: &FeatureMatrix,
        labels: &[u8],
        class_count: usize,
        settings: SvmSettings,
    ) -> Self {
        let mut gram = GramMatrix::new(rows, settings.kernel);
        let train_class =
            |class| settings.train_binary(&mut gram, binarize_labels(labels, class).map(Some));
        let duals: Vec<_> = (0..class_count).map(train_class).collect();
        Self::from_duals(rows, settings.kernel, &duals)
    }

    /// Like [`Self::train`], with fewer support vectors. Rows where two classes overlap all become
    /// support vectors although their terms cancel, so a second pass retrains without them at a
    /// higher cost.
    pub fn train_pruned(
        rows: &FeatureMatrix,
        labels: &[u8],
        class_count: usize,
        settings: SvmSettings,
    ) -> Self {
        let mut gram = GramMatrix::new(rows, settings.kernel);
        let second_pass = SvmSettings { cost: PRUNING_COST_FACTOR * settings.cost, ..settings };
        let train_class = |class| {
            let (first_dual, _) =
                settings.train_binary(&mut gram, binarize_labels(labels, class).map(Some));
            let prune_label = |(is_positive, margin): (bool, f64)| {
                let signed_margin = if is_positive { margin } else { -margin };
                (signed_margin > PRUNING_MIN_MARGIN).then_some(is_positive)
            };
            let pruned_labels =
                binarize_labels(labels, class).zip(first_dual.compute_margins()).map(prune_label);
            second_pass.train_binary(&mut gram, pruned_labels)
        };
        let duals: Vec<_> = (0..class_count).map(train_class).collect();
        Self::from_duals(rows, settings.kernel, &duals)
    }

    /// Builds one binary SVM from each of `duals`, keeping the `rows` that have a nonzero weight.
    pub fn from_duals(
        rows: &FeatureMatrix,
        kernel: Kernel,
        duals: &[(DualSolution, TerminationReason)],
    ) -> Self {
        let support_rows: Vec<_> = (0..rows.len())
            .filter(|&i| duals.iter().any(|(dual, _)| dual.weights[i] != 0.0))
            .collect();
        let build_machine = |(dual, termination): &(DualSolution, TerminationReason)| {
            let weights = support_rows.iter().map(|&row| dual.weights[row]);
            let (support_indices, weights) =
                (0..).zip(weights).filter(|(_, weight)| *weight != 0.0).unzip();
            BinarySvm {
                bias: dual.compute_bias(),
                support_indices,
                weights,
                termination: *termination,
            }
        };
        Self::new(
            kernel,
            rows.select_rows(&support_rows),
            duals.iter().map(build_machine).collect(),
        )
    }

    /// Returns each binary SVM's margin for `row`.
    pub fn compute_margins(&self, row: &[f32]) -> Vec<f32> {
        let packed = self.packed.get_or_init(|| self.pack_for_prediction());
        let mut sums = vec![f32x4::ZERO; self.machines.len()];
        for (panel, weights) in
            packed.support_vectors.iter_panels().zip(packed.weights.iter_panels())
        {
            let kernel_inputs = if self.kernel.is_radial() {
                sum_over_columns(row, panel, |a, b| (a - b) * (a - b))
            } else {
                sum_over_columns(row, panel, |a, b| a * b)
            };
            let kernel_values = kernel_inputs.map(|input| self.kernel.evaluate_shifted(input));
            for (sum, weights) in sums.iter_mut().zip(weights) {
                (0..PANEL_VECTORS).for_each(|i| *sum += weights[i] * kernel_values[i]);
            }
        }
        sums.iter()
            .zip(&self.machines)
            .map(|(sum, machine)| sum.reduce_add() + machine.bias as f32)
            .collect()
    }

    fn pack_for_prediction(&self) -> PackedSvm {
        let row_count = self.support_vectors.len();
        let to_dense_weights = |machine: &BinarySvm| {
            let mut weights = vec![0.0; row_count];
            for (&index, &weight) in machine.support_indices.iter().zip(&machine.weights) {
                weights[index as usize] = weight as f32;
            }
            weights
        };
        let weights: Vec<_> = self.machines.iter().map(to_dense_weights).collect();
        PackedSvm {
            support_vectors: PackedRows::new(
                row_count,
                self.support_vectors.column_count(),
                |row, column| self.support_vectors.get_row(row)[column],
            ),
            weights: PackedRows::new(row_count, weights.len(), |row, column| weights[column][row]),
        }
    }
}

/// For each row of `panel`, sums `compute_term` of its entries and those of `row`.
#[inline(always)]
fn sum_over_columns(
    row: &[f32],
    panel: &[[f32x4; PANEL_VECTORS]],
    compute_term: impl Fn(f32x4, f32x4) -> f32x4,
) -> [f32x4; PANEL_VECTORS] {
    row.iter().zip(panel).fold([f32x4::ZERO; PANEL_VECTORS], |sums, (&value, column)| {
        std::array::from_fn(|i| sums[i] + compute_term(f32x4::splat(value), column[i]))
    })
}
