//! Rigid registration of a model with a scene. `docs/registration.md` explains the methods.
//!
//! Unless a name says otherwise, coordinates are normalized: lengths are in half the longest side
//! of the model's bounding box, and that box's center is the origin. A pose transforms the scene
//! onto the model. [`Normalization`] converts to and from the files' coordinates.

mod aligner;
mod alignment;
mod baselines;
mod bfgs;
mod feature;
mod gmm_refiner;
mod icp_refinement;
mod labeled_scene;
mod lattice;
mod map_settings;
mod maps;
pub mod maps_file;
mod metrics;
mod mixture;
pub mod motion;
mod offset_cloud;
mod packed;
mod pose_metric;
mod preset;
mod scene;
mod search;
mod search_points;
mod surfel_map;
mod symmetry;
mod target;
mod track;
pub mod training;
mod verification;

pub use aligner::{Aligner, RegistrationMethod, TrainedMaps, UntrainedError};
pub use alignment::Alignment;
pub use feature::FeatureGrid;
pub use labeled_scene::LabeledScene;
pub use map_settings::MapSettings;
pub use maps::{MAX_LANDMARK_COUNT, MapTables, UpdateMap, UpdateMaps};
pub use metrics::RegistrationMetrics;
pub use offset_cloud::OffsetCloud;
pub use packed::PackedPoints;
pub use preset::TrainingPreset;
pub use scene::RegistrationScene;
pub use surfel_map::{OrientedPoint, SurfelMap};
pub use target::{Normalization, RegistrationTarget, TargetError};
pub use track::{TrackerState, TrackingStatus};
pub use verification::RegistrationStatus;
