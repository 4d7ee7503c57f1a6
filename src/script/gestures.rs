//! Cues, and the calls that say how one change arrives.

use rhai::{Dynamic, Engine, FnPtr, NativeCallContext, Position};

use super::draft::{self, Draft};
use super::engine::{ENGINE, RhaiResult};
use super::{errors, signals};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Choice, Group, Node, Number, Signal, Value, Wait};

/// What an input or a save asks for. The rest is as `stage()` has it.
#[derive(Clone, Copy, Default)]
pub struct TransitionRequest {
    pub wait: Option<Wait>,
    pub glide: Option<f64>,
    pub dissolve: Option<f64>,
}

impl TransitionRequest {
    pub fn over(self, other: Self) -> Self {
        Self {
            wait: self.wait.or(other.wait),
            glide: self.glide.or(other.glide),
            dissolve: self.dissolve.or(other.dissolve),
        }
    }
}

fn with_draft<T>(
    call: &NativeCallContext,
    work: impl FnOnce(&mut Draft) -> Result<T>,
) -> RhaiResult<T> {
    draft::with_open(|draft| {
        work(draft).map_err(|error| errors::raise(error, call.call_position()))
    })
}

fn beats(param: &str, given: &Dynamic) -> Result<Option<f64>> {
    let Some(Signal::Constant(beats)) = signals::to_signal(given) else {
        return Err(Diagnostic::error(format!(
            "`{param}` takes a plain number of beats"
        )));
    };
    Node::defaults(Group::Stage)
        .key(param)
        .param()
        .accept(Value::Numbers(vec![Number::constant(beats)]))
        .map(|_| Some(beats))
}

fn define(call: NativeCallContext, name: &str, code: FnPtr) -> RhaiResult<Node> {
    with_draft(&call, |draft| {
        let (node, span) = (
            Node::named(Group::Cue, name),
            call.call_source()
                .and_then(|source| draft.library.span(source, call.call_position())),
        );
        draft.layer.name(&node, span)?;
        draft.new_cues.insert(name.into(), code);
        draft.changes += 1;
        Ok(node)
    })
}

/// A saved console must still open after the files have dropped a cue, so there it is only missed.
fn code_of(call: &NativeCallContext, name: &str, draft: &mut Draft) -> Result<Option<FnPtr>> {
    if let Some(code) = draft.new_cues.get(name).or(draft.cues.get(name)) {
        return Ok(Some(code.clone()));
    }
    let error = Diagnostic::error(format!("no cue named {name:?} has code"))
        .hint(format!("cue({name:?}, || {{ ... }}) gives it some"))
        .suggest(
            name,
            draft
                .cues
                .keys()
                .chain(draft.new_cues.keys())
                .map(|known| &**known),
        );
    if draft.lower_layers.is_empty() {
        return Err(error);
    }
    let span = call
        .call_source()
        .and_then(|source| draft.library.span(source, call.call_position()));
    draft
        .missed_cues
        .entry(name.into())
        .or_insert(error.or_at(span.as_ref()).into_warning());
    Ok(None)
}

fn play(call: NativeCallContext, name: &str) -> RhaiResult<()> {
    let (code, library) = with_draft(&call, |draft| {
        Ok((code_of(&call, name, draft)?, draft.library.clone()))
    })?;
    let Some(code) = code else { return Ok(()) };
    // Its calls are then traced to the file that it stands in, and name their files from there.
    let mut global = call.global_runtime_state().clone();
    global.lib.insert_many(0, library.imported.iter().cloned());
    global.source = library
        .closure(code.fn_name())
        .map(|span| span.source.name.as_str().into())
        .or(global.source);
    global.level += 1;
    let context = NativeCallContext::new_with_all_fields(
        &ENGINE,
        code.fn_name(),
        None,
        &global,
        Position::NONE,
    );
    let source = global.source.clone().unwrap_or_default();
    code.call_raw(&context, None, [])
        .map(drop)
        .map_err(|error| {
            errors::raise(
                errors::explain(&error, &source, &library, &[]),
                call.call_position(),
            )
        })
}

pub fn register(engine: &mut Engine) {
    type Call<'a> = NativeCallContext<'a>;
    engine
        .register_fn("cue", define)
        .register_fn("play", play)
        .register_fn("wait", |call: Call, until: &str| {
            with_draft(&call, |draft| {
                Wait::parse(until).map(|wait| draft.manner.wait = Some(wait))
            })
        })
        .register_fn("glide", |call: Call, given: Dynamic| {
            with_draft(&call, |draft| {
                beats("glide", &given).map(|beats| draft.manner.glide = beats)
            })
        })
        .register_fn("dissolve", |call: Call, given: Dynamic| {
            with_draft(&call, |draft| {
                beats("dissolve", &given).map(|beats| draft.manner.dissolve = beats)
            })
        });
}
