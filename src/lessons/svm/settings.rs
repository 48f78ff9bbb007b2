//! The SVM hyperparameters that a user can set, and their ranges.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::ml::Kernel;

/// Valid values of the cost C.
pub const COST_RANGE: RangeInclusive<f64> = 0.01..=1000.0;
/// Valid values of γ.
pub const GAMMA_RANGE: RangeInclusive<f64> = 0.01..=100.0;
/// Valid degrees of the polynomial kernel.
pub const DEGREE_RANGE: RangeInclusive<u8> = 2..=5;

/// A kernel type without its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KernelFamily {
    Linear,
    Polynomial,
    Rbf,
}

/// Hyperparameters. Those that `family` does not use are retained for when the user switches back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LessonSettings {
    pub family: KernelFamily,
    pub cost: f64,
    pub gamma: f64,
    pub degree: u8,
    /// Whether a position that every binary SVM rejects is left unclassified.
    pub is_open_set: bool,
}

impl LessonSettings {
    pub fn new(family: KernelFamily, cost: f64) -> Self {
        Self { family, cost, gamma: 0.316, degree: 2, is_open_set: false }
    }

    /// The kernel of `family`, with the parameters that it uses.
    pub fn to_kernel(&self) -> Kernel {
        match self.family {
            KernelFamily::Linear => Kernel::Linear,
            KernelFamily::Polynomial => {
                Kernel::Polynomial { gamma: self.gamma, degree: self.degree }
            }
            KernelFamily::Rbf => Kernel::Rbf { gamma: self.gamma },
        }
    }

    /// Rounds `value` to the three significant digits that the page displays, so that the displayed
    /// value is the one used.
    pub fn round_for_display(value: f64) -> f64 {
        format!("{value:.2e}").parse().unwrap_or(value)
    }

    /// Samples `range` logarithmically, in steps of half a decade.
    pub fn sample_half_decades(range: RangeInclusive<f64>) -> Vec<f64> {
        let compute_value =
            |step| Self::round_for_display(range.start() * 10_f64.powf(f64::from(step) / 2.0));
        (0..).map(compute_value).take_while(|value| range.contains(value)).collect()
    }
}
