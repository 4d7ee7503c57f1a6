//! What the console's inputs have made, and how one more input changes it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rpds::VectorSync;

use super::file_layers::FileLayers;
use super::named_blocks::BlockStarts;
use super::sketching::SketchBuffer;
use super::{Errors, builder};
use crate::assets::files::FileSystem;
use crate::base::diagnostic::{Diagnostic, SourceText, Span};
use crate::engine::look::{
    Clock, Feeds, Look, LookNode, Moment, Setting, SettingKey, SettingsLayer, Signal,
    SignalContext, SignalMemory, feeds,
};
use crate::engine::scene::sketches::SketchKind;
use crate::script::{Environment, ScriptOutput, ScriptValue, TransitionRequest};

const MAX_RECENT_LINES: usize = 6;
const MAX_RECENT_LINE_CHARS: usize = 160;

/// All that console inputs and drawing in the window have made. Undo restores it as a whole.
#[derive(Clone, Default)]
pub struct ConsoleState {
    /// The top layer of settings.
    pub layer: SettingsLayer,
    pub environment: Environment,
    /// The inputs that are in effect, which `:save` writes. Steps of undo share the list.
    pub inputs: VectorSync<Arc<SourceText>>,
    pub sketches: SketchBuffer,
    /// What `:undo` would take back, in words.
    pub last_step: String,
    /// The latest lines of code, typed or saved, which the audience can be shown.
    pub recent_code: Vec<String>,
    /// The settings of `layer` to which a file has since given a new value.
    pub shadowed: BTreeSet<SettingKey>,
    pub block_starts: BlockStarts,
}

/// The result of one input, which has not been applied yet.
pub struct Evaluation {
    /// The console's state after the input.
    pub console: ConsoleState,
    /// Whether the input changed nothing, and so needs no build and no step of undo.
    pub is_query: bool,
    /// The nodes to which the input's own text gave settings. Those of a script that it ran, such
    /// as a demo, are left out.
    pub changed_nodes: BTreeSet<LookNode>,
    pub printed: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    /// The value to show to the user.
    pub value: ScriptValue,
    /// The selection that the input ended on, if it did.
    pub selection: Option<LookNode>,
    pub transition: TransitionRequest,
}

impl ConsoleState {
    /// Runs `source` on top of this state and `files`.
    pub fn evaluate(
        &self,
        files: &FileLayers,
        file_system: &Arc<dyn FileSystem>,
        source: Arc<SourceText>,
        now: f64,
    ) -> Result<Evaluation, Errors> {
        let mut output = ScriptOutput::for_console(
            file_system.clone(),
            self.layer.clone(),
            self.hideable_sketches(),
        );
        let before = self.environment.merged_with_base(&files.environment);
        let whole = Span::whole(&source);
        let (environment, mut value) = before
            .run(&files.environment, &whole, Path::new(""), &mut output)
            .map_err(|error| vec![error])?;
        let is_query = output.change_count == 0
            && output.layer.named.len() == self.layer.named.len()
            && environment.is_same_as(&before);
        let selection = match &value {
            ScriptValue::Selection(node) => Some(node.clone()),
            _ => None,
        };
        // A chain of setters ends in its selection, which is not worth showing.
        if output.change_count > 0 && matches!(value, ScriptValue::Selection(_)) {
            value = ScriptValue::Nothing;
        }

        let mut console = Self {
            layer: output.layer,
            environment,
            ..self.clone()
        };
        let settings = &console.layer.settings;
        let new_settings: Vec<(&SettingKey, &Setting)> = settings
            .iter()
            .filter(|(key, setting)| !self.holds(key, setting))
            .collect();
        builder::try_closures(new_settings.iter().map(|&(_, setting)| setting), now)?;
        let is_from_input = |setting: &Setting| {
            let span = setting.span.as_ref();
            span.is_some_and(|span| Arc::ptr_eq(&span.source, &source))
        };
        let changed_nodes = new_settings
            .iter()
            .filter(|(_, setting)| is_from_input(setting))
            .map(|(key, _)| key.node.clone())
            .collect();
        // A setting that is typed again outranks the file's again.
        console.shadowed.retain(|key| {
            let setting = settings.get(key);
            setting.is_some_and(|setting| self.holds(key, setting))
        });
        console.last_step = source.text.lines().next().unwrap_or_default().into();
        console.add_recent_code(source.text.lines());
        console.inputs.push_back_mut(source);
        if output.has_hidden_sketches {
            console.sketches.close();
        }
        Ok(Evaluation {
            console,
            is_query,
            changed_nodes,
            printed: output.printed,
            warnings: output.warnings,
            value,
            selection,
            transition: output.transition,
        })
    }

    /// Whether this state already has `setting`, from the same call.
    fn holds(&self, key: &SettingKey, setting: &Setting) -> bool {
        let own = self.layer.settings.get(key);
        own.is_some_and(|own| own.is_same_call(setting))
    }

    /// The names of the sketches that `blank()` hides. A prototype is not among them: it goes with
    /// the lines that use it, and stays of use as a brush.
    fn hideable_sketches(&self) -> Vec<String> {
        let sketches = self.sketches.book.sketches.iter();
        sketches
            .filter(|sketch| sketch.kind != SketchKind::Prototype)
            .map(|sketch| sketch.name.clone())
            .collect()
    }

    /// Makes all closures see this state's variables. Their cells are shared with other states.
    pub fn restore_variables(&self, files: &FileLayers) {
        let environment = self.environment.merged_with_base(&files.environment);
        environment.restore(&files.environment);
    }

    /// Makes the console's settings among `changed` give way to the files' new values.
    pub fn shadow(&mut self, changed: &[SettingKey]) {
        for key in changed {
            if self.layer.settings.contains_key(key) {
                self.shadowed.insert(key.clone());
            }
        }
    }

    /// The settings that give way to one in `files`. Each returns if the file drops its own.
    pub fn overridden_by<'a>(
        &'a self,
        files: &'a FileLayers,
    ) -> impl Iterator<Item = &'a SettingKey> {
        self.shadowed
            .iter()
            .filter(|key| files.setting(key).is_some())
    }

    /// Adds `lines` to [`Self::recent_code`]. A line that is there already moves to the end.
    pub fn add_recent_code<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
            let line: String = line.chars().take(MAX_RECENT_LINE_CHARS).collect();
            self.recent_code.retain(|known| *known != line);
            self.recent_code.push(line);
            if self.recent_code.len() > MAX_RECENT_LINES {
                self.recent_code.remove(0);
            }
        }
    }
}

/// The state of the signals in one frame.
#[derive(Clone)]
pub struct SignalSnapshot {
    pub clock: Clock,
    pub feeds: Arc<Feeds>,
    pub memory: SignalMemory,
}

impl SignalSnapshot {
    /// The state at time `now`, with no feeds and no earlier frames.
    fn silent(now: f64) -> Self {
        Self {
            clock: Clock::at(now),
            feeds: Arc::default(),
            memory: SignalMemory::default(),
        }
    }

    fn read(self, signal: &Signal, now: f64) -> f64 {
        let context = SignalContext::looking_back(self.feeds, &self.memory);
        let ignored_errors = RefCell::default();
        signal.at(Moment {
            clock: self.clock,
            context: Some(&context),
            ..Moment::new(now, &ignored_errors)
        })
    }
}

/// The line that the console shows for an input's value. A signal is read from the `latest` frame.
pub fn describe_value(
    value: ScriptValue,
    look: &Look,
    latest: Option<&SignalSnapshot>,
    now: f64,
) -> Option<String> {
    match value {
        ScriptValue::Nothing => None,
        ScriptValue::Selection(node) => Some(describe_node(&node, look)),
        ScriptValue::Signal(signal) => {
            let snapshot = latest
                .cloned()
                .unwrap_or_else(|| SignalSnapshot::silent(now));
            if let Signal::Feed(name) = &signal
                && let Some(text) = feeds::current_text(&snapshot.feeds, name)
            {
                return Some(text.into());
            }
            Some(format!("{:?}", snapshot.read(&signal, now)))
        }
        ScriptValue::Text(text) => Some(text),
    }
}

/// The calls that give `node` its settings in `look`, leaving out the defaults.
pub fn describe_node(node: &LookNode, look: &Look) -> String {
    let mut calls = node.to_string();
    for (setting, param) in look.settings(node).iter().zip(node.group.params()) {
        let value = setting.value.to_string();
        if value != param.default_value().to_string() {
            calls += &format!(".{}({value})", param.name);
        }
    }
    calls
}
