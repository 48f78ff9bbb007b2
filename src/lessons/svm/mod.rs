//! The SVM lesson: labeled points in a plane, the crate's SVM trained on them, and the picture and
//! text that explain the result. The on-screen text calls the margin band the "street".

mod annotations;
mod contour;
mod csv_table;
mod description;
mod export;
mod fit;
mod guide;
mod guide_step;
mod link;
mod link_v1;
mod margin_band;
mod picture;
mod plane;
mod presets;
mod settings;
mod smo_replay;
mod solution;
mod state;
mod svg;
mod training;

pub use contour::ScalarField;
pub use csv_table::{ColumnSelection, CsvTable, CsvTableError};
pub use export::export_model_json;
pub use fit::{LessonFit, LessonProblem};
pub use guide::StepResult;
pub use guide_step::GuideStep;
pub use link::{LinkError, from_link, to_link};
pub use margin_band::MarginBand;
pub use picture::{CLASS_COLORS, LessonPicture, render_class_icon};
pub use plane::{
    Axis, LabeledPoint, LessonData, MAX_CLASS_COUNT, MAX_LESSON_POINT_COUNT, PLANE_HALF_SIZE,
    POSITION_SCALE, PlanePosition,
};
pub use presets::LessonPreset;
pub use settings::{COST_RANGE, DEGREE_RANGE, GAMMA_RANGE, KernelFamily, LessonSettings};
pub use smo_replay::{SolverSnapshot, can_replay_smo};
pub use solution::{LessonSolution, MarginStatus, PointDiagnostics};
pub use state::{PatchSelection, SvmLesson};
pub use training::{cross_validate_lda, cross_validate_svm};
