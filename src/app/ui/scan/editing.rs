//! Edits to the faces, with undo and redo.

use std::sync::Arc;

use super::ScanState;
use crate::view::Pick;
use crate::workers::Job;
use leptos::prelude::*;
use surflet::runtime::JobError;
use surflet::segment::Edit;
use surflet::util::undo_stack::HistoryDirection;
use surflet::workflows::scan::{ScanAnalysis, SegmentationResult};

impl ScanState {
    /// Queues `work`, which receives the segmentation that results from all earlier edits.
    pub fn enqueue_after_edits(
        self,
        work: impl AsyncFnOnce(&Job, ScanAnalysis, Arc<SegmentationResult>) -> Result<(), JobError>
        + 'static,
    ) {
        self.editing.runner.enqueue(async move |job| {
            match self.analysis.get_untracked().zip(self.segmentation.get_untracked()) {
                Some((analysis, segmentation)) => work(job, analysis, segmentation).await,
                None => Ok(()),
            }
        });
    }

    pub fn apply_edit(self, edit: Edit) {
        self.editing.cut_points.set(None);
        self.enqueue_after_edits(async move |job, analysis, previous| {
            let edited = analysis.apply_edit(job, &previous, edit).await?;
            // Adds the new half of a split face to the selection.
            let is_new = |face_id: &u32| previous.faces.iter().all(|face| face.id != *face_id);
            self.selection.update(|selection| {
                selection.extend(edited.faces.iter().map(|face| face.id).filter(is_new))
            });
            self.editing.history.write().push_state(previous.labeling.clone());
            self.set_edited_result(edited);
            Ok(())
        });
    }

    pub fn step_history(self, direction: HistoryDirection) {
        self.enqueue_after_edits(async move |job, analysis, previous| {
            let target_labeling =
                self.editing.history.read_untracked().peek_state(direction).cloned();
            if let Some(labeling) = target_labeling {
                let edited = analysis.measure_faces(job, labeling).await?;
                self.editing.history.write().step_history(direction, previous.labeling.clone());
                self.set_edited_result(edited);
            }
            Ok(())
        });
    }

    fn set_edited_result(self, edited: SegmentationResult) {
        self.editing.has_unsaved_edits.set(
            self.editing.history.read_untracked().peek_state(HistoryDirection::Undo).is_some(),
        );
        self.selection.update(|selection| {
            selection.retain(|&face_id| edited.faces.iter().any(|face| face.id == face_id))
        });
        self.segmentation.set(Some(Arc::new(edited)));
    }

    /// Records `pick` as an endpoint of a cut. The second endpoint splits the selected face by the
    /// plane through both endpoints and the eye.
    pub fn add_cut_point(self, pick: Pick) {
        let (Some(scene), Some(endpoints), &[face]) = (
            self.scene.get_untracked(),
            self.editing.cut_points.get_untracked(),
            &self.selection.get_untracked()[..],
        ) else {
            return;
        };
        match endpoints[..] {
            [first] if first != pick.position => {
                let normal = (first - pick.eye).cross(&(pick.position - pick.eye));
                self.apply_edit(Edit::Split {
                    face,
                    cut: Some([scene.to_file_coordinates(first), normal]),
                });
            }
            _ => self.editing.cut_points.set(Some(vec![pick.position])),
        }
    }
}
