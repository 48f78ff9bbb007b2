//! Gauss-Newton normal equations of a surface fit: their solution and the resulting standard errors.

use std::ops::AddAssign;

use nalgebra::{DMatrix, SMatrix, SVector};
use serde::{Deserialize, Serialize};

use super::distance::dispatch_by_kind;
use super::surface::MAX_PARAMETER_COUNT;
use super::{NormalEquationAccumulator, Surface};
use crate::geometry::{PrimitiveType, Shape};

/// Added to the diagonal, as a fraction of the trace. It keeps a parameter with no effect constant,
/// such as the axis of a cylinder with zero curvature.
const DIAGONAL_FLOOR: f64 = 1e-14;

/// The Gauss-Newton normal equations of one surface on a set of points. Those of disjoint sets can
/// be added.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NormalEquations {
    /// JᵀJ, lower triangle.
    hessian: SMatrix<f64, MAX_PARAMETER_COUNT, MAX_PARAMETER_COUNT>,
    /// Jᵀr.
    gradient: SVector<f64, MAX_PARAMETER_COUNT>,
    pub squared_residual_sum: f64,
    pub point_count: usize,
}

impl NormalEquations {
    /// Equations of `point_count` points, with all sums still zero.
    pub(super) fn new(point_count: usize) -> Self {
        Self { point_count, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn add_accumulated<const N: usize>(
        &mut self,
        accumulator: &NormalEquationAccumulator<N>,
    ) {
        self.squared_residual_sum += accumulator.sum_squared_residuals();
        for row in 0..N {
            self.gradient[row] += accumulator.sum_gradient_entry(row);
            for column in 0..=row {
                self.hessian[(row, column)] += accumulator.sum_hessian_entry(row, column);
            }
        }
    }

    /// The decrease in the sum of squares that the linearized problem predicts for `step`.
    #[inline]
    pub(super) fn predict_decrease<const N: usize>(&self, step: &SVector<f64, N>) -> f64 {
        -step.dot(&self.gradient.fixed_rows::<N>(0))
    }

    /// The Levenberg-Marquardt step; `None` if the damped system has no finite solution.
    pub(super) fn solve_step<const N: usize>(&self, damping: f64) -> Option<SVector<f64, N>> {
        let mut matrix = self.hessian.fixed_view::<N, N>(0, 0).into_owned();
        let floor = DIAGONAL_FLOOR * matrix.trace();
        for i in 0..N {
            matrix[(i, i)] = matrix[(i, i)] * (1.0 + damping) + floor;
        }
        let step = matrix.cholesky()?.solve(&-self.gradient.fixed_rows::<N>(0));
        step.iter().all(|component| component.is_finite()).then_some(step)
    }

    /// `surface`, at which these equations were built, after one Gauss-Newton step.
    pub fn refine_surface(&self, surface: Surface) -> Surface {
        dispatch_by_kind!(surface.kind, self.refine_surface_as(surface))
    }

    fn refine_surface_as<const N: usize>(&self, surface: Surface) -> Surface {
        self.solve_step::<N>(1e-5).map_or(surface, |step| surface.apply_step(step.as_slice()))
    }

    /// The standard error of each value that `extract_values` computes from the shape, if every
    /// distance has an independent error of this `variance`. `None` if the points do not determine
    /// the shape.
    pub fn compute_standard_errors(
        &self,
        surface: Surface,
        variance: f64,
        extract_values: impl Fn(&Shape) -> Vec<f64>,
    ) -> Option<Vec<f64>> {
        let parameter_count = surface.kind.get_degrees_of_freedom();
        let cholesky_factor = DMatrix::from_fn(parameter_count, parameter_count, |i, j| {
            self.hessian[(i, j)] * if i == j { 1.0 + 1e-7 } else { 1.0 }
        })
        .cholesky()?
        .unpack();
        // The columns of L⁻ᵀ are independent one-sigma perturbations of the parameters.
        let perturbations = cholesky_factor.transpose().try_inverse()? * variance.sqrt();
        let nominal = extract_values(&surface.to_shape()?);
        let mut variances = vec![0.0; nominal.len()];
        for step in perturbations.column_iter() {
            let perturbed =
                extract_values(&surface.apply_step(step.into_owned().as_slice()).to_shape()?);
            (0..nominal.len()).for_each(|i| variances[i] += (perturbed[i] - nominal[i]).powi(2));
        }
        Some(variances.into_iter().map(f64::sqrt).collect())
    }
}

impl AddAssign<&Self> for NormalEquations {
    fn add_assign(&mut self, other: &Self) {
        self.hessian += other.hessian;
        self.gradient += other.gradient;
        self.squared_residual_sum += other.squared_residual_sum;
        self.point_count += other.point_count;
    }
}
