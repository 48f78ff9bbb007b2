//! Why a scan produced few faces or none.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::geometry::Moments;
use crate::preprocess::{IndexedCloud, NoiseEstimate};

/// The approximate number of points that one face needs.
const MIN_POINT_COUNT: usize = 10;
/// A smaller cloud is reported as too sparse rather than as free-form.
const MIN_FREE_FORM_POINT_COUNT: usize = 100;
/// Below this ratio of its second principal variance to its first, a cloud is collinear.
const MIN_VARIANCE_RATIO: f64 = 1e-3;

/// A reason, whose `Display` output is a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Diagnostic {
    TooFewPoints,
    Line,
    NoSurface,
    FreeForm,
}

impl Diagnostic {
    /// The most likely reason, assuming that most of `cloud` belongs to no face.
    pub fn diagnose(cloud: &IndexedCloud, noise: NoiseEstimate) -> Self {
        /// Above this, a neighborhood is nearly as thick as it is wide.
        const MAX_SURFACE_ROUGHNESS: f32 = 0.29;
        let variances = Moments::from_points(cloud.points.iter().copied()).variances;
        if cloud.len() < MIN_POINT_COUNT {
            Self::TooFewPoints
        } else if variances.y < MIN_VARIANCE_RATIO * variances.x {
            Self::Line
        } else if noise.roughness > MAX_SURFACE_ROUGHNESS {
            Self::NoSurface
        } else if cloud.len() < MIN_FREE_FORM_POINT_COUNT {
            Self::TooFewPoints
        } else {
            Self::FreeForm
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::TooFewPoints => "There are too few distinct points to show a surface. A face needs about ten, and more if they are noisy.",
            Self::Line => "The points lie along one line, and a line fits any number of surfaces.",
            Self::NoSurface => "The points fill a volume and show no surface: this looks like noise.",
            Self::FreeForm => "Most of this scan is free-form: it fits none of the six primitives, so it stays unknown.",
        })
    }
}
