//! The script functions that change settings. Selectors and setters come from the table of parameters.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rhai::{AST, Array, Dynamic, Engine, ImmutableString, NativeCallContext};

use super::interpreter::RhaiResult;
use super::output::{self, ScriptOutput};
use super::{arguments, errors, presets};
use crate::assets::import;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::look::{Group, LookNode, Name, Setting, SettingKey, ShapeCode, Value};

/// The most arguments that a setter takes. More must be given as one list.
pub(super) const MAX_ARGUMENTS: usize = 8;

/// One call from a script, with the output that it changes.
struct Invocation<'a> {
    output: &'a mut ScriptOutput,
    context: &'a NativeCallContext<'a>,
    span: Option<Span>,
}

/// Does `work` for the call `context`, and throws its error at that call.
fn invoke<T>(
    context: &NativeCallContext,
    work: impl FnOnce(&mut Invocation) -> Result<T>,
) -> RhaiResult<T> {
    output::with_current_call(context, |output| {
        let span = output.sources.call_span(context);
        work(&mut Invocation {
            output,
            context,
            span,
        })
    })
}

impl Invocation<'_> {
    fn select(&mut self, group: Group, name: &str) -> Result<LookNode> {
        let node = LookNode::named(group, name);
        self.output.layer.record_name(&node, self.span.clone())?;
        Ok(node)
    }

    /// Selects a list of names, patterns and other selections of `group`.
    fn select_list(&mut self, group: Group, items: &[Dynamic]) -> Result<LookNode> {
        let mut members = Vec::new();
        for item in items {
            let Some(name) = arguments::to_name(item) else {
                let call = group.call();
                return Err(Diagnostic::error(format!(
                    "this list can hold only names and patterns, and {item} is neither"
                ))
                .hint(format!("for example {call}([\"a\", \"b*\"])")));
            };
            members.extend(LookNode::named(group, &name).members().map(Name::from));
        }
        let node = LookNode::list(group, members)?;
        self.output.layer.record_name(&node, self.span.clone())?;
        Ok(node)
    }

    /// Defines a group, or selects it again.
    fn group(&mut self, name: &str) -> Result<LookNode> {
        let node = self.select(Group::Object, name)?;
        let key = node.key("group");
        let known = self.output.layer.settings.get(&key);
        if known.is_none_or(|setting| setting.value.is_off()) {
            self.store(key, Value::Flag(true))?;
        }
        Ok(node)
    }

    fn store(&mut self, key: SettingKey, value: Value) -> Result<()> {
        // A selection can be kept in a variable, and so reach a layer that never named it.
        self.output
            .layer
            .record_name(&key.node, self.span.clone())?;
        self.output.change_count += 1;
        let folder = self.output.sources.folder(self.context.call_source());
        self.output
            .layer
            .set(key, value, self.span.clone(), &folder)
    }

    fn set(&mut self, key: SettingKey, given: &[Dynamic]) -> Result<()> {
        let to_number =
            |item: &Dynamic| arguments::to_number(item, self.context, &self.output.sources);
        let value = arguments::to_value(key.param(), given, &to_number)?;
        self.store(key, value)
    }

    /// Adds an object. `param` is "shape" or "model", and `value` says which.
    fn add(&mut self, name: &str, param: &str, value: Value) -> Result<LookNode> {
        let node = self.select(Group::Object, name)?;
        self.store(node.key(param), value)?;
        self.store(node.key("present"), Value::Flag(true))?;
        Ok(node)
    }

    fn remove(&mut self, node: LookNode) -> Result<()> {
        if node.group.index_of("present").is_none() {
            return Err(
                Diagnostic::error("only objects, patches and shots can be removed")
                    .hint(format!("{node}.reset() drops its settings")),
            );
        }
        self.store(node.key("present"), Value::OFF)
    }

    fn reset(&mut self, node: LookNode, param: Option<&str>) -> Result<LookNode> {
        let index = param.map(|param| index_of(&node, param)).transpose()?;
        self.output.layer.reset(&node, index);
        self.output.change_count += 1;
        Ok(node)
    }

    fn blank(&mut self, keeps_colors: bool) -> Result<()> {
        self.output.layer.blank(self.span.clone(), keeps_colors);
        self.output
            .layer
            .hide_sketches(&self.output.hideable_sketches, self.span.clone());
        self.output.change_count += 1;
        if !self.output.hideable_sketches.is_empty() && !self.output.has_hidden_sketches {
            self.output.has_hidden_sketches = true;
            self.output.printed.push(
                "blank() also hides the existing sketches; to show one again, use sketch(name).reset()".into(),
            );
        }
        Ok(())
    }

    /// Applies a preset's defaults. The nodes that it names are in the built-in layer already.
    fn preset(&mut self, name: &str) -> Result<()> {
        let preset = presets::layer_of(name)?;
        let keeps_colors = !preset
            .settings
            .contains_key(&LookNode::defaults(Group::Object).key("color"));
        self.output.layer.blank(self.span.clone(), keeps_colors);
        self.output.change_count += 1;
        for (key, setting) in &preset.settings {
            if key.node.name.is_none() {
                let setting = Setting {
                    value: setting.value.clone(),
                    span: self.span.clone(),
                };
                self.output.layer.insert(key.clone(), setting);
            }
        }
        Ok(())
    }

    fn demo(&mut self) -> Result<()> {
        self.check_is_in_file()?;
        self.output.wants_demo = true;
        Ok(())
    }

    /// `demo(name)`: removes all objects, and compiles the bundled script that is to run next.
    fn prepare_demo(&mut self, name: &str) -> Result<AST> {
        if name != "harbour" {
            return Err(
                Diagnostic::error(format!("no demo is named {name:?}")).suggest(name, ["harbour"])
            );
        }
        self.remove(LookNode::defaults(Group::Object))?;
        let script = SourceText::new("<harbour>", include_str!("../../scenes/harbour.rhai"));
        Arc::make_mut(&mut self.output.sources).compile(&Span::whole(&script), Path::new(""))
    }

    /// `as_console()`: what follows goes in a new layer above the present one.
    fn start_layer(&mut self) -> Result<()> {
        self.check_is_in_file()?;
        let finished = std::mem::take(&mut self.output.layer);
        self.output.lower_layers.push(finished);
        Ok(())
    }

    /// Refuses a call that belongs at the top of a script file, in the console or in a loop.
    fn check_is_in_file(&self) -> Result<()> {
        /// Each layer costs a step in every look-up.
        const MAX_LAYERS: usize = 64;
        if self.output.is_console || self.output.lower_layers.len() >= MAX_LAYERS {
            let function = self.context.fn_name();
            return Err(Diagnostic::error(format!(
                "`{function}` belongs once at the top of a script file, and cannot be used in the console"
            )));
        }
        Ok(())
    }
}

/// Sets `param` of `node`, and returns the node so that calls can be chained.
fn set(
    call: &NativeCallContext,
    node: LookNode,
    param: &str,
    given: &[&mut Dynamic],
) -> RhaiResult<LookNode> {
    let index =
        index_of(&node, param).map_err(|error| errors::throw(error, call.call_position()))?;
    let key = SettingKey {
        node: node.clone(),
        index,
    };
    // This may run closures, so it comes before the output is borrowed.
    let given = arguments::expand(call, key.param(), given)?;
    invoke(call, |it| it.set(key, &given))?;
    Ok(node)
}

/// The index of `param` in the group of `node`. The error says which groups have it.
fn index_of(node: &LookNode, param: &str) -> Result<usize> {
    node.group.index_of(param).ok_or_else(|| {
        let owners: Vec<&str> = Group::ALL
            .iter()
            .filter(|group| group.index_of(param).is_some())
            .map(|group| group.call())
            .collect();
        let error = Diagnostic::error(format!("{node} has no setting `{param}`"));
        match owners[..] {
            [] => error.suggest(param, node.group.params().iter().map(|param| param.name)),
            _ => error.hint(format!("`{param}` is a setting of: {}", owners.join(", "))),
        }
    })
}

pub fn register(engine: &mut Engine) {
    engine.register_type_with_name::<LookNode>("setting");
    engine
        .register_fn("to_string", |node: LookNode| node.to_string())
        .register_fn("to_debug", |node: LookNode| node.to_string());
    register_selectors(engine);
    register_setters(engine);
    register_shorthands(engine);
    register_commands(engine);
}

/// The functions that add and remove objects, and that change many settings at once.
fn register_commands(engine: &mut Engine) {
    type Text = ImmutableString;
    let text = |text: &str| Value::Text(text.into());
    engine
        .register_fn("all", || LookNode::defaults(Group::Object))
        .register_fn("add", move |call: NativeCallContext, shape: Text| {
            invoke(&call, |it| it.add(&shape, "shape", text(&shape)))
        })
        .register_fn(
            "add",
            move |call: NativeCallContext, name: Text, shape: Text| {
                invoke(&call, |it| it.add(&name, "shape", text(&shape)))
            },
        )
        .register_fn(
            "add",
            |call: NativeCallContext, name: Text, shape: ShapeCode| {
                invoke(&call, |it| it.add(&name, "shape", Value::Shape(shape)))
            },
        )
        .register_fn("add", |call: NativeCallContext, shape: ShapeCode| {
            invoke(&call, |it| it.add("shape", "shape", Value::Shape(shape)))
        })
        .register_fn("load", move |call: NativeCallContext, file: Text| {
            let name = import::model_name(Path::new(&*file));
            invoke(&call, |it| it.add(&name, "model", text(&file)))
        })
        .register_fn(
            "load",
            move |call: NativeCallContext, name: Text, file: Text| {
                invoke(&call, |it| it.add(&name, "model", text(&file)))
            },
        )
        .register_fn("group", |call: NativeCallContext, name: Text| {
            invoke(&call, |it| it.group(&name))
        })
        .register_fn("shot", |call: NativeCallContext, name: Text| {
            invoke(&call, |it| it.select(Group::Camera, &name))
        })
        .register_fn("blank", |call: NativeCallContext| {
            invoke(&call, |it| it.blank(false))
        })
        .register_fn("unstyle", |call: NativeCallContext| {
            invoke(&call, |it| it.blank(true))
        })
        .register_fn("preset", |call: NativeCallContext, name: Text| {
            invoke(&call, |it| it.preset(&name))
        })
        .register_fn("remove", |call: NativeCallContext, node: LookNode| {
            invoke(&call, |it| it.remove(node))
        })
        .register_fn("reset", |call: NativeCallContext, node: LookNode| {
            invoke(&call, |it| it.reset(node, None))
        })
        .register_fn(
            "reset",
            |call: NativeCallContext, node: LookNode, param: Text| {
                invoke(&call, |it| it.reset(node, Some(&param)))
            },
        )
        .register_fn("demo", |call: NativeCallContext| {
            invoke(&call, |it| it.demo())
        })
        .register_fn("demo", |call: NativeCallContext, name: Text| {
            let script = invoke(&call, |it| it.prepare_demo(&name))?;
            call.engine().run_ast(&script)
        })
        .register_fn("as_console", |call: NativeCallContext| {
            invoke(&call, |it| it.start_layer())
        });
}

/// For each group, `brush()` selects its defaults and `brush(name)` one of its nodes.
fn register_selectors(engine: &mut Engine) {
    for group in Group::ALL {
        engine.register_fn(group.call(), move || LookNode::defaults(group));
        if group.has_names() {
            engine.register_fn(
                group.call(),
                move |call: NativeCallContext, name: ImmutableString| {
                    invoke(&call, |it| it.select(group, &name))
                },
            );
        }
        if group.has_selectors() {
            engine.register_fn(group.call(), move |call: NativeCallContext, list: Array| {
                invoke(&call, |it| it.select_list(group, &list))
            });
        }
    }
}

/// A method for each parameter and each number of arguments, such as `.width(4)`.
fn register_setters(engine: &mut Engine) {
    let params: BTreeSet<&str> = Group::ALL
        .iter()
        .flat_map(|group| group.params())
        .map(|param| param.name)
        .collect();
    for param in params {
        for count in 0..=MAX_ARGUMENTS {
            let mut types = vec![TypeId::of::<LookNode>()];
            types.resize(1 + count, TypeId::of::<Dynamic>());
            engine.register_raw_fn(param, types, move |call, arguments| {
                let node = arguments[0].flatten_clone().cast();
                set(&call, node, param, &arguments[1..])
            });
        }
    }
}

/// Setters that need no selection, such as `stereo(mode)` and `tempo(120)`.
fn register_shorthands(engine: &mut Engine) {
    let any = TypeId::of::<Dynamic>();
    for (group, param) in [
        (Group::Screen, "kind"),
        (Group::Stereo, "mode"),
        (Group::Sound, "file"),
    ] {
        engine.register_raw_fn(group.call(), [any], move |call, arguments| {
            set(&call, LookNode::defaults(group), param, arguments)
        });
    }
    for count in 2..=MAX_ARGUMENTS {
        engine.register_raw_fn("sky", vec![any; count], |call, arguments| {
            set(&call, LookNode::defaults(Group::Page), "sky", arguments)
        });
    }
    let of_page = Group::Page
        .params()
        .iter()
        .map(|param| (Group::Page, param.name));
    for (group, param) in of_page.chain([(Group::Object, "up"), (Group::Stage, "tempo")]) {
        engine.register_raw_fn(param, [any], move |call, arguments| {
            let node = set(&call, LookNode::defaults(group), param, arguments)?;
            // `paper(name)` selects that sheet, so that its own settings can follow.
            match arguments::to_name(arguments[0]) {
                Some(sheet) if param == "paper" => Ok(LookNode::named(Group::Sheet, &sheet)),
                _ => Ok(node),
            }
        });
    }
}
