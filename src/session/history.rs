//! The undo and redo stacks.

use std::collections::VecDeque;

use super::console::ConsoleState;

const MAX_UNDO_STEPS: usize = 200;

/// The earlier and the undone states of the console. Each is a whole snapshot, which shares its large parts.
#[derive(Default)]
pub struct UndoHistory {
    /// The oldest comes first.
    undo: VecDeque<ConsoleState>,
    redo: Vec<ConsoleState>,
}

impl UndoHistory {
    /// Records the state `before` a new step. What was undone can then not be redone.
    pub fn push(&mut self, before: ConsoleState) {
        self.undo.push_back(before);
        while self.undo.len() > MAX_UNDO_STEPS {
            self.undo.pop_front();
        }
        self.redo.clear();
    }

    /// The state that an undo would return to.
    pub fn previous(&self) -> Option<&ConsoleState> {
        self.undo.back()
    }

    /// The state that a redo would return to.
    pub fn next(&self) -> Option<&ConsoleState> {
        self.redo.last()
    }

    /// Records that [`Self::previous`] has replaced the state `undone`.
    pub fn step_back(&mut self, undone: ConsoleState) {
        self.undo.pop_back();
        self.redo.push(undone);
    }

    /// Records that [`Self::next`] has replaced the state `before`.
    pub fn step_forward(&mut self, before: ConsoleState) {
        self.redo.pop();
        self.undo.push_back(before);
    }

    /// Every state that undo or redo can reach.
    pub fn states(&self) -> impl Iterator<Item = &ConsoleState> {
        self.undo.iter().chain(&self.redo)
    }

    pub fn states_mut(&mut self) -> impl Iterator<Item = &mut ConsoleState> {
        self.undo.iter_mut().chain(&mut self.redo)
    }
}
