//! Confidence intervals of a face's dimensions.

use serde::{Deserialize, Serialize};

/// Half-widths of 95% confidence intervals, named after the shape's parameters. A field is `None`
/// if it does not apply, or if the points do not determine it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Uncertainty {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radii: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub half_angle_deg: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub axis_deg: Option<f64>,
    /// For the plane, axis or center, evaluated at the face.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<f64>,
    /// For lengths and widths, which depend on where the outermost points were sampled.
    pub extent: f64,
}
