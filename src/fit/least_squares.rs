//! Levenberg-Marquardt: minimizes the sum of squared distances from points to a surface.

use wide::f32x4;

use super::distance::dispatch_by_kind;
use super::{DistanceEvaluator, NormalEquationAccumulator, NormalEquations, Surface};
use crate::geometry::{LanePadding, Point, PrimitiveType, Vec3x4, pack_points};

/// Packs summed in `f32` before the sums are added in `f64`. Short blocks limit rounding error.
const PACKS_PER_BLOCK: usize = 64;
/// Iteration stops when the sum of squares is predicted to fall by at most this fraction of one
/// point's mean contribution, which is far below statistical significance.
const MIN_RELATIVE_DECREASE: f64 = 0.2;
/// Damping is relative to the diagonal of JᵀJ, so the first step is nearly a Gauss-Newton step.
const INITIAL_DAMPING: f64 = 1e-6;

/// Points packed for fitting.
pub struct PointSample {
    /// Each pack's points and weights. Unused lanes have zero weight.
    packs: Vec<(Vec3x4, f32x4)>,
    point_count: usize,
}

/// A surface and how well it fits a [`PointSample`].
#[derive(Clone, Copy, Debug)]
pub struct FitResult {
    pub surface: Surface,
    /// Mean squared distance; infinite if the fit failed numerically.
    pub mse: f64,
}

impl PointSample {
    pub fn new(points: impl IntoIterator<Item = Point>) -> Self {
        Self::from_items(&points.into_iter().collect::<Vec<_>>(), |point| point)
    }

    /// The positions of `items`, in their order.
    pub fn from_items<T: Copy>(items: &[T], get_position: impl Fn(T) -> Point + Copy) -> Self {
        let packs = pack_points(items, get_position, LanePadding::RepeatLast).collect();
        Self { packs, point_count: items.len() }
    }

    /// Gives no weight to the points that are further than `max_distance` from `surface`.
    pub fn discard_outliers(&mut self, surface: &Surface, max_distance: f32) {
        let (evaluator, mut weight_sum) = (surface.to_evaluator(), f32x4::ZERO);
        for (points, weights) in &mut self.packs {
            *weights &=
                evaluator.evaluate_lanes(*points).0.abs().simd_le(f32x4::splat(max_distance));
            weight_sum += *weights;
        }
        self.point_count = weight_sum.reduce_add() as usize;
    }

    /// The number of points with nonzero weight.
    pub fn get_point_count(&self) -> usize {
        self.point_count
    }

    /// The points in groups of four, each with a weight of one, or zero in an unused lane.
    pub(super) fn get_packs(&self) -> &[(Vec3x4, f32x4)] {
        &self.packs
    }

    /// The error of `surface`, without optimizing it.
    pub fn evaluate_fit(&self, surface: Surface) -> FitResult {
        let evaluator = surface.to_evaluator();
        FitResult::new(
            surface,
            dispatch_by_kind!(surface.kind, self.sum_squared_distances(&evaluator)),
            self.point_count,
        )
    }

    fn sum_squared_distances<const N: usize>(&self, evaluator: &DistanceEvaluator) -> f64 {
        let compute_squares = |&(points, weight): &(Vec3x4, f32x4)| {
            let distance = evaluator.evaluate_residuals::<N>(points).distance;
            distance * distance * weight
        };
        self.packs
            .iter()
            .map(compute_squares)
            .fold(f32x4::ZERO, |sum, next| sum + next)
            .reduce_add()
            .into()
    }

    /// The signed distance of each point from `surface`.
    pub fn compute_distances(&self, surface: &Surface) -> Vec<f32> {
        let evaluator = surface.to_evaluator();
        dispatch_by_kind!(surface.kind, self.compute_distances_as(&evaluator))
    }

    fn compute_distances_as<const N: usize>(&self, evaluator: &DistanceEvaluator) -> Vec<f32> {
        let evaluate_pack = |(points, _): &(Vec3x4, f32x4)| {
            evaluator.evaluate_residuals::<N>(*points).distance.to_array()
        };
        let mut distances =
            self.packs.iter().map(evaluate_pack).collect::<Vec<_>>().into_flattened();
        distances.truncate(self.point_count);
        distances
    }

    /// The normal equations for one step from `surface`, summed over these points.
    pub fn build_normal_equations(&self, surface: &Surface) -> NormalEquations {
        let evaluator = surface.to_evaluator();
        dispatch_by_kind!(surface.kind, self.build_normal_equations_as(&evaluator))
    }

    fn build_normal_equations_as<const N: usize>(
        &self,
        evaluator: &DistanceEvaluator,
    ) -> NormalEquations {
        let mut equations = NormalEquations::new(self.point_count);
        for block in self.packs.chunks(PACKS_PER_BLOCK) {
            let mut accumulator = NormalEquationAccumulator::<N>::new();
            for &(points, weight) in block {
                let residual = evaluator.evaluate_residuals::<N>(points);
                accumulator.add_residuals(residual.jacobian, residual.distance, weight);
            }
            equations.add_accumulated(&accumulator);
        }
        equations
    }

    /// Optimizes `initial` until convergence, in at most `max_step_count` steps.
    pub fn fit(&self, initial: Surface, max_step_count: usize) -> FitResult {
        self.fit_with_max_mse(initial, max_step_count, f64::INFINITY)
    }

    /// Like [`Self::fit`], but stops once the linearized problem shows that the mean squared
    /// distance will stay above `max_mse`.
    pub fn fit_with_max_mse(
        &self,
        initial: Surface,
        max_step_count: usize,
        max_mse: f64,
    ) -> FitResult {
        dispatch_by_kind!(initial.kind, self.fit_as(initial, max_step_count, max_mse))
    }

    fn fit_as<const N: usize>(
        &self,
        mut surface: Surface,
        max_step_count: usize,
        max_mse: f64,
    ) -> FitResult {
        let mut equations = self.build_normal_equations_as::<N>(&surface.to_evaluator());
        let mut damping = INITIAL_DAMPING;
        for _ in 0..max_step_count {
            let Some(step) = equations.solve_step::<N>(damping) else {
                damping *= 30.0;
                continue;
            };
            let predicted_decrease = equations.predict_decrease(&step);
            let is_above_max_mse = equations.squared_residual_sum - 2.0 * predicted_decrease
                > max_mse * self.point_count as f64;
            if is_above_max_mse
                || predicted_decrease
                    <= MIN_RELATIVE_DECREASE * equations.squared_residual_sum
                        / self.point_count as f64
            {
                break;
            }
            let trial = surface.apply_step(step.as_slice());
            let trial_equations = self.build_normal_equations_as::<N>(&trial.to_evaluator());
            if trial_equations.squared_residual_sum < equations.squared_residual_sum {
                (surface, equations, damping) =
                    (trial, trial_equations, (damping / 10.0).max(1e-8));
            } else {
                damping = (damping * 10.0).max(1e-4);
            }
        }
        FitResult::new(surface, equations.squared_residual_sum, self.point_count)
    }
}

impl FitResult {
    fn new(surface: Surface, squared_residual_sum: f64, point_count: usize) -> Self {
        let mse = squared_residual_sum / point_count as f64;
        Self { surface, mse: if mse.is_finite() { mse } else { f64::INFINITY } }
    }

    /// The result with the lower `mse`; `self` on a tie.
    pub fn select_better(self, other: Self) -> Self {
        if other.mse < self.mse { other } else { self }
    }
}
