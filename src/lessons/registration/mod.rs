//! The lesson that compares Discriminative Optimization with ICP in two dimensions.

pub mod lesson;
pub mod picture;
