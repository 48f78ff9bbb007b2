//! Delivers files and directories dropped anywhere on the page to the active route.

use js_sys::{Array, Function, Promise};
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;
use web_sys::{
    DragEvent, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
};

use super::get_or_init_context;

/// Maximum number of files collected from dropped directories.
const MAX_FILE_COUNT: usize = 200_000;

/// A file that the user chose or dropped.
#[derive(Clone)]
pub struct InputFile {
    pub file: File,
    /// The name of the file's parent directory if a directory was given, and otherwise empty.
    pub directory_name: String,
}

impl InputFile {
    pub fn from_file_list(list: Option<FileList>) -> Vec<Self> {
        let files = list
            .into_iter()
            .flat_map(|list| (0..list.length()).filter_map(move |index| list.get(index)));
        let get_relative_path = |file: &File| {
            js_sys::Reflect::get(file, &"webkitRelativePath".into())
                .ok()
                .and_then(|path| path.as_string())
        };
        files
            .map(|file| Self::from_path(&get_relative_path(&file).unwrap_or_default(), file))
            .collect()
    }

    fn from_path(path: &str, file: File) -> Self {
        Self { file, directory_name: path.rsplit('/').nth(1).unwrap_or_default().into() }
    }

    pub fn is_json(&self) -> bool {
        self.file.name().to_lowercase().ends_with(".json")
    }
}

type DropHandler = Callback<Vec<InputFile>>;

#[derive(Clone, Copy)]
struct DropTarget(RwSignal<Option<(&'static str, DropHandler)>>);

fn get_drop_target() -> DropTarget {
    get_or_init_context(|| DropTarget(RwSignal::new(None)))
}

/// Makes `on_drop` the handler of all later drops. `prompt` is shown while files are dragged over
/// the page.
pub fn set_drop_handler(
    prompt: &'static str,
    on_drop: impl Fn(Vec<InputFile>) + Send + Sync + 'static,
) {
    get_drop_target().0.set(Some((prompt, Callback::new(on_drop))));
}

#[component]
pub fn DropOverlay() -> impl IntoView {
    // `dragenter` and `dragleave` fire for every element that a drag crosses, so they are counted.
    let (drag_depth, DropTarget(target)) = (RwSignal::new(0), get_drop_target());
    let has_files = |event: &DragEvent| {
        event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0))
    };
    window_event_listener(ev::dragenter, move |event| {
        drag_depth.update(|drag_depth| *drag_depth += i32::from(has_files(&event)))
    });
    window_event_listener(ev::dragleave, move |_| {
        drag_depth.update(|drag_depth| *drag_depth = (*drag_depth - 1).max(0))
    });
    window_event_listener(ev::dragover, |event| event.prevent_default());
    window_event_listener(ev::drop, move |event| {
        drag_depth.set(0);
        let Some(data) = event.data_transfer().filter(|_| has_files(&event)) else { return };
        event.prevent_default();
        let deliver_files =
            move |files| _ = target.get_untracked().map(|(_, on_drop)| on_drop.try_run(files));
        let items = data.items();
        let entries: Vec<_> = (0..items.length())
            .filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?)
            .collect();
        if entries.iter().any(FileSystemEntry::is_directory) {
            spawn_local(async move { deliver_files(collect_files(entries).await) });
        } else {
            deliver_files(InputFile::from_file_list(data.files()));
        }
    });
    move || {
        target
            .get()
            .filter(|_| drag_depth.get() > 0)
            .map(|(prompt, _)| view! { <div class="dropping">{prompt}</div> })
    }
}

/// Collects the readable files in `entries`, recursing into directories.
async fn collect_files(mut entries: Vec<FileSystemEntry>) -> Vec<InputFile> {
    let promisify = |call: &dyn Fn(&Function, &Function)| {
        Promise::new(&mut |resolve, reject| call(&resolve, &reject))
    };
    let mut files = Vec::new();
    while let Some(entry) = entries.pop().filter(|_| files.len() < MAX_FILE_COUNT) {
        if entry.is_file() {
            let file = promisify(&|on_success, on_error| {
                entry
                    .unchecked_ref::<FileSystemFileEntry>()
                    .file_with_callback_and_callback(on_success, on_error)
            });
            files.extend(
                file.await
                    .map(|file| InputFile::from_path(&entry.full_path(), file.unchecked_into())),
            );
            continue;
        }
        // `readEntries` lists a directory in batches, and ends with an empty batch.
        let reader = entry.unchecked_ref::<FileSystemDirectoryEntry>().create_reader();
        let read_next_batch = || {
            promisify(&|on_success, on_error| {
                _ = reader.read_entries_with_callback_and_callback(on_success, on_error)
            })
        };
        while let Some(batch) = read_next_batch()
            .await
            .ok()
            .map(Array::unchecked_from_js)
            .filter(|batch: &Array| batch.length() > 0)
        {
            entries.extend(batch.iter().map(JsCast::unchecked_into));
        }
    }
    files
}
