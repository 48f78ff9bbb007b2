//! The Leptos app: the navigation bar, the four routes, and their shared state.

mod align;
mod drop;
mod job_runner;
mod learn;
mod library;
mod scan;
mod session_state;
mod train;
mod widgets;

use leptos::prelude::*;

use crate::browser::window;

/// Delays the service worker's registration, so that caching the site does not slow the first scan.
const SERVICE_WORKER_DELAY_SECONDS: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Route {
    Scan,
    Train,
    Align,
    Learn,
}

impl Route {
    const ALL: [Self; 4] = [Self::Scan, Self::Train, Self::Align, Self::Learn];

    fn title(self) -> &'static str {
        ["Scan", "Train", "Align", "Learn"][self as usize]
    }

    fn to_hash(self) -> String {
        format!("#/{}", self.title().to_lowercase())
    }

    /// Reads the route from the URL's hash. Any suffix after the route's name is left to the route.
    fn from_location() -> Self {
        let hash = window().location().hash().unwrap_or_default();
        Self::ALL.into_iter().find(|route| hash.starts_with(&route.to_hash())).unwrap_or(Self::Scan)
    }

    pub fn navigate(self) {
        _ = window().location().set_hash(&self.to_hash());
    }
}

/// Returns the app-wide state of type `T`, calling `initialize` on first use. The state outlives
/// route changes, and any route can access it.
pub fn get_or_init_context<T: Clone + Send + Sync + 'static>(initialize: impl FnOnce() -> T) -> T {
    thread_local!(static ROOT: Owner = Owner::new_root(None));
    ROOT.with(|root| {
        root.with(|| {
            use_context().unwrap_or_else(|| {
                let state = untrack(initialize);
                provide_context(state.clone());
                state
            })
        })
    })
}

/// Asks for confirmation before the tab closes, if `has_unsaved_work` returns true.
pub fn confirm_before_unload(has_unsaved_work: impl Fn() -> bool + 'static) {
    window_event_listener(leptos::ev::beforeunload, move |event| {
        if untrack(&has_unsaved_work) {
            event.prevent_default();
        }
    });
}

pub fn mount_app() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
    crate::workers::start_workers();
    document()
        .get_element_by_id("loading")
        .into_iter()
        .for_each(|placeholder| placeholder.remove());
    mount_to_body(App);
    crate::browser::run_after_delay(
        SERVICE_WORKER_DELAY_SECONDS,
        crate::browser::register_service_worker,
    );
}

#[component]
fn App() -> impl IntoView {
    let location_route = RwSignal::new(Route::from_location());
    window_event_listener(leptos::ev::hashchange, move |_| {
        location_route.set(Route::from_location())
    });
    let route = Memo::new(move |_| location_route.get());
    Effect::new(move || document().set_title(&format!("{} · surflet", route.get().title())));
    let render_link = move |target: Route| {
        view! { <a href=target.to_hash() aria-current=move || (route.get() == target).then_some("page")>{target.title()}</a> }
    };
    view! {
        <header class="bar">
            <span class="brand"><img src="icon.svg" alt="" width="24" height="24" />"surflet"</span>
            <nav aria-label="Tools">{Route::ALL.map(render_link)}</nav>
            <span class="note">"Nothing leaves this device."</span>
        </header>
        {widgets::render_keyed(move || route.get(), |route| match route {
            Route::Scan => view! { <scan::ScanPage /> }.into_any(),
            Route::Train => view! { <train::TrainPage /> }.into_any(),
            Route::Align => view! { <align::AlignPage /> }.into_any(),
            Route::Learn => view! { <learn::LearnPage /> }.into_any(),
        })}
        <drop::DropOverlay />
    }
}
