//! Least-squares fitting of primitives and polynomial height fields to points.

mod accumulator;
pub mod algebraic;
mod distance;
mod initial_estimate;
mod jet;
mod least_squares;
mod normal_equations;
mod patch_fits;
mod surface;
mod surfel_sample;

pub(crate) use accumulator::NormalEquationAccumulator;
pub use distance::DistanceEvaluator;
pub use initial_estimate::OrientedSample;
pub use jet::{Jet, LocalJet};
pub use least_squares::{FitResult, PointSample};
pub use normal_equations::NormalEquations;
pub use patch_fits::{
    MIN_PATCH_POINT_COUNT, PatchFits, VARIANCE_FLOOR, compute_pair_correlation, compute_raw_moment,
};
pub use surface::Surface;
pub use surfel_sample::{Surfel, SurfelSample};
