//! The tasks of the 2D registration lesson.

use serde::{Deserialize, Serialize};

use crate::lessons::registration::lesson::{CostLandscape, DoLesson, SceneVariant, Translation2d};
use crate::runtime::{JobError, Shared, Task};

/// Trains the lesson's maps.
#[derive(Serialize, Deserialize)]
pub struct TrainLesson;

impl Task for TrainLesson {
    /// With the landscape of each of [`SceneVariant::ALL`].
    type Output = (Shared<DoLesson>, Vec<CostLandscape>);

    fn run(self) -> Result<Self::Output, JobError> {
        let lesson = DoLesson::train()
            .ok_or(JobError::invalid_input("the lesson's maps could not be learned"))?;
        let landscapes = SceneVariant::ALL.map(|variant| lesson.compute_landscape(variant)).into();
        Ok((Shared::new(lesson), landscapes))
    }
}

/// Computes ICP's path and DO's path from one initial translation.
#[derive(Serialize, Deserialize)]
pub struct ComputeLessonPaths(pub Shared<DoLesson>, pub SceneVariant, pub Translation2d);

impl Task for ComputeLessonPaths {
    type Output = [Vec<Translation2d>; 2];

    fn run(self) -> Result<Self::Output, JobError> {
        Ok(self.0.compute_paths(self.1, self.2))
    }
}
