//! The user's classifier models, and which of them classifies scans.

use super::job_runner::JobRunner;
use super::{confirm_before_unload, get_or_init_context};
use crate::browser::download_bytes;
use crate::store;
use crate::workers::Job;
use leptos::prelude::*;
use leptos::task::spawn_local;
use surflet::classify::{ClassifierModel, ModelCard};
use surflet::runtime::{FileHandle, JobError, Pool, Shared};
use surflet::workflows::train::{ModelChoice, ReadModel, RenameModel, WriteModel};
use web_sys::File;

#[derive(Clone)]
pub struct LibraryEntry {
    pub key: String,
    pub card: ModelCard,
    pub model: Shared<ClassifierModel>,
    /// Whether the model is in IndexedDB or has been downloaded.
    is_saved: bool,
}

#[derive(Clone, Copy)]
pub struct ModelLibrary {
    pub entries: RwSignal<Vec<LibraryEntry>>,
    /// The key of the model for scans, or `None` for the built-in one.
    pub active_key: RwSignal<Option<String>>,
    /// Runs downloads, and reports storage errors.
    pub runner: JobRunner,
}

impl ModelLibrary {
    pub fn get() -> Self {
        get_or_init_context(|| {
            let library = Self {
                entries: RwSignal::default(),
                active_key: RwSignal::default(),
                runner: JobRunner::new(),
            };
            confirm_before_unload(move || {
                library.entries.with(|entries| entries.iter().any(|entry| !entry.is_saved))
            });
            library.run_in_background(async move |job| library.load_stored_models(job).await);
            library
        })
    }

    /// Runs `work` in a job that cannot be cancelled, so that storage is never left half updated.
    fn run_in_background(self, work: impl AsyncFnOnce(&Job) -> Result<(), JobError> + 'static) {
        spawn_local(async move {
            work(&Job::new(|_| {})).await.unwrap_or_else(|error| self.runner.set_error(error))
        });
    }

    async fn load_stored_models(self, job: &Job) -> Result<(), JobError> {
        // A blocked store is reported only when a model has to be saved.
        for (key, file) in store::load_models().await.unwrap_or_default() {
            match job.run(ReadModel(FileHandle(file))).await {
                Ok((model, card)) => {
                    self.upsert_entry(LibraryEntry { key, card, model, is_saved: true })
                }
                Err(error) => self.runner.set_error(error),
            }
        }
        Ok(())
    }

    /// Inserts `entry`, or replaces the entry with its key. Entries are sorted newest first.
    fn upsert_entry(self, entry: LibraryEntry) {
        self.entries.update(|entries| {
            entries.retain(|existing| existing.key != entry.key);
            entries.insert(entries.partition_point(|existing| existing.key > entry.key), entry);
        });
    }

    pub fn find_entry(self, key: &str) -> Option<LibraryEntry> {
        self.entries.with(|entries| entries.iter().find(|entry| entry.key == key).cloned())
    }

    pub fn get_active_model(self) -> ModelChoice {
        self.active_key
            .get()
            .and_then(|key| self.find_entry(&key))
            .map_or(ModelChoice::Shipped, |entry| ModelChoice::Custom(entry.model))
    }

    /// Lists `model` immediately, saves it in the background, and returns its key.
    pub fn add_model(self, model: Shared<ClassifierModel>, card: ModelCard) -> String {
        let key = store::generate_key();
        self.save_entry(LibraryEntry { key: key.clone(), card, model, is_saved: false });
        key
    }

    fn save_entry(self, entry: LibraryEntry) {
        self.upsert_entry(entry.clone());
        self.run_in_background(async move |job| {
            let json = job.run(WriteModel(ModelChoice::Custom(entry.model))).await?;
            if untrack(|| self.find_entry(&entry.key)).is_some() {
                let to_job_error = |cause| JobError::invalid_input(format!("{cause}, so the model is kept only until this tab closes; download it to keep it"));
                store::save_model(&entry.key, &json).await.map_err(to_job_error)?;
                self.mark_saved(&entry.key);
            }
            Ok(())
        });
    }

    fn mark_saved(self, key: &str) {
        self.entries.update_untracked(|entries| {
            entries
                .iter_mut()
                .filter(|entry| entry.key == key)
                .for_each(|entry| entry.is_saved = true)
        });
    }

    /// Reads the model in `file`, adds it unless an identical one is listed, and returns its key.
    pub async fn import_model(self, job: &Job, file: File) -> Result<String, JobError> {
        let (model, card) = job.stage("Reading the model", ReadModel(FileHandle(file))).await?;
        let json = job.run(WriteModel(ModelChoice::Custom(model.clone()))).await?;
        for entry in self.entries.get_untracked().into_iter().filter(|entry| entry.card == card) {
            if job.run(WriteModel(ModelChoice::Custom(entry.model))).await? == json {
                return Ok(entry.key);
            }
        }
        Ok(self.add_model(model, card))
    }

    pub fn rename_model(self, entry: LibraryEntry, name: String) {
        self.run_in_background(async move |job| {
            let (model, card) = job.run(RenameModel(entry.model, name)).await?;
            // Clicking Delete while the name field has focus starts a rename and a removal
            // together.
            if untrack(|| self.find_entry(&entry.key)).is_some() {
                self.save_entry(LibraryEntry { key: entry.key, card, model, is_saved: false });
            }
            Ok(())
        });
    }

    pub fn remove_model(self, key: String) {
        self.entries.update(|entries| entries.retain(|entry| entry.key != key));
        self.run_in_background(async move |_| {
            store::delete_model(&key).await.map_err(JobError::invalid_input)
        });
    }

    pub fn download_model(self, entry: LibraryEntry) {
        self.runner.enqueue(async move |job| {
            let words: Vec<_> = entry
                .card
                .name
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .collect();
            let json = job
                .stage("Writing the model", WriteModel(ModelChoice::Custom(entry.model.clone())))
                .await?;
            download_bytes(
                &format!("{}.json", [&words[..], &["model"]].concat().join("-").to_lowercase()),
                &json,
            );
            self.mark_saved(&entry.key);
            Ok(())
        });
    }
}
