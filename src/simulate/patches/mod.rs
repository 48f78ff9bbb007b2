//! Labeled patches from the scanner simulator.

mod paper;
mod sensor;
mod varied;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use paper::{PaperSetup, PrimitiveScan};

use crate::cloud::{Field, Scalar};
use crate::geometry::{Class, Point, PrimitiveType};
use crate::io::encode_points_ply;
use crate::simulate::scanner::{FanError, PrimitiveScene, RayHit};
use crate::util::random::{RandomSampling, create_stream};

/// A few hundred points and their true class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// `None` for an edge or a free-form surface.
    pub class: Class,
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
}

/// A deterministic generator of an unbounded sequence of patches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum PatchSimulation {
    /// The paper's protocol: one primitive per patch, cycling through the six classes.
    Paper(PaperSetup),
    /// Wide ranges of size, noise and density, with edges and free-form surfaces as "unknown".
    /// Includes the paper's patches with both variants of [`FanError`].
    Varied,
}

/// Encodes `hits` on `scene` as PLY, with the true class and surface index of each point.
pub fn encode_ground_truth_ply(scene: &PrimitiveScene, hits: &[RayHit]) -> Vec<u8> {
    let fields = [Field::new("truth_class", Scalar::U8), Field::new("truth_segment", Scalar::I32)];
    let label_hit = |hit: &RayHit| {
        (
            hit.position,
            [
                f64::from(scene.surfaces[hit.surface_index].shape.get_primitive_type() as u8),
                hit.surface_index as f64,
            ],
        )
    };
    encode_points_ply(fields, hits.iter().map(label_hit))
}

impl fmt::Display for PatchSimulation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Varied => write!(formatter, "simulated patches of varied scans"),
            Self::Paper(setup) => {
                let fan_error = setup.errors.fan_error;
                let qualifier =
                    if *setup == PaperSetup::new(fan_error) { "the paper's" } else { "a custom" };
                let target = if fan_error == FanError::Origin { "origin" } else { "points" };
                write!(formatter, "patches from {qualifier} scanner, fan error on the {target}")
            }
        }
    }
}

impl PatchSimulation {
    /// Generates the patch at `index` in the sequence that `seed` determines.
    pub fn generate_patch(&self, seed: u64, index: u32) -> Patch {
        let rng = &mut create_stream(seed, "patch", index.into());
        let primitive_type = PrimitiveType::ALL[index as usize % PrimitiveType::ALL.len()];
        let setup = match *self {
            Self::Paper(setup) => setup,
            Self::Varied => match rng.sample_uniform(0.0, 1.0) {
                ..0.12 => PaperSetup::new(FanError::Origin),
                ..0.42 => PaperSetup::new(FanError::Points),
                _ => {
                    let (class, points) = varied::generate_patch(rng);
                    return Patch { class, points };
                }
            },
        };
        Patch { class: Some(primitive_type), points: setup.generate_patch(primitive_type, rng) }
    }
}
