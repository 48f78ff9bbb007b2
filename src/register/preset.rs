//! The two training configurations of Discriminative Optimization.

use serde::{Deserialize, Serialize};

use super::RegistrationTarget;
use super::map_settings::MapSettings;
use super::maps::MAX_LANDMARK_COUNT;
use super::surfel_map::{OrientedPoint, SurfelMap};
use crate::spatial::VoxelGrid;

/// How maps are trained, which also determines the method that they suit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrainingPreset {
    /// Small maps that train in under a second, for the global search with verification and ICP
    /// refinement.
    #[default]
    Search,
    /// The published method at its published size: one initial pose, and no refinement.
    Paper,
}

impl TrainingPreset {
    /// How its maps compute the feature and apply an update.
    pub fn settings(self) -> MapSettings {
        match self {
            Self::Search => MapSettings {
                sigma_squared: 0.05,
                grid_step: 0.125,
                cutoff: 4e-3,
                composes_updates: true,
            },
            Self::Paper => MapSettings {
                sigma_squared: 0.03,
                grid_step: 0.05,
                cutoff: 1e-6,
                composes_updates: false,
            },
        }
    }

    /// The number of training scenes.
    pub fn scene_count(self) -> usize {
        [4_000, 30_000][self as usize]
    }

    /// The number of maps to learn.
    pub fn map_count(self) -> usize {
        [12, 30][self as usize]
    }

    /// λ in the regression of each map.
    pub fn ridge_penalty(self) -> f64 {
        [1e-5, 1e-4][self as usize]
    }

    /// The model points on whose two sides the feature counts scene points.
    pub fn select_landmarks(self, target: &RegistrationTarget) -> Vec<OrientedPoint> {
        let voxels = match self {
            Self::Search => VoxelGrid::with_max_voxel_count(target.fine.points(), 0.14, 130),
            Self::Paper => {
                VoxelGrid::with_max_voxel_count(target.fine.points(), 0.16, MAX_LANDMARK_COUNT)
            }
        };
        SurfelMap::estimate_normals(voxels.centroids, 6)
    }
}
