//! The user's training patches: imported files, and faces confirmed on the Scan route.

use crate::ui::drop::InputFile;
use crate::ui::session_state::SessionState;
use leptos::prelude::*;
use surflet::geometry::{Class, PrimitiveType};
use surflet::runtime::{FileHandle, JobError, is_system_file};
use surflet::workflows::train::PatchSource;

/// One of this many patch files is held out for testing.
const HOLDOUT_INTERVAL: usize = 5;

#[derive(Clone, Copy)]
pub struct UserPatches {
    pub files: RwSignal<Vec<(Class, FileHandle)>>,
    pub faces: RwSignal<Vec<PatchSource>>,
}

impl UserPatches {
    pub fn new() -> Self {
        Self { files: RwSignal::default(), faces: SessionState::get().confirmed_patches }
    }

    /// Returns the training sources and the test sources. Only files are held out: the patches of
    /// one face overlap, so testing on some of them would overestimate the accuracy.
    pub fn split_train_test(self) -> [Vec<PatchSource>; 2] {
        let select_files = |is_test: bool| {
            let files: Vec<_> = self
                .files
                .get()
                .into_iter()
                .enumerate()
                .filter(|(index, _)| (index % HOLDOUT_INTERVAL == HOLDOUT_INTERVAL - 1) == is_test)
                .map(|(_, file)| file)
                .collect();
            (!files.is_empty()).then_some(PatchSource::Files(files))
        };
        [
            select_files(false).into_iter().chain(self.faces.get()).collect(),
            select_files(true).into_iter().collect(),
        ]
    }

    pub fn count_face_patches(self) -> usize {
        self.faces.with(|faces| faces.iter().map(PatchSource::len).sum())
    }

    /// Adds `inputs` as patch files. Each file's class is the name of its directory.
    pub fn add_files(self, inputs: Vec<InputFile>) -> Result<(), JobError> {
        let candidates = inputs.into_iter().filter(|input| {
            !is_system_file(&input.file.name()) && !is_system_file(&input.directory_name)
        });
        let (labeled, unlabeled): (Vec<_>, Vec<_>) = candidates
            .map(|input| (PrimitiveType::parse_class(&input.directory_name), input))
            .partition(|(class, _)| class.is_ok());
        // An unlabeled file is an error only if it has the patches' extension, or if no file is
        // labeled. Other files, such as notes beside the class directories, are ignored.
        let get_extension =
            |input: &InputFile| input.file.name().rsplit('.').next().map(str::to_lowercase);
        let is_patch = |input: &InputFile| {
            labeled.first().is_none_or(|(_, patch)| get_extension(patch) == get_extension(input))
        };
        if let Some((Err(cause), input)) = unlabeled.iter().find(|(_, input)| is_patch(input)) {
            let advice = "put patches in folders named after their class, and drop those";
            return Err(JobError::invalid_file(
                &input.file.name(),
                if input.directory_name.is_empty() { advice.into() } else { cause.to_string() },
            ));
        }
        self.files.update(|files| {
            files.extend(
                labeled
                    .into_iter()
                    .filter_map(|(class, input)| Some((class.ok()?, FileHandle(input.file)))),
            );
            // Deduplicate, so that no file is in both the training set and the test set.
            let get_file_key = |(class, file): &(Class, FileHandle)| {
                (
                    PrimitiveType::get_class_index(*class),
                    file.name(),
                    file.0.size() as u64,
                    file.0.last_modified() as u64,
                )
            };
            files.sort_by_cached_key(get_file_key);
            files.dedup_by_key(|file| get_file_key(file));
        });
        Ok(())
    }
}
