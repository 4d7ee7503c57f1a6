//! `cue(name, code)` and `play(name)`: named pieces of code that a key or a message runs later.

use std::collections::BTreeMap;

use rhai::{Engine, FnPtr, NativeCallContext, Position};

use super::errors;
use super::interpreter::{ENGINE, RhaiResult};
use super::output::{ScriptOutput, with_current_call};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Group, LookNode, Name};

/// The code of cues, by their names.
pub type CueCode = BTreeMap<Name, FnPtr>;

pub fn register(engine: &mut Engine) {
    engine.register_fn("cue", define).register_fn("play", play);
}

fn define(call: NativeCallContext, name: &str, code: FnPtr) -> RhaiResult<LookNode> {
    with_current_call(&call, |output| {
        let node = LookNode::named(Group::Cue, name);
        output
            .layer
            .record_name(&node, output.sources.call_span(&call))?;
        output.new_cues.insert(name.into(), code);
        output.change_count += 1;
        Ok(node)
    })
}

fn play(call: NativeCallContext, name: &str) -> RhaiResult<()> {
    let (code, sources) = with_current_call(&call, |output| {
        Ok((find_code(&call, name, output)?, output.sources.clone()))
    })?;
    let Some(code) = code else {
        return Ok(());
    };
    let mut global = call.global_runtime_state().clone();
    global
        .lib
        .insert_many(0, sources.imported_modules.iter().cloned());
    global.level += 1;
    // The cue's calls are traced to the file that it stands in, and name their files from there.
    if let Some(span) = sources.closure_span(code.fn_name()) {
        global.source = Some(span.source.name.as_str().into());
    }
    let context = NativeCallContext::new_with_all_fields(
        &ENGINE,
        code.fn_name(),
        None,
        &global,
        Position::NONE,
    );
    if let Err(error) = code.call_raw(&context, None, []) {
        let source_name = global.source.clone().unwrap_or_default();
        let diagnostic = errors::to_diagnostic(&error, &source_name, &sources, &[]);
        return Err(errors::throw(diagnostic, call.call_position()));
    }
    Ok(())
}

/// The code of the cue `name`. A saved console must still open after the files have dropped a cue,
/// so there a missing cue gives `None` and a warning.
fn find_code(
    call: &NativeCallContext,
    name: &str,
    output: &mut ScriptOutput,
) -> Result<Option<FnPtr>> {
    if let Some(code) = output.new_cues.get(name).or(output.earlier_cues.get(name)) {
        return Ok(Some(code.clone()));
    }
    let known = output.earlier_cues.keys().chain(output.new_cues.keys());
    let error = Diagnostic::error(format!("no cue named {name:?} has code"))
        .hint(format!("define it with cue({name:?}, || {{ ... }})"))
        .suggest(name, known.map(|known| &**known));
    let is_saved_console = !output.lower_layers.is_empty();
    if !is_saved_console {
        return Err(error);
    }
    let span = output.sources.call_span(call);
    let warning = error.or_at(span.as_ref()).into_warning();
    output.missed_cues.entry(name.into()).or_insert(warning);
    Ok(None)
}
