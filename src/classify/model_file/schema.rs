//! Version 1 of the file format. Field names, variant names and field order determine the stored
//! JSON, so changing any of them changes the format.

use serde::{Deserialize, Serialize};

use crate::classify::features::{Feature, UnknownFeatureError};

pub const KIND: &str = "surflet-classifier";
pub const VERSION: u64 = 1;

/// The required value of [`ClassifierFile::classes`].
pub const CLASSES: [ClassName; 6] = [
    ClassName::Plane,
    ClassName::Cylinder,
    ClassName::Cone,
    ClassName::Sphere,
    ClassName::Ellipsoid,
    ClassName::Torus,
];

#[derive(Serialize, Deserialize)]
pub struct ClassifierFile {
    pub name: String,
    pub classes: [ClassName; 6],
    pub rule: StoredRule,
    pub recipe: StoredFeatureConfig,
    pub training: StoredTraining,
    pub scores: Vec<StoredScore>,
    pub scaling: StoredScaling,
    /// A valid file has exactly one of `svm` and `lda`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub svm: Option<StoredSvm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lda: Option<StoredLda>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClassName {
    Plane,
    Cylinder,
    Cone,
    Sphere,
    Ellipsoid,
    Torus,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoredRule {
    Closed,
    Open,
}

#[derive(Serialize, Deserialize)]
pub struct StoredFeatureConfig {
    pub features: Vec<FeatureName>,
    pub tuples: usize,
    pub neighbours: usize,
    pub own_ranges: bool,
}

/// Stored as the feature's catalog name. An unknown name is a parse error, with its position.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FeatureName(pub Feature);

impl TryFrom<String> for FeatureName {
    type Error = UnknownFeatureError;

    fn try_from(name: String) -> Result<Self, UnknownFeatureError> {
        name.parse().map(Self)
    }
}

impl From<FeatureName> for String {
    fn from(FeatureName(feature): FeatureName) -> Self {
        feature.name().into()
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredTraining {
    pub data: String,
    pub patches: usize,
    pub seed: u64,
    pub cost: f64,
}

#[derive(Serialize, Deserialize)]
pub struct StoredScore {
    pub data: String,
    pub rule: StoredRule,
    pub rate: f64,
    /// Indexed by true class and then by predicted class, with "unknown" last.
    pub confusion: Option<[[u32; 7]; 7]>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredScaling {
    pub mean: Vec<f32>,
    pub deviation: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredSvm {
    pub kernel: StoredKernel,
    pub machines: Vec<StoredMachine>,
    pub vectors: Vec<Vec<f32>>,
}

/// Every variant parses, but only `Rbf` passes validation.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum StoredKernel {
    Linear,
    Polynomial { gamma: f64, degree: u8 },
    Rbf { gamma: f64 },
}

#[derive(Serialize, Deserialize)]
pub struct StoredMachine {
    pub bias: f64,
    /// Ascending indices into [`StoredSvm::vectors`].
    pub support: Vec<u32>,
    pub weights: Vec<f64>,
    pub ended: StoredTermination,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredTermination {
    Converged,
    OutOfSteps { gap: f64 },
}

#[derive(Serialize, Deserialize)]
pub struct StoredLda {
    pub weights: Vec<Vec<f64>>,
    pub biases: Vec<f64>,
}
