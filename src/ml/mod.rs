//! SVM, LDA, PCA and model selection on rows of features. Independent of geometry.

mod cross_validation;
mod feature_matrix;
mod gram;
mod grid_search;
mod kernel;
mod lda;
mod packed_rows;
mod pca;
mod smo;
mod solver;
mod svm;

pub use cross_validation::{FOLD_COUNT, FoldResult, FoldSolver, assign_folds, cross_validate};
pub use feature_matrix::{FeatureMatrix, Scaling};
pub use gram::{GramMatrix, KernelRows};
pub use grid_search::{GridCell, SearchGrid};
pub use kernel::Kernel;
pub use lda::Lda;
pub use pca::PcaProjection;
pub use smo::Smo;
pub use solver::{DualSolution, TerminationReason};
pub use svm::{BinarySvm, OneVsRestSvm, SvmSettings};
