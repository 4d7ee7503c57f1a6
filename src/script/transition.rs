//! `wait`, `glide` and `dissolve`: the script functions that say how one change arrives.

use rhai::{Dynamic, Engine, NativeCallContext};

use super::output::with_current_call;
use super::signals;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Choice, Group, LookNode, Number, Value, Wait};

/// The transition that an input or a saved script asks for. What is `None` is as `stage()` has it.
#[derive(Clone, Copy, Default)]
pub struct TransitionRequest {
    pub wait: Option<Wait>,
    /// In beats.
    pub glide: Option<f64>,
    /// In beats.
    pub dissolve: Option<f64>,
}

impl TransitionRequest {
    /// This request, with its gaps filled from `lower`.
    pub fn over(self, lower: Self) -> Self {
        Self {
            wait: self.wait.or(lower.wait),
            glide: self.glide.or(lower.glide),
            dissolve: self.dissolve.or(lower.dissolve),
        }
    }
}

/// `given` as a number of beats that the stage's setting `param` would accept.
fn beats(param: &str, given: &Dynamic) -> Result<f64> {
    let Some(beats) = signals::to_constant(given) else {
        return Err(Diagnostic::error(format!(
            "`{param}` takes a plain number of beats"
        )));
    };
    let key = LookNode::defaults(Group::Stage).key(param);
    key.param()
        .accept(Value::Numbers(vec![Number::constant(beats)]))?;
    Ok(beats)
}

pub fn register(engine: &mut Engine) {
    engine.register_fn("wait", |call: NativeCallContext, until: &str| {
        with_current_call(&call, |output| {
            output.transition.wait = Some(Wait::parse(until)?);
            Ok(())
        })
    });
    engine.register_fn("glide", |call: NativeCallContext, given: Dynamic| {
        with_current_call(&call, |output| {
            output.transition.glide = Some(beats("glide", &given)?);
            Ok(())
        })
    });
    engine.register_fn("dissolve", |call: NativeCallContext, given: Dynamic| {
        with_current_call(&call, |output| {
            output.transition.dissolve = Some(beats("dissolve", &given)?);
            Ok(())
        })
    });
}
