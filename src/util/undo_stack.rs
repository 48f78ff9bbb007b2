//! Undo and redo.

/// Older states are discarded.
const MAX_UNDO_DEPTH: usize = 200;

/// The states that precede the current one, and those that were undone.
#[derive(Clone)]
pub struct UndoStack<T> {
    undo_states: Vec<T>,
    redo_states: Vec<T>,
}

/// The direction of a step through an [`UndoStack`].
#[derive(Clone, Copy, PartialEq)]
pub enum HistoryDirection {
    Undo,
    Redo,
}

impl<T> Default for UndoStack<T> {
    fn default() -> Self {
        Self { undo_states: Vec::new(), redo_states: Vec::new() }
    }
}

impl<T> UndoStack<T> {
    /// Records `state` and clears the redo history. Call it before each change.
    pub fn push_state(&mut self, state: T) {
        self.undo_states.drain(..(self.undo_states.len() + 1).saturating_sub(MAX_UNDO_DEPTH));
        self.undo_states.push(state);
        self.redo_states.clear();
    }

    /// The state that [`Self::step_history`] would return for `direction`.
    pub fn peek_state(&self, direction: HistoryDirection) -> Option<&T> {
        if direction == HistoryDirection::Undo {
            self.undo_states.last()
        } else {
            self.redo_states.last()
        }
    }

    /// Pops the next state in `direction`, if there is one, and saves `current` for the reverse
    /// step.
    pub fn step_history(&mut self, direction: HistoryDirection, current: T) -> Option<T> {
        let Self { undo_states, redo_states } = self;
        let (source, destination) = if direction == HistoryDirection::Undo {
            (undo_states, redo_states)
        } else {
            (redo_states, undo_states)
        };
        source.pop().inspect(|_| destination.push(current))
    }
}
