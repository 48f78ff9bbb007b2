//! The `surflet-maps` file, which stores trained Discriminative Optimization maps. `docs/formats.md`
//! describes it.
//!
//! The `Stored*` types are the schema. They contain only primitives and each other, so that
//! changing a runtime type cannot change the file. Their field names, field order and variant names
//! are the format.

use serde::{Deserialize, Serialize};

use crate::geometry::to_f64;
use crate::io::versioned_json::{self, ModelError, ensure_valid};
use crate::register::{
    Aligner, MAX_LANDMARK_COUNT, MapSettings, Normalization, RegistrationTarget, SurfelMap,
    TrainedMaps, TrainingPreset, UpdateMaps,
};

const KIND: &str = "surflet-maps";
const VERSION: u64 = 1;
const MAX_MAP_COUNT: usize = 40;

#[derive(Serialize, Deserialize)]
struct StoredMaps {
    preset: StoredPreset,
    seed: u64,
    #[serde(rename = "placement")]
    normalization: StoredNormalization,
    settings: StoredSettings,
    training_errors: Vec<f64>,
    landmarks: Vec<StoredOrientedPoint>,
    /// Each map has two rows per landmark. A row is a rotation vector, then a translation.
    maps: Vec<Vec<[f32; 6]>>,
    surface: Vec<StoredOrientedPoint>,
}

/// A position, then its unit normal.
type StoredOrientedPoint = [[f32; 3]; 2];

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredPreset {
    Search,
    Paper,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct StoredNormalization {
    centre: [f64; 3],
    unit: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct StoredSettings {
    sigma_squared: f32,
    step: f32,
    cutoff: f32,
    composes: bool,
}

impl From<TrainingPreset> for StoredPreset {
    fn from(preset: TrainingPreset) -> Self {
        match preset {
            TrainingPreset::Search => Self::Search,
            TrainingPreset::Paper => Self::Paper,
        }
    }
}

impl From<StoredPreset> for TrainingPreset {
    fn from(stored: StoredPreset) -> Self {
        match stored {
            StoredPreset::Search => Self::Search,
            StoredPreset::Paper => Self::Paper,
        }
    }
}

impl From<Normalization> for StoredNormalization {
    fn from(normalization: Normalization) -> Self {
        Self { centre: normalization.centre.into(), unit: normalization.scale }
    }
}

impl From<StoredNormalization> for Normalization {
    fn from(stored: StoredNormalization) -> Self {
        Self { centre: stored.centre.into(), scale: stored.unit }
    }
}

impl From<MapSettings> for StoredSettings {
    fn from(settings: MapSettings) -> Self {
        Self {
            sigma_squared: settings.sigma_squared,
            step: settings.grid_step,
            cutoff: settings.cutoff,
            composes: settings.composes_updates,
        }
    }
}

impl From<StoredSettings> for MapSettings {
    fn from(stored: StoredSettings) -> Self {
        Self {
            sigma_squared: stored.sigma_squared,
            grid_step: stored.step,
            cutoff: stored.cutoff,
            composes_updates: stored.composes,
        }
    }
}

/// Serializes `trained_maps` with the surface of `target`, so that aligning needs no other file.
pub fn to_json(target: &RegistrationTarget, trained_maps: &TrainedMaps) -> String {
    let UpdateMaps { settings, landmarks, maps, training_errors } = trained_maps.maps.clone();
    let stored = StoredMaps {
        preset: trained_maps.preset.into(),
        seed: trained_maps.seed,
        normalization: target.normalization.into(),
        settings: settings.into(),
        training_errors,
        landmarks,
        maps,
        surface: target.fine.oriented_points().collect(),
    };
    versioned_json::serialize_versioned(KIND, VERSION, stored)
}

/// Parses and validates a maps file, and rebuilds the aligner that it was saved from.
pub fn from_json(bytes: &[u8]) -> Result<Aligner, ModelError> {
    let stored: StoredMaps = versioned_json::deserialize_versioned(bytes, KIND, VERSION)?;
    stored.validate()?;
    let target = RegistrationTarget::from_surface(stored.normalization.into(), stored.surface)
        .map_err(|error| ModelError::Corrupt(error.to_string()))?;
    let maps = UpdateMaps {
        settings: stored.settings.into(),
        landmarks: stored.landmarks,
        maps: stored.maps,
        training_errors: stored.training_errors,
    };
    let trained_maps = TrainedMaps { preset: stored.preset.into(), seed: stored.seed, maps };
    Ok(Aligner::new(target, Some(trained_maps)))
}

impl StoredMaps {
    /// The limits also bound the memory that the lookup grids allocate.
    fn validate(&self) -> Result<(), ModelError> {
        let Self { normalization, settings, landmarks, maps, surface, .. } = self;
        let is_valid_point = |[point, normal]: &StoredOrientedPoint| {
            to_f64(*point).amax() <= 1.01 && (to_f64(*normal).norm() - 1.0).abs() < 0.01
        };
        ensure_valid(
            normalization.unit.is_normal() && normalization.unit > 0.0,
            "its unit is not a positive number",
        )?;
        ensure_valid(
            (0.05..=0.5).contains(&settings.step)
                && settings.sigma_squared >= 1e-3
                && (0.05..=0.7).contains(&MapSettings::from(*settings).support_radius()),
            "its feature settings are out of range",
        )?;
        ensure_valid(
            (1..=MAX_LANDMARK_COUNT).contains(&landmarks.len()),
            "it has no landmarks, or too many",
        )?;
        ensure_valid(
            surface.len() <= SurfelMap::MAX_SURFEL_COUNT,
            "its surface has too many points",
        )?;
        ensure_valid(
            landmarks.iter().chain(surface).all(is_valid_point),
            "a point lies outside the unit cube, or its normal is not of length one",
        )?;
        ensure_valid((1..=MAX_MAP_COUNT).contains(&maps.len()), "it has no maps, or too many")?;
        ensure_valid(
            maps.iter().all(|map| map.len() == 2 * landmarks.len()),
            "a map does not have two rows for each landmark",
        )?;
        ensure_valid(
            maps.iter().flatten().flatten().all(|value| value.abs() < 1e6),
            "a map holds a number that is too large",
        )?;
        ensure_valid(
            self.training_errors.len() == maps.len() + 1,
            "its training errors do not match its maps",
        )
    }
}
