//! The one Rhai engine, with our functions and its limits on sizes.

use std::sync::LazyLock;

use rhai::{Engine, EvalAltResult, FLOAT, INT, ImmutableString, OptimizationLevel};

use super::{bindings, colors, cues, feeds, imports, limits, output, shapes, signals, transition};

pub type RhaiResult<T> = Result<T, Box<EvalAltResult>>;

const MAX_STRING_BYTES: usize = 1 << 20;

/// The engine that all threads share. What belongs to one run is in thread-local storage.
pub static ENGINE: LazyLock<Engine> = LazyLock::new(build);

/// Replaces `sleep`, `pad` and `replace`, whose stock versions can run or grow without limit within a single step.
fn replace_unbounded_functions(engine: &mut Engine) {
    let refusal = || -> RhaiResult<()> {
        Err("scripts cannot sleep; use `time` or a signal to make things happen later".into())
    };
    engine
        .register_fn("sleep", move |_: INT| refusal())
        .register_fn("sleep", move |_: FLOAT| refusal());
    engine
        .register_fn("pad", pad)
        .register_fn("replace", replace);
    engine.register_fn(
        "replace",
        |text: &mut ImmutableString, old: char, new: &str| replace(text, &old.to_string(), new),
    );
}

fn check_length(bytes: usize) -> RhaiResult<()> {
    if bytes > MAX_STRING_BYTES {
        Err("the string would be longer than the limit of 1 MiB".into())
    } else {
        Ok(())
    }
}

fn pad(text: &mut ImmutableString, length: INT, padding: &str) -> RhaiResult<()> {
    let missing = usize::try_from(length)
        .unwrap_or(0)
        .saturating_sub(text.chars().count());
    check_length(missing)?;
    *text = text
        .chars()
        .chain(padding.chars().cycle().take(missing))
        .collect();
    Ok(())
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> RhaiResult<()> {
    check_length(text.matches(old).count().saturating_mul(new.len()))?;
    *text = text.as_str().replace(old, new).into();
    Ok(())
}

fn build() -> Engine {
    let mut engine = Engine::new();
    engine
        // Fast operators and the optimizer would do `1 / 2` in integers before our division is asked.
        .set_fast_operators(false)
        .set_optimization_level(OptimizationLevel::None)
        .set_max_call_levels(64)
        .set_max_expr_depths(512, 512)
        .set_max_string_size(MAX_STRING_BYTES)
        .set_max_array_size(100_000)
        .set_max_map_size(10_000)
        .set_max_variables(1000)
        .set_max_modules(200)
        // The memory that `eval` and `curry` take cannot be counted.
        .disable_symbol("eval")
        .disable_symbol("curry")
        .set_module_resolver(imports::ImportResolver)
        .on_progress(limits::check)
        .on_print(output::print)
        .on_debug(|text, _, _| output::print(text));
    replace_unbounded_functions(&mut engine);
    signals::register(&mut engine);
    shapes::register(&mut engine);
    colors::register(&mut engine);
    feeds::register(&mut engine);
    cues::register(&mut engine);
    transition::register(&mut engine);
    bindings::register(&mut engine);
    engine
}
