//! SVM kernel functions.

use serde::{Deserialize, Serialize};
use wide::f32x4;

/// Lower clamp on the RBF exponent. At this value `exp_m1` already rounds to −1 in `f32`.
const MIN_RBF_EXPONENT: f32 = -30.0;

/// A kernel function K(x, y).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Kernel {
    /// x · y
    Linear,
    /// (γ x · y + 1) ^ degree
    Polynomial { gamma: f64, degree: u8 },
    /// exp(−γ |x − y|²)
    Rbf { gamma: f64 },
}

impl Kernel {
    /// Whether the kernel is a function of the squared distance, rather than of the dot product.
    pub(super) fn is_radial(self) -> bool {
        matches!(self, Self::Rbf { .. })
    }

    /// Evaluates K(`input`) − K(0), where `input` holds squared distances or dot products.
    ///
    /// An SVM's weights sum to zero, so the constant does not affect its margins. Subtracting it
    /// preserves `f32` precision when γ is small.
    #[inline]
    pub(super) fn evaluate_shifted(self, input: f32x4) -> f32x4 {
        match self {
            Self::Linear => input,
            Self::Polynomial { gamma, degree } => {
                let term = input * gamma as f32;
                (0..degree).fold(f32x4::ZERO, |shifted, _| shifted + term + shifted * term)
            }
            Self::Rbf { gamma } => {
                (input * -gamma as f32).fast_max(f32x4::splat(MIN_RBF_EXPONENT)).exp_m1()
            }
        }
    }

    /// Applies [`Self::evaluate_shifted`] to each of `values`.
    pub(super) fn evaluate_shifted_in_place(self, values: &mut [f32]) {
        let (chunks, remainder) = values.as_chunks_mut::<4>();
        for chunk in chunks {
            *chunk = self.evaluate_shifted(f32x4::from_array(*chunk)).to_array();
        }
        for value in remainder {
            *value = self.evaluate_shifted(f32x4::splat(*value)).as_array()[0];
        }
    }
}
