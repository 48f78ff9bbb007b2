//! SIMD accumulation of the normal equations of a weighted least-squares problem.

use wide::f32x4;

/// Per-lane `f32` sums of JᵀWJ, JᵀWr and rᵀWr, for a problem with `N` parameters.
pub(crate) struct NormalEquationAccumulator<const N: usize> {
    /// Only the upper triangle is accumulated.
    hessian: [[f32x4; N]; N],
    gradient: [f32x4; N],
    squared_residual_sum: f32x4,
}

impl<const N: usize> NormalEquationAccumulator<N> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            hessian: [[f32x4::ZERO; N]; N],
            gradient: [f32x4::ZERO; N],
            squared_residual_sum: f32x4::ZERO,
        }
    }

    /// Adds one residual per lane. `jacobian` holds its derivative by each parameter.
    #[inline(always)]
    pub fn add_residuals(&mut self, jacobian: [f32x4; N], residual: f32x4, weight: f32x4) {
        for row in 0..N {
            let weighted = jacobian[row] * weight;
            for (sum, &derivative) in self.hessian[row][row..].iter_mut().zip(&jacobian[row..]) {
                *sum += weighted * derivative;
            }
            self.gradient[row] += weighted * residual;
        }
        self.squared_residual_sum += residual * weight * residual;
    }

    /// An entry of the symmetric matrix JᵀWJ, summed over the lanes.
    #[inline(always)]
    pub fn sum_hessian_entry(&self, row: usize, column: usize) -> f64 {
        self.hessian[row.min(column)][row.max(column)].reduce_add().into()
    }

    /// An entry of JᵀWr, summed over the lanes.
    #[inline(always)]
    pub fn sum_gradient_entry(&self, row: usize) -> f64 {
        self.gradient[row].reduce_add().into()
    }

    /// rᵀWr, summed over the lanes.
    #[inline(always)]
    pub fn sum_squared_residuals(&self) -> f64 {
        self.squared_residual_sum.reduce_add().into()
    }
}
