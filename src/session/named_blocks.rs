//! Console inputs that have a name, and that replace the last input of that name.
//!
//! The new code takes the old code's place among the inputs, and those after it are run again. So the result is
//! what the saved console would give.

use std::sync::Arc;

use rpds::RedBlackTreeMapSync;

use super::Errors;
use super::console::{ConsoleState, Evaluation};
use super::file_layers::FileLayers;
use crate::assets::files::FileSystem;
use crate::base::diagnostic::{Diagnostic, SourceText};
use crate::engine::look::{Group, Setting, SettingKey, SettingsLayer};
use crate::script::Environment;

const MAX_BLOCKS: usize = 256;

/// The console's settings and variables just before each block, by the name of the block's source.
pub type BlockStarts = RedBlackTreeMapSync<String, Arc<(SettingsLayer, Environment)>>;

/// What messages call the block with this name.
pub fn block_source_name(name: &str) -> String {
    format!("<block {name}>")
}

/// Runs one named block.
pub struct BlockRunner<'a> {
    pub files: &'a FileLayers,
    pub file_system: &'a Arc<dyn FileSystem>,
    pub block: Arc<SourceText>,
    pub now: f64,
}

fn is_from(setting: &Setting, source: &Arc<SourceText>) -> bool {
    setting
        .span
        .as_ref()
        .is_some_and(|span| Arc::ptr_eq(&span.source, source))
}

fn note_start(state: &mut ConsoleState, source_name: &str) {
    let start = (state.layer.clone(), state.environment.clone());
    state
        .block_starts
        .insert_mut(source_name.into(), start.into());
}

impl BlockRunner<'_> {
    pub fn run(&self, console: &ConsoleState) -> Result<Evaluation, Errors> {
        let name = &self.block.name;
        let place = console.inputs.iter().position(|input| input.name == *name);
        let mut before = console.clone();
        let (Some(place), Some(start)) = (place, console.block_starts.get(name)) else {
            if console.block_starts.size() >= MAX_BLOCKS {
                let message = format!("there may be at most {MAX_BLOCKS} blocks");
                return Err(vec![Diagnostic::error(message)]);
            }
            note_start(&mut before, name);
            return self.evaluate(&before, self.block.clone());
        };

        (before.layer, before.environment) = (**start).clone();
        while before.inputs.len() > place {
            before.inputs.drop_last_mut();
        }
        let mut evaluation = self.evaluate(&before, self.block.clone())?;
        let after_block = evaluation.console.clone();
        // An old `blank()` must not hide the sketches that were drawn after it.
        evaluation.console.sketches = Default::default();
        for input in console.inputs.iter().skip(place + 1) {
            if input.name != self.repeat_name() {
                self.run_again(input, &mut evaluation);
            }
        }
        self.repeat_overridden(&after_block.layer, &mut evaluation);

        let result = &mut evaluation.console;
        for (key, setting) in &console.layer.settings {
            let is_of_sketches = setting.span.is_none() || key.node.group == Group::Sketch;
            if is_of_sketches && !is_from(setting, &console.inputs[place]) {
                result
                    .layer
                    .settings
                    .entry(key.clone())
                    .or_insert_with(|| setting.clone());
            }
        }
        result.shadowed = console.shadowed.clone();
        let own = &after_block.layer.settings;
        result
            .shadowed
            .retain(|key| !own.get(key).is_some_and(|it| is_from(it, &self.block)));
        result.sketches = after_block.sketches;
        result.last_step = after_block.last_step;
        result.recent_code = after_block.recent_code;
        Ok(evaluation)
    }

    fn evaluate(
        &self,
        state: &ConsoleState,
        source: Arc<SourceText>,
    ) -> Result<Evaluation, Errors> {
        state.evaluate(self.files, self.file_system, source, self.now)
    }

    /// Runs an input that came after the block. One that needed something of the old block is dropped.
    fn run_again(&self, input: &Arc<SourceText>, evaluation: &mut Evaluation) {
        let mut state = evaluation.console.clone();
        if state.block_starts.contains_key(&input.name) {
            note_start(&mut state, &input.name);
        }
        match self.evaluate(&state, input.clone()) {
            Ok(next) => evaluation.console = next.console,
            Err(errors) => evaluation.warnings.extend(errors.into_iter().map(|error| {
                let hint = "this input no longer runs after the block, so it is dropped; :undo brings both back";
                error.into_warning().hint(hint)
            })),
        }
    }

    fn repeat_name(&self) -> String {
        format!("{} again", self.block.name)
    }

    /// Sets again what the block has set and a later input has overridden, since the block is the newest.
    fn repeat_overridden(&self, after_block: &SettingsLayer, evaluation: &mut Evaluation) {
        let now = &evaluation.console.layer.settings;
        let is_overridden = |(key, own): &(&SettingKey, &Setting)| {
            let is_own_call = own
                .span
                .as_ref()
                .is_some_and(|span| span.text() == key.param().name);
            let differs = |other: &Setting| other.value.to_string() != own.value.to_string();
            is_from(own, &self.block) && is_own_call && now.get(key).is_none_or(differs)
        };
        let to_call = |(key, own): (&SettingKey, &Setting)| {
            format!("{}.{}({});\n", key.node, key.param().name, own.value)
        };
        let code: String = after_block
            .settings
            .iter()
            .filter(is_overridden)
            .map(to_call)
            .collect();
        if !code.is_empty()
            && let Ok(next) = self.evaluate(
                &evaluation.console,
                SourceText::new(self.repeat_name(), code),
            )
        {
            evaluation.console = next.console;
        }
    }
}
