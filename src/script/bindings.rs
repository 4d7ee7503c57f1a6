//! The calls that scripts make. Those that select a node or set a parameter come from the table.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rhai::{Dynamic, Engine, FnPtr, ImmutableString, NativeCallContext};

use super::closure::ScriptClosure;
use super::draft::{self, Draft};
use super::engine::RhaiResult;
use super::{arguments, errors, presets, signals};
use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::engine::look::{Group, Key, Node, Number, Setting, Value};

/// More must be given as one list.
pub(super) const MOST_ARGUMENTS: usize = 8;

/// A call that the table of parameters does not give.
pub struct Call {
    pub name: &'static str,
    pub usage: &'static str,
    pub help: &'static str,
    /// Whether it is called on a selection.
    pub is_method: bool,
}

const fn call(name: &'static str, usage: &'static str, help: &'static str) -> Call {
    Call {
        name,
        usage,
        help,
        is_method: matches!(usage.as_bytes(), [b'.', ..]),
    }
}

pub const CALLS: &[Call] = &[
    call("all", "all()", "Selects every object."),
    call(
        "add",
        "add(shape), add(name, shape)",
        "Adds a generated shape to the scene, and selects it.",
    ),
    call(
        "load",
        "load(file), load(name, file)",
        "Adds a model to the scene, and selects it.",
    ),
    call(
        "keys",
        "keys([[time, value], ...], ease, repeat)",
        "A keyframed signal. Ease is \"smooth\", \"linear\" or \"step\", and repeat \"once\", \"loop\" or \"bounce\"; both can be left out.",
    ),
    call(
        "steps",
        "steps(list), steps(list, x)",
        "The list's values in turn, one for each beat or each whole x. Where one value goes, a bare list does the same.",
    ),
    call(
        "band",
        "band(number)",
        "The sound's level in one of 16 bands, from 0 for the lowest.",
    ),
    call(
        "cc",
        "cc(number), cc(number, channel)",
        "A MIDI control, from 0 to 1. Channels count from 1.",
    ),
    call(
        "note",
        "note(number), note(number, channel)",
        "A MIDI note's velocity from 0 to 1, while it is held.",
    ),
    call(
        "wheel",
        "wheel(), wheel(channel)",
        "MIDI pitch bend, from -1 to 1.",
    ),
    call(
        "osc",
        "osc(address), osc(address, argument)",
        "The last number that came to an OSC address. Arguments count from 0.",
    ),
    call("tempo", "tempo(bpm)", "Sets the tempo."),
    call(
        "wait",
        "wait(\"beat\"), wait(\"bar\")",
        "This input or save waits for the next one.",
    ),
    call(
        "glide",
        "glide(beats)",
        "Its numbers and colours glide to their new values.",
    ),
    call(
        "dissolve",
        "dissolve(beats)",
        "The old look dissolves into it.",
    ),
    call("play", "play(cue)", "Runs a cue's code."),
    call(
        "blank",
        "blank()",
        "Masks the style so far: a white page, and no paper, basecoats, lines or marks.",
    ),
    call(
        "preset",
        "preset(name)",
        "Draws everything in one of the bundled styles, in place of the style so far.",
    ),
    call(
        "remove",
        ".remove()",
        "Takes the selected objects out of the scene.",
    ),
    call(
        "reset",
        ".reset(), .reset(setting)",
        "Drops what this layer has set on the selection, or one setting.",
    ),
    call(
        "demo",
        "demo()",
        "In a script file: keeps the demo scene, although the script adds objects.",
    ),
    call(
        "as_console",
        "as_console()",
        "In a script file: what follows outranks the scripts so far, as the console does.",
    ),
];

/// One call from a script, with the draft that it changes.
struct Invocation<'a> {
    draft: &'a mut Draft,
    context: &'a NativeCallContext<'a>,
    span: Option<Span>,
}

fn invoke<T>(
    context: &NativeCallContext,
    work: impl FnOnce(&mut Invocation) -> Result<T>,
) -> RhaiResult<T> {
    draft::with_open(|draft| {
        let span = context
            .call_source()
            .and_then(|source| draft.library.span(source, context.call_position()));
        work(&mut Invocation {
            draft,
            context,
            span,
        })
        .map_err(|error| errors::raise(error, context.call_position()))
    })
}

impl Invocation<'_> {
    fn select(&mut self, group: Group, name: &str) -> Result<Node> {
        let node = Node::named(group, name);
        self.draft.layer.name(&node, self.span.clone())?;
        Ok(node)
    }

    fn store(&mut self, key: Key, value: Value) -> Result<()> {
        // A selection can be kept in a variable, and so reach a layer that never named it.
        self.draft.layer.name(&key.node, self.span.clone())?;
        self.draft.changes += 1;
        let folder = self.draft.library.folder(self.context.call_source());
        self.draft.layer.set(key, value, self.span.clone(), &folder)
    }

    fn set(&mut self, key: Key, given: &[Dynamic]) -> Result<()> {
        let value = arguments::value(key.param(), given, &|item| self.number(item))?;
        self.store(key, value)
    }

    fn number(&self, given: &Dynamic) -> Result<Option<Number>> {
        let (Some(pointer), Some(span)) = (given.clone().try_cast::<FnPtr>(), &self.span) else {
            return Ok(signals::to_signal(given).map(Number::Signal));
        };
        Ok(Some(Number::Closure(Arc::new(ScriptClosure::new(
            pointer,
            self.context,
            span,
            &self.draft.library,
        )?))))
    }

    /// `source` is "shape" or "model".
    fn add(&mut self, name: &str, source: &str, which: &str) -> Result<Node> {
        let node = self.select(Group::Object, name)?;
        self.store(node.key(source), Value::Text(which.into()))?;
        self.store(node.key("present"), Value::Flag(true))
            .map(|()| node)
    }

    fn remove(&mut self, node: Node) -> Result<()> {
        if node.group != Group::Object {
            return Err(Diagnostic::error("only objects can be removed")
                .hint(format!("{node}.reset() drops its settings")));
        }
        self.store(node.key("present"), Value::OFF)
    }

    fn reset(&mut self, node: Node, param: Option<&str>) -> Result<Node> {
        self.draft.layer.reset(
            &node,
            param.map(|param| index_of(&node, param)).transpose()?,
        );
        self.draft.changes += 1;
        Ok(node)
    }

    fn blank(&mut self) -> Result<()> {
        self.draft.layer.blank(self.span.clone());
        self.draft
            .layer
            .hide_sketches(&self.draft.drawn, self.span.clone());
        self.draft.changes += 1;
        if !self.draft.drawn.is_empty()
            && !std::mem::replace(&mut self.draft.has_hidden_sketches, true)
        {
            self.draft.printed.push(
                "blank() hides the sketches so far; sketch(name).reset() shows one again".into(),
            );
        }
        Ok(())
    }

    fn preset(&mut self, name: &str) -> Result<()> {
        let style = presets::layer_of(name)?
            .settings
            .iter()
            .filter(|(key, _)| key.node.name.is_none());
        self.draft.layer.blank(self.span.clone());
        self.draft.changes += 1;
        for (key, Setting { value, .. }) in style {
            self.draft.layer.insert(
                key.clone(),
                Setting {
                    value: value.clone(),
                    span: self.span.clone(),
                },
            );
        }
        Ok(())
    }

    fn in_file(&mut self, change: fn(&mut Draft)) -> Result<()> {
        /// Each costs a step in every look-up.
        const MAX_LAYERS: usize = 64;
        if self.draft.is_console || self.draft.lower_layers.len() >= MAX_LAYERS {
            return Err(Diagnostic::error(format!(
                "`{}` belongs once at the top of a script file",
                self.context.fn_name()
            )));
        }
        change(self.draft);
        Ok(())
    }
}

/// Closures that describe tables run first, while the draft is not borrowed.
fn set(
    call: &NativeCallContext,
    node: Node,
    param: &str,
    given: &[&mut Dynamic],
) -> RhaiResult<Node> {
    let index =
        index_of(&node, param).map_err(|error| errors::raise(error, call.call_position()))?;
    let key = Key {
        node: node.clone(),
        index,
    };
    let given = arguments::expanded(call, key.param(), given)?;
    invoke(call, |it| it.set(key, &given)).map(|()| node)
}

fn index_of(node: &Node, param: &str) -> Result<usize> {
    node.group.index_of(param).ok_or_else(|| {
        let owners: Vec<&str> = Group::ALL
            .iter()
            .filter(|group| group.index_of(param).is_some())
            .map(|group| group.call())
            .collect();
        let error = Diagnostic::error(format!("{node} has no setting `{param}`"));
        match owners[..] {
            [] => error.suggest(param, node.group.params().iter().map(|param| param.name)),
            _ => error.hint(format!("it is a setting of: {}", owners.join(", "))),
        }
    })
}

pub fn register(engine: &mut Engine) {
    engine.register_type_with_name::<Node>("setting");
    engine
        .register_fn("to_string", |node: Node| node.to_string())
        .register_fn("to_debug", |node: Node| node.to_string());
    register_table(engine);
    type Text = ImmutableString;

    let raise_layer: fn(&mut Draft) =
        |draft| draft.lower_layers.push(std::mem::take(&mut draft.layer));
    engine
        .register_fn("all", || Node::defaults(Group::Object))
        .register_fn("add", |call: NativeCallContext, shape: Text| {
            invoke(&call, |it| it.add(&shape, "shape", &shape))
        })
        .register_fn("add", |call: NativeCallContext, name: Text, shape: Text| {
            invoke(&call, |it| it.add(&name, "shape", &shape))
        })
        .register_fn("load", |call: NativeCallContext, file: Text| {
            invoke(&call, |it| {
                it.add(
                    &crate::assets::import::name_of(Path::new(&*file)),
                    "model",
                    &file,
                )
            })
        })
        .register_fn("load", |call: NativeCallContext, name: Text, file: Text| {
            invoke(&call, |it| it.add(&name, "model", &file))
        })
        .register_fn("blank", |call: NativeCallContext| {
            invoke(&call, |it| it.blank())
        })
        .register_fn("preset", |call: NativeCallContext, name: Text| {
            invoke(&call, |it| it.preset(&name))
        })
        .register_fn("remove", |call: NativeCallContext, node: Node| {
            invoke(&call, |it| it.remove(node))
        })
        .register_fn("reset", |call: NativeCallContext, node: Node| {
            invoke(&call, |it| it.reset(node, None))
        })
        .register_fn(
            "reset",
            |call: NativeCallContext, node: Node, param: Text| {
                invoke(&call, |it| it.reset(node, Some(&param)))
            },
        )
        .register_fn("demo", |call: NativeCallContext| {
            invoke(&call, |it| it.in_file(|draft| draft.wants_demo = true))
        })
        .register_fn("as_console", move |call: NativeCallContext| {
            invoke(&call, |it| it.in_file(raise_layer))
        });
}

fn register_table(engine: &mut Engine) {
    for group in Group::ALL {
        engine.register_fn(group.call(), move || Node::defaults(group));
        if group.has_names() {
            engine.register_fn(
                group.call(),
                move |call: NativeCallContext, name: ImmutableString| {
                    invoke(&call, |it| it.select(group, &name))
                },
            );
        }
    }
    let any = TypeId::of::<Dynamic>();
    let params: BTreeSet<&str> = Group::ALL
        .iter()
        .flat_map(|group| group.params())
        .map(|param| param.name)
        .collect();
    for (param, count) in params
        .into_iter()
        .flat_map(|param| (0..=MOST_ARGUMENTS).map(move |count| (param, count)))
    {
        let types = [&[TypeId::of::<Node>()], &[any; MOST_ARGUMENTS][..count]].concat();
        engine.register_raw_fn(param, types, move |call, arguments| {
            set(
                &call,
                arguments[0].flatten_clone().cast(),
                param,
                &arguments[1..],
            )
        });
    }
    for (group, param) in [
        (Group::Screen, "kind"),
        (Group::Stereo, "mode"),
        (Group::Sound, "file"),
    ] {
        engine.register_raw_fn(group.call(), [any], move |call, arguments| {
            set(&call, Node::defaults(group), param, arguments)
        });
    }
    let of_page = Group::Page
        .params()
        .iter()
        .map(|param| (Group::Page, param.name));
    for (group, param) in of_page.chain([(Group::Object, "up"), (Group::Stage, "tempo")]) {
        engine.register_raw_fn(param, [any], move |call, arguments| {
            let node = set(&call, Node::defaults(group), param, arguments)?;
            let sheet = arguments::text(arguments[0]).filter(|_| param == "paper");
            Ok(sheet.map_or(node, |name| Node::named(Group::Sheet, &name)))
        });
    }
}
