//! Extracts a feature row from a patch of points.

mod config;
mod feature;
mod histogram;
mod neighbors;
mod pointwise;
mod scale_free;
mod surflets;
mod tuples;

pub use config::{FeatureConfig, FeatureConfigError, scale_to_paper_size};
pub use feature::{Feature, PublishedResult, UnknownFeatureError};
pub use scale_free::SCALE_FREE_COLUMNS;
