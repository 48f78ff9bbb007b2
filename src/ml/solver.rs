//! Solves the SVM's dual by decomposition. Each iteration runs [`Smo`] on a working set of the rows
//! that violate the KKT conditions most, then updates every row's gradient once. The subproblem
//! fits in the CPU cache, and kernel rows are requested in batches, which is much cheaper than
//! requesting them singly.

use serde::{Deserialize, Serialize};

use super::smo::compute_step_limits;
use super::{KernelRows, Smo};

/// Rows per subproblem. Up to half carry over to the next iteration, which damps zigzagging.
const WORKING_SET_SIZE: usize = 128;
const MAX_SUBPROBLEM_STEPS: usize = 20 * WORKING_SET_SIZE;

/// Why the solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TerminationReason {
    Converged,
    /// The solution is usable, but still violates the KKT conditions by `gap`.
    MaxSteps {
        gap: f64,
    },
}

/// The dual problem of one binary SVM and its current solution. See [`Smo`] for the symbols.
#[derive(Clone)]
pub struct DualSolution {
    /// yC for each row; zero for a held-out row.
    bounds: Vec<f64>,
    cost: f64,
    labels: Vec<f64>,
    pub weights: Vec<f64>,
    gradient: Vec<f64>,
}

impl DualSolution {
    /// `binary_labels` is `Some(true)` for a positive row and `Some(false)` for a negative one.
    /// `None` holds a row out: it gets a margin, but does not affect the solution.
    pub fn new(binary_labels: impl IntoIterator<Item = Option<bool>>, cost: f64) -> Self {
        let to_sign = |label: Option<bool>| {
            label.map_or(0.0, |is_positive| if is_positive { 1.0 } else { -1.0 })
        };
        let labels: Vec<f64> = binary_labels.into_iter().map(to_sign).collect();
        let bounds = labels.iter().map(|label| label * cost).collect();
        Self { bounds, cost, weights: vec![0.0; labels.len()], gradient: labels.clone(), labels }
    }

    /// Warm-starts the problem at a higher `cost`. Weights at their bound mostly stay there, so if
    /// they are the majority of the support vectors, all weights are scaled with the cost.
    pub fn raise_cost(&mut self, cost: f64) {
        let support_indices = (0..self.weights.len()).filter(|&i| self.weights[i] != 0.0);
        let free_count = support_indices.clone().filter(|&i| self.is_free(i)).count();
        let should_scale_weights = 2 * free_count < support_indices.count();
        for i in 0..self.weights.len() {
            let old_bound = std::mem::replace(&mut self.bounds[i], self.labels[i] * cost);
            if should_scale_weights {
                self.weights[i] = if old_bound == 0.0 {
                    0.0
                } else {
                    self.weights[i] / old_bound * self.bounds[i]
                };
                self.gradient[i] =
                    self.labels[i] - (self.labels[i] - self.gradient[i]) * cost / self.cost;
            }
        }
        self.cost = cost;
    }

    /// Iterates until no pair of rows violates the KKT conditions by more than `tolerance`, or
    /// until `max_steps` SMO steps have been taken.
    pub fn solve(
        &mut self,
        kernel_matrix: &mut impl KernelRows,
        tolerance: f64,
        max_steps: usize,
    ) -> TerminationReason {
        let (mut step_count, mut retained_indices) = (0, Vec::new());
        loop {
            let (working_set, gap) = self.select_working_set(&retained_indices, tolerance);
            if gap <= tolerance {
                return TerminationReason::Converged;
            }
            if step_count >= max_steps {
                return TerminationReason::MaxSteps { gap };
            }
            let kernel_rows = kernel_matrix.rows(&working_set);
            let gather_values =
                |values: &[f64]| working_set.iter().map(|&i| values[i]).collect::<Vec<_>>();
            // Only differences of gradients matter, and removing an offset preserves `f32` precision.
            let offset = self.gradient[working_set[0]];
            let gradient: Vec<_> = working_set.iter().map(|&i| self.gradient[i] - offset).collect();
            let mut smo = Smo::new(
                |a, b| kernel_rows[a][working_set[b]],
                gather_values(&self.bounds),
                gather_values(&self.weights),
                &gradient,
            );
            let subproblem_tolerance = (0.1 * gap).max(0.5 * tolerance);
            step_count += 1
                + (0..MAX_SUBPROBLEM_STEPS)
                    .take_while(|_| smo.optimize_pair(subproblem_tolerance).is_some())
                    .count();

            let changes: Vec<_> = (working_set.iter().zip(smo.weights()).zip(kernel_rows))
                .map(|((&index, &weight), kernel_row)| {
                    (weight - std::mem::replace(&mut self.weights[index], weight), kernel_row)
                })
                .filter(|(change, _)| *change != 0.0)
                .collect();
            self.update_gradient(&changes);
            retained_indices = (working_set.into_iter())
                .filter(|&i| self.is_free(i))
                .take(WORKING_SET_SIZE / 2)
                .collect();
        }
    }

    /// Applies a weight from an external solver. `kernel_row` is the kernel matrix's row `index`.
    pub fn set_weight(&mut self, index: usize, weight: f64, kernel_row: &[f32]) {
        let change = weight - std::mem::replace(&mut self.weights[index], weight);
        self.update_gradient(&[(change, kernel_row)]);
    }

    /// Subtracts each kernel row times its weight change from the gradient, four rows per pass.
    fn update_gradient(&mut self, changes: &[(f64, &[f32])]) {
        let (chunks, remainder) = changes.as_chunks::<4>();
        for [(a, row_a), (b, row_b), (c, row_c), (d, row_d)] in chunks {
            let entries = row_a.iter().zip(*row_b).zip(row_c.iter().zip(*row_d));
            for (g, ((&p, &q), (&r, &s))) in self.gradient.iter_mut().zip(entries) {
                *g -= (a * f64::from(p) + b * f64::from(q)) + (c * f64::from(r) + d * f64::from(s));
            }
        }
        for (change, row) in remainder {
            self.gradient
                .iter_mut()
                .zip(*row)
                .for_each(|(g, &entry)| *g -= change * f64::from(entry));
        }
    }

    /// Whether the weight at `index` is strictly between zero and its bound.
    fn is_free(&self, index: usize) -> bool {
        let (max_increase, max_decrease) =
            compute_step_limits(self.weights[index], self.bounds[index]);
        max_increase > 0.0 && max_decrease > 0.0
    }

    /// Returns the maximum gradient among the weights that can increase, and the minimum among
    /// those that can decrease.
    fn find_extreme_gradients(&self) -> (f64, f64) {
        let rows = self.gradient.iter().zip(self.weights.iter().zip(&self.bounds));
        rows.fold((f64::NEG_INFINITY, f64::INFINITY), |(max, min), (&g, (&weight, &bound))| {
            let (max_increase, max_decrease) = compute_step_limits(weight, bound);
            (
                if (max_increase > 0.0) & (g > max) { g } else { max },
                if (max_decrease > 0.0) & (g < min) { g } else { min },
            )
        })
    }

    /// Returns the worst KKT violators in each direction followed by `retained_indices`, and the
    /// largest violation.
    fn select_working_set(&self, retained_indices: &[usize], tolerance: f64) -> (Vec<usize>, f64) {
        let (max_gradient, min_gradient) = self.find_extreme_gradients();
        let (mut up_candidates, mut down_candidates) = (Vec::new(), Vec::new());
        for (index, &g) in self.gradient.iter().enumerate() {
            let (max_increase, max_decrease) =
                compute_step_limits(self.weights[index], self.bounds[index]);
            if (max_increase > 0.0) & (g > min_gradient + tolerance) {
                up_candidates.push((-g, index));
            }
            if (max_decrease > 0.0) & (g < max_gradient - tolerance) {
                down_candidates.push((g, index));
            }
        }
        let mut working_set = Vec::with_capacity(WORKING_SET_SIZE);
        let compare_candidates =
            |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let max_per_direction = (WORKING_SET_SIZE - retained_indices.len()) / 2;
        for candidates in [&mut up_candidates, &mut down_candidates] {
            if candidates.len() > max_per_direction {
                candidates.select_nth_unstable_by(max_per_direction, compare_candidates);
                candidates.truncate(max_per_direction);
            }
            candidates.sort_unstable_by(compare_candidates);
        }
        let violators = up_candidates.into_iter().chain(down_candidates).map(|(_, index)| index);
        for index in violators.chain(retained_indices.iter().copied()) {
            if !working_set.contains(&index) {
                working_set.push(index);
            }
        }
        (working_set, max_gradient - min_gradient)
    }

    /// Returns the bias that gives the free support vectors a margin of ±1. If there are none,
    /// returns the midpoint of the interval that the KKT conditions allow.
    pub fn compute_bias(&self) -> f64 {
        let free_indices: Vec<_> = (0..self.weights.len()).filter(|&i| self.is_free(i)).collect();
        if !free_indices.is_empty() {
            return free_indices.iter().map(|&i| self.gradient[i]).sum::<f64>()
                / free_indices.len() as f64;
        }
        match self.find_extreme_gradients() {
            (max, min) if max.is_finite() && min.is_finite() => (max + min) / 2.0,
            (max, _) if max.is_finite() => max,
            (_, min) if min.is_finite() => min,
            _ => 0.0,
        }
    }

    /// Returns the margin of every row, including the held-out ones.
    pub fn compute_margins(&self) -> Vec<f64> {
        let bias = self.compute_bias();
        self.labels.iter().zip(&self.gradient).map(|(label, g)| label - g + bias).collect()
    }
}
