//! Simulated data: laser scans, labelled patches, and scenes for registration.

pub mod patches;
pub mod registration;
pub mod scanner;
