//! The Scan route's state, and the steps from an input file to measured faces.

use std::sync::Arc;

use super::display::DisplayOptions;
use super::scene::ScanScene;
use crate::browser::confirm;
use crate::ui::drop::InputFile;
use crate::ui::job_runner::{JobRunner, RoutePhase};
use crate::ui::library::ModelLibrary;
use crate::ui::session_state::{SessionState, format_length_with_unit};
use crate::ui::{confirm_before_unload, get_or_init_context};
use leptos::prelude::*;
use surflet::geometry::Vec3;
use surflet::measure::Face;
use surflet::runtime::{FileHandle, Pool};
use surflet::simulate::scanner::SampleScene;
use surflet::util::undo_stack::UndoStack;
use surflet::workflows::scan::{
    Labeling, OpenScan, PointPredictions, ScanAnalysis, ScanSource, SegmentationResult,
};

/// Maximum number of preview points. A screen cannot resolve more.
const MAX_PREVIEW_POINT_COUNT: usize = 1_200_000;
/// The class code of a point whose prediction has not arrived yet.
pub const PENDING_CLASS_CODE: u8 = 254;

#[derive(Clone, Copy)]
pub struct EditState {
    pub runner: JobRunner,
    pub history: RwSignal<UndoStack<Labeling>>,
    /// Whether there are edits that have not been downloaded.
    pub has_unsaved_edits: RwSignal<bool>,
    /// While the user marks a cut: the points clicked so far, in view coordinates.
    pub cut_points: RwSignal<Option<Vec<Vec3>>>,
}

impl EditState {
    pub fn new() -> Self {
        let (history, has_unsaved_edits, cut_points) = Default::default();
        Self { runner: JobRunner::new(), history, has_unsaved_edits, cut_points }
    }

    pub fn reset(self) {
        self.runner.cancel();
        self.runner.error.set(None);
        self.history.set(UndoStack::default());
        self.has_unsaved_edits.set(false);
    }
}

#[derive(Clone, Copy)]
pub struct ScanState {
    /// Separate from `analysis_runner`, so that an unreadable file leaves the open scan and its
    /// results intact.
    pub read_runner: JobRunner,
    pub analysis_runner: JobRunner,
    pub export_runner: JobRunner,
    /// The name of the last file or sample that the user tried to open.
    last_input_name: RwSignal<Option<String>>,
    pub scene: RwSignal<Option<Arc<ScanScene>>>,
    /// The class code of each preview point, filled in as batches arrive.
    pub preview_class_codes: RwSignal<Vec<u8>>,
    pub analysis: RwSignal<Option<ScanAnalysis>>,
    pub segmentation: RwSignal<Option<Arc<SegmentationResult>>>,
    /// The ids of the selected faces.
    pub selection: RwSignal<Vec<u32>>,
    /// Where the scan was clicked, in view coordinates.
    pub picked_position: RwSignal<Option<Vec3>>,
    /// The session's shared file when this route last opened one.
    last_shared_file: StoredValue<Option<FileHandle>>,
    pub display: DisplayOptions,
    pub editing: EditState,
}

impl ScanState {
    pub fn get() -> Self {
        get_or_init_context(|| {
            let scan = Self {
                read_runner: JobRunner::new(),
                analysis_runner: JobRunner::new(),
                export_runner: JobRunner::new(),
                last_input_name: RwSignal::default(),
                scene: RwSignal::default(),
                preview_class_codes: RwSignal::default(),
                analysis: RwSignal::default(),
                segmentation: RwSignal::default(),
                selection: RwSignal::default(),
                picked_position: RwSignal::default(),
                last_shared_file: StoredValue::default(),
                display: DisplayOptions::default(),
                editing: EditState::new(),
            };
            confirm_before_unload(move || scan.editing.has_unsaved_edits.get());
            scan
        })
    }

    pub fn is_busy(self) -> bool {
        self.read_runner.is_busy()
            || self.analysis_runner.is_busy()
            || self.editing.runner.is_busy()
    }

    pub fn get_phase(self) -> RoutePhase {
        let other_runners: &[_] = if self.read_runner.error.with(Option::is_some) {
            &[]
        } else {
            &[self.analysis_runner, self.editing.runner]
        };
        RoutePhase::from_runners(
            &[&[self.read_runner], other_runners].concat(),
            self.segmentation.with(Option::is_some),
        )
    }

    /// Returns the name of the file that the route's phase refers to.
    pub fn get_status_file_name(self) -> Option<String> {
        let is_about_new_file =
            self.read_runner.is_busy() || self.read_runner.error.with(Option::is_some);
        if is_about_new_file {
            self.last_input_name.get()
        } else {
            self.scene.get().map(|scene| scene.name.clone())
        }
    }

    /// Opens the file that Align shared, unless that would discard edits. If nothing has been
    /// opened yet, opens a sample.
    pub fn enter_route(self) {
        let session = SessionState::get();
        let is_already_open = self
            .last_shared_file
            .with_value(|file| file.as_ref().is_some_and(|file| session.is_scan_file(file)));
        match session
            .scan_file
            .get()
            .filter(|_| !is_already_open && !self.editing.has_unsaved_edits.get())
        {
            Some(file) => self.open_scan(ScanSource::File(file), None),
            None if self.last_input_name.read().is_none() => {
                self.open_scan(ScanSource::Sample(SampleScene::FireTruck), None)
            }
            None => {}
        }
    }

    /// Returns the open scan's unit, or an empty string if the user has not entered one.
    pub fn get_unit(self) -> String {
        SessionState::get().get_unit(&self.get_scan_name())
    }

    pub fn set_unit(self, unit: String) {
        SessionState::get().set_unit(untrack(|| self.get_scan_name()), unit);
    }

    fn get_scan_name(self) -> String {
        self.scene.get().map(|scene| scene.name.clone()).unwrap_or_default()
    }

    /// Imports a JSON file as a model, or opens any other file as a scan.
    pub fn open_files(self, files: Vec<InputFile>) {
        match &files[..] {
            [input] if input.is_json() => {
                let file = input.file.clone();
                self.last_input_name.set(Some(file.name()));
                self.read_runner.start(async move |job| {
                    ModelLibrary::get()
                        .import_model(job, file)
                        .await
                        .map(|key| self.set_active_model(Some(key)))
                });
            }
            [input] => self.open_scan(ScanSource::File(FileHandle(input.file.clone())), None),
            _ => self
                .read_runner
                .set_error("give one scan at a time here; the surflet command takes many"),
        }
    }

    /// Makes the library's model with `key` active, or the built-in model for `None`, and
    /// reanalyzes.
    pub fn set_active_model(self, key: Option<String>) {
        let active_key = ModelLibrary::get().active_key;
        if key != active_key.get_untracked() && self.confirm_discard_edits() {
            active_key.set(key);
            self.analyze_scan();
        } else {
            // Resets the drop-down list to the model that is still active.
            active_key.notify();
        }
    }

    /// Removes the model with `key` from the library. If it is active, the built-in model replaces
    /// it.
    pub fn delete_model(self, key: String) {
        let library = ModelLibrary::get();
        let is_active = || library.active_key.get_untracked().as_ref() == Some(&key);
        if is_active() {
            self.set_active_model(None);
        }
        if !is_active() {
            library.remove_model(key);
        }
    }

    /// Returns true if there are no unsaved edits, or if the user agrees to discard them.
    pub fn confirm_discard_edits(self) -> bool {
        !self.editing.has_unsaved_edits.get_untracked()
            || confirm("Your edits to the faces have not been downloaded, and will be lost. Go on?")
    }

    /// Opens `source`, or only its points inside the box `crop`, and analyzes it.
    pub fn open_scan(self, source: ScanSource, crop: Option<[Vec3; 2]>) {
        self.last_input_name.set(Some(source.name()));
        self.read_runner.start(async move |job| {
            let (loaded_scan, preview) = job
                .stage(
                    "Reading",
                    OpenScan {
                        source: source.clone(),
                        max_preview_size: MAX_PREVIEW_POINT_COUNT,
                        crop,
                    },
                )
                .await?;
            if self.confirm_discard_edits() {
                self.clear_results();
                let scene = ScanScene::new(source, crop.is_some(), loaded_scan, preview);
                if let ScanSource::File(file) = &scene.source {
                    SessionState::get().set_scan_file(file);
                    self.last_shared_file.set_value(Some(file.clone()));
                } else if !scene.is_cropped {
                    SessionState::get().clear_unit(&scene.name);
                }
                self.display.reset_for_scene(&scene);
                self.scene.set(Some(Arc::new(scene)));
                self.analyze_scan();
            }
            Ok(())
        });
    }

    fn clear_results(self) {
        self.analysis_runner.cancel();
        self.editing.reset();
        self.preview_class_codes.set(Vec::new());
        self.analysis.set(None);
        self.segmentation.set(None);
        self.clear_selection();
    }

    /// Classifies and measures the open scan with the active model.
    pub fn analyze_scan(self) {
        let Some(scene) = self.scene.get_untracked() else { return };
        self.clear_results();
        self.preview_class_codes.set(vec![PENDING_CLASS_CODE; scene.points.len()]);
        let model = untrack(|| ModelLibrary::get().get_active_model());
        self.analysis_runner.start(async move |job| {
            let store_predictions = |PointPredictions { preview_indices, codes }| {
                self.preview_class_codes.update(|preview_class_codes| {
                    preview_indices
                        .into_iter()
                        .zip(codes)
                        .for_each(|(index, code)| preview_class_codes[index as usize] = code)
                });
            };
            let analysis =
                ScanAnalysis::new(job, scene.loaded_scan.clone(), model, store_predictions).await?;
            let segmentation = analysis.find_faces(job).await?;
            self.analysis.set(Some(analysis));
            self.segmentation.set(Some(Arc::new(segmentation)));
            Ok(())
        });
    }

    pub fn clear_selection(self) {
        self.selection.set(Vec::new());
        self.picked_position.set(None);
        self.editing.cut_points.set(None);
    }

    /// Selects only `face_id` or, if `is_additive`, toggles it in the selection.
    pub fn select_face(self, face_id: u32, is_additive: bool) {
        self.selection.update(|selection| {
            match selection.iter().position(|&selected| selected == face_id) {
                _ if !is_additive => *selection = vec![face_id],
                Some(index) => _ = selection.remove(index),
                None => selection.push(face_id),
            }
        });
        self.editing.cut_points.set(None);
    }

    pub fn get_selected_faces(self) -> Vec<Face> {
        let Some(segmentation) = self.segmentation.get() else { return Vec::new() };
        self.selection
            .get()
            .iter()
            .filter_map(|&face_id| {
                segmentation.faces.iter().find(|face| face.id == face_id).cloned()
            })
            .collect()
    }

    /// Formats `value` to about `digits` significant digits, with the scan's unit if it has one.
    pub fn format_length(self, value: f64, digits: i32) -> String {
        format_length_with_unit(value, digits, &self.get_unit())
    }
}
