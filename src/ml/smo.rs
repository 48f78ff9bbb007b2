//! Sequential minimal optimization on a kernel matrix that is small enough to store in full.
//!
//! With labels y = ±1 and weights w = yα, the SVM's dual (Caputo et al., equation 3) is
//!
//! ```text
//! maximize  yᵀw − ½ wᵀKw    subject to  Σw = 0  and  0 ≤ yw ≤ C.
//! ```
//!
//! Its gradient g = y − Kw is each row's label minus its margin, excluding the bias. A step
//! increases the weight with the largest g among those below their upper bound, and decreases the
//! weight that gives the largest second-order gain (Fan, Chen and Lin, 2005). At the optimum, no
//! weight that can increase has a larger g than one that can decrease.

use wide::f32x4;

/// Replaces the zero curvature of a pair of identical rows.
const MIN_CURVATURE: f32 = 1e-12;

/// The solver's state. [`Self::optimize_pair`] optimizes one pair of weights.
pub struct Smo {
    /// Row-major, with each row padded to a whole number of SIMD vectors.
    kernel_matrix: Vec<f32x4>,
    diagonal: Vec<f32x4>,
    gradient: Vec<f32x4>,
    /// Zero where a weight can increase. Elsewhere infinity, which excludes the row from selection.
    increase_penalties: Vec<f32x4>,
    /// Likewise, for decreasing a weight.
    decrease_penalties: Vec<f32x4>,
    weights: Vec<f64>,
    /// yC for each row. Its weight lies between zero and this bound.
    bounds: Vec<f64>,
}

/// Returns how far `weight` can increase and decrease while it stays between zero and `bound`.
#[inline]
pub(super) fn compute_step_limits(weight: f64, bound: f64) -> (f64, f64) {
    if bound > 0.0 { (bound - weight, weight) } else { (-weight, weight - bound) }
}

/// Packs `count` values into zero-padded SIMD vectors.
fn pack_values(values: impl Iterator<Item = f32>, count: usize) -> Vec<f32x4> {
    let mut vectors = vec![f32x4::ZERO; count.div_ceil(4)];
    bytemuck::cast_slice_mut(&mut vectors)
        .iter_mut()
        .zip(values)
        .for_each(|(lane, value): (&mut f32, _)| *lane = value);
    vectors
}

fn get_lane(vectors: &[f32x4], index: usize) -> f32 {
    vectors[index / 4].as_array()[index % 4]
}

/// Returns the first index of the maximum over all lanes of `vectors`, and that maximum.
#[inline]
fn find_argmax(vectors: impl Iterator<Item = f32x4>) -> (usize, f32) {
    let (mut max_values, mut max_indices) = (f32x4::splat(f32::NEG_INFINITY), f32x4::ZERO);
    let mut indices = f32x4::from_array([0.0, 1.0, 2.0, 3.0]);
    for vector in vectors {
        max_indices = vector.simd_gt(max_values).select(indices, max_indices);
        max_values = max_values.fast_max(vector);
        indices += f32x4::splat(4.0);
    }
    let lanes = max_indices.to_array().into_iter().zip(max_values.to_array());
    let (index, value) = lanes
        .reduce(|a, b| if (b.1, -b.0) > (a.1, -a.0) { b } else { a })
        .expect("f32x4 has four lanes");
    (index as usize, value)
}

impl Smo {
    /// Starts from feasible `weights` and their `gradient`. `bounds` holds yC for each row.
    pub fn new(
        get_kernel_entry: impl Fn(usize, usize) -> f32,
        bounds: Vec<f64>,
        weights: Vec<f64>,
        gradient: &[f64],
    ) -> Self {
        let (row_count, vector_count) = (bounds.len(), bounds.len().div_ceil(4));
        let mut kernel_matrix = vec![f32x4::ZERO; row_count * vector_count];
        for (i, row) in kernel_matrix.chunks_exact_mut(vector_count.max(1)).enumerate() {
            let row: &mut [f32] = bytemuck::cast_slice_mut(row);
            (row[..row_count].iter_mut().enumerate())
                .for_each(|(j, entry)| *entry = get_kernel_entry(i, j));
        }
        let penalties = vec![f32x4::splat(f32::INFINITY); vector_count];
        let mut smo = Self {
            kernel_matrix,
            diagonal: pack_values((0..row_count).map(|i| get_kernel_entry(i, i)), row_count),
            gradient: pack_values(gradient.iter().map(|&g| g as f32), row_count),
            increase_penalties: penalties.clone(),
            decrease_penalties: penalties,
            weights,
            bounds,
        };
        (0..row_count).for_each(|index| smo.update_penalties(index));
        smo
    }

    /// The current yα of each row.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn get_step_limits(&self, index: usize) -> (f64, f64) {
        compute_step_limits(self.weights[index], self.bounds[index])
    }

    fn update_penalties(&mut self, index: usize) {
        let to_penalty = |step_limit: f64| if step_limit > 0.0 { 0.0 } else { f32::INFINITY };
        let (max_increase, max_decrease) = self.get_step_limits(index);
        self.increase_penalties[index / 4].as_mut_array()[index % 4] = to_penalty(max_increase);
        self.decrease_penalties[index / 4].as_mut_array()[index % 4] = to_penalty(max_decrease);
    }

    /// Optimizes one pair of weights, and returns the indices of the increased and the decreased
    /// one. Returns `None` if no pair violates the KKT conditions by more than `tolerance`.
    pub fn optimize_pair(&mut self, tolerance: f64) -> Option<(usize, usize)> {
        let vector_count = self.gradient.len();
        let (up_index, max_gradient) = find_argmax(
            self.gradient.iter().zip(&self.increase_penalties).map(|(g, penalty)| *g - *penalty),
        );
        if max_gradient == f32::NEG_INFINITY {
            return None;
        }
        let up_row = &self.kernel_matrix[up_index * vector_count..][..vector_count];
        let up_diagonal = f32x4::splat(get_lane(&self.diagonal, up_index));
        let mut max_gap = f32x4::ZERO;
        let candidates = (self.gradient.iter().zip(&self.decrease_penalties))
            .zip(self.diagonal.iter().zip(up_row));
        let (down_index, _) = find_argmax(candidates.map(|((g, penalty), (diagonal, entry))| {
            let gap = (f32x4::splat(max_gradient) - *g - *penalty).fast_max(f32x4::ZERO);
            max_gap = max_gap.fast_max(gap);
            let curvature = up_diagonal + *diagonal - *entry - *entry;
            gap * gap / curvature.fast_max(f32x4::splat(MIN_CURVATURE))
        }));
        if f64::from(max_gap.reduce_max()) <= tolerance {
            return None;
        }
        let curvature = get_lane(&self.diagonal, up_index) + get_lane(&self.diagonal, down_index)
            - 2.0 * get_lane(up_row, down_index);
        let (max_increase, max_decrease) =
            (self.get_step_limits(up_index).0, self.get_step_limits(down_index).1);
        let gap = max_gradient - get_lane(&self.gradient, down_index);
        let step_size =
            f64::from(gap / curvature.max(MIN_CURVATURE)).min(max_increase).min(max_decrease);
        // A weight that reaches its bound is set to it exactly.
        self.weights[up_index] = if step_size == max_increase {
            self.bounds[up_index].max(0.0)
        } else {
            self.weights[up_index] + step_size
        };
        self.weights[down_index] = if step_size == max_decrease {
            self.bounds[down_index].min(0.0)
        } else {
            self.weights[down_index] - step_size
        };
        let down_row = &self.kernel_matrix[down_index * vector_count..][..vector_count];
        for ((g, up_entry), down_entry) in self.gradient.iter_mut().zip(up_row).zip(down_row) {
            *g -= (*up_entry - *down_entry) * step_size as f32;
        }
        self.update_penalties(up_index);
        self.update_penalties(down_index);
        Some((up_index, down_index))
    }
}
