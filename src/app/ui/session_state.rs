//! State shared between routes: the last opened scan, length units, and confirmed faces.

use std::collections::HashMap;

use super::{confirm_before_unload, get_or_init_context};
use leptos::prelude::*;
use surflet::runtime::FileHandle;
use surflet::util::format::format_significant;
use surflet::workflows::train::PatchSource;

#[derive(Clone, Copy)]
pub struct SessionState {
    /// The file that was last opened on Scan, or as Align's scene.
    pub scan_file: RwSignal<Option<FileHandle>>,
    /// The length units that the user entered, by scan name. They are keyed because Scan may show
    /// a sample, or an edited scan, while the shared file is a different one.
    units: RwSignal<HashMap<String, String>>,
    /// The unit of the shared file, derived from `units`.
    pub unit: Signal<String>,
    /// Patches of the faces that the user confirmed on Scan, which Train uses as training data.
    pub confirmed_patches: RwSignal<Vec<PatchSource>>,
}

impl SessionState {
    pub fn get() -> Self {
        get_or_init_context(|| {
            let scan = RwSignal::new(None::<FileHandle>);
            let units = RwSignal::new(HashMap::<String, String>::new());
            let unit = Signal::derive(move || {
                let scan_name = scan.read().as_ref().map(FileHandle::name);
                scan_name.and_then(|name| units.read().get(&name).cloned()).unwrap_or_default()
            });
            let session =
                Self { scan_file: scan, units, unit, confirmed_patches: RwSignal::default() };
            confirm_before_unload(move || !session.confirmed_patches.read().is_empty());
            session
        })
    }

    /// Whether `file` is the same `File` object as the shared file.
    pub fn is_scan_file(self, file: &FileHandle) -> bool {
        self.scan_file.read().as_ref().is_some_and(|current| current.0 == file.0)
    }

    /// Makes `file` the shared file. Unless it has the previous file's name, it starts without a
    /// unit, since units are never guessed.
    pub fn set_scan_file(self, file: &FileHandle) {
        if self
            .scan_file
            .read_untracked()
            .as_ref()
            .is_none_or(|current| current.name() != file.name())
        {
            self.clear_unit(&file.name());
        }
        self.scan_file.set(Some(file.clone()));
    }

    /// Returns the unit of the scan named `scan_name`, or an empty string if it has none.
    pub fn get_unit(self, scan_name: &str) -> String {
        self.units.read().get(scan_name).cloned().unwrap_or_default()
    }

    pub fn set_unit(self, scan_name: String, unit: String) {
        self.units.write().insert(scan_name, unit);
    }

    pub fn clear_unit(self, scan_name: &str) {
        self.units.write().remove(scan_name);
    }
}

/// Formats `value` to about `digits` significant digits, followed by `unit` unless that is empty.
pub fn format_length_with_unit(value: f64, digits: i32, unit: &str) -> String {
    format!("{} {unit}", format_significant(value, digits)).trim_end().into()
}
