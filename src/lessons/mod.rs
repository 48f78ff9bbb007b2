//! The models and pictures of the interactive lessons.

pub mod registration;
pub mod svm;
