//! Holds the imports between the folders of `src` to the table in `docs/architecture.md`, and
//! gives each type a name of its own.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Each folder, and the folders that it may use. It may also use whatever those may use.
const FOLDERS: [(&str, &[&str]); 9] = [
    ("base", &[]),
    ("engine", &["base"]),
    ("assets", &["engine"]),
    ("script", &["assets"]),
    ("render", &["assets"]),
    ("export", &["render"]),
    ("session", &["script"]),
    ("api", &["session", "export"]),
    ("app", &["session", "export"]),
];

/// The modules inside a folder, lowest first. Each may use only those before it.
const INNER_ORDERS: [(&str, &[&str]); 2] = [
    (
        "engine",
        &[
            "mesh",
            "camera",
            "look",
            "audio",
            "shapes",
            "scene",
            "occlusion",
            "lighting",
            "lines",
            "coherence",
            "marks",
            "display",
            "drawing",
            "dabs",
            "stroke",
            "simplify",
            "pipeline",
            "inspect",
        ],
    ),
    ("app", &["protocol", "live", "console", "lsp", "cli"]),
];

/// What the engine may not mention: files, the clock, processes, the GPU, windows and scripts.
const FORBIDDEN_IN_ENGINE: [&str; 9] = [
    "std::fs",
    "Instant",
    "SystemTime",
    "std::process",
    "std::env",
    "wgpu::",
    "winit::",
    "ratatui::",
    "rhai::",
];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Every Rust file under `folder` but the tests, which may use any folder.
fn product_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path
            .file_stem()
            .unwrap()
            .to_string_lossy()
            .ends_with("tests")
        {
            continue;
        }
        if path.is_dir() {
            files.extend(product_files(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// The code of a file without its comments and its module of tests.
fn product_code(text: &str) -> String {
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = before_tests
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    code.collect::<Vec<_>>().join("\n")
}

fn folder_may_use(user: &str, used: &str) -> bool {
    let (_, direct) = FOLDERS.iter().find(|(name, _)| *name == user).unwrap();
    user == used || direct.iter().any(|lower| folder_may_use(lower, used))
}

/// Whether the module `user` may use `used`. Both are paths from the crate's root.
fn module_may_use(user: &[&str], used: &[&str]) -> bool {
    if user[0] != used[0] {
        return folder_may_use(user[0], used[0]);
    }
    let Some((_, order)) = INNER_ORDERS.iter().find(|(folder, _)| *folder == user[0]) else {
        return true;
    };
    let rank = |path: &[&str]| order.iter().position(|module| path.get(1) == Some(module));
    matches!((rank(user), rank(used)), (Some(user), Some(used)) if used <= user)
}

/// The paths that follow `crate::` in `code`. In `a::{b, c::d}` they are `a::b` and `a::c::d`.
fn crate_paths(code: &str) -> Vec<String> {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let mut paths = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let (prefix, after) = rest.split_at(rest.find(|c| !is_in_path(c)).unwrap_or(rest.len()));
        match after.strip_prefix('{') {
            Some(list) if prefix.is_empty() || prefix.ends_with("::") => {
                let items = list.split('}').next().unwrap().split(',').map(str::trim);
                paths.extend(
                    items
                        .filter(|item| !item.is_empty())
                        .map(|item| format!("{prefix}{item}")),
                );
            }
            _ => paths.push(prefix.to_owned()),
        }
    }
    paths
}

/// What `code` may not use, if it is in the file `name`, such as `engine/lines/join.rs`.
fn violations(name: &str, code: &str) -> Vec<String> {
    let user: Vec<&str> = name.trim_end_matches(".rs").split(['/', '\\']).collect();
    let mut found = crate_paths(code);
    found.retain(|path| !module_may_use(&user, &path.split("::").collect::<Vec<_>>()));
    if user[0] == "engine" {
        found.extend(
            FORBIDDEN_IN_ENGINE
                .into_iter()
                .filter(|word| code.contains(word))
                .map(String::from),
        );
    }
    found
}

#[test]
fn the_source_has_nine_folders_and_no_others() {
    for entry in fs::read_dir(source_folder()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let is_listed = FOLDERS.iter().any(|(folder, _)| *folder == name);
        assert!(
            is_listed || ["lib.rs", "main.rs", "testing.rs"].contains(&name.as_str()),
            "{name}"
        );
    }
}

#[test]
fn every_folder_uses_only_those_below_it() {
    let mut report = Vec::new();
    for (folder, _) in FOLDERS {
        for path in product_files(&source_folder().join(folder)) {
            let name = path
                .strip_prefix(source_folder())
                .unwrap()
                .to_str()
                .unwrap();
            let code = product_code(&fs::read_to_string(&path).unwrap());
            report.extend(
                violations(name, &code)
                    .iter()
                    .map(|used| format!("{name} uses {used}")),
            );
        }
    }
    assert!(report.is_empty(), "{}", report.join("\n"));
}

#[test]
fn an_import_against_the_order_is_found() {
    let code = "use crate::engine::{mesh, stroke::Pen};\nuse crate::base::random;\ncrate::script::run(); std::fs::read()";
    assert_eq!(
        violations("engine/lines/join.rs", code),
        ["engine::stroke::Pen", "script::run", "std::fs"]
    );
    assert_eq!(
        violations("app/live/mod.rs", "crate::app::console::run"),
        ["app::console::run"]
    );
    assert_eq!(
        violations("session/mod.rs", "use crate::{render, assets};"),
        ["render"]
    );
}

/// The name of the type that a line declares at the top level of its file, directly or by a macro.
fn declared_type(line: &str) -> Option<&str> {
    const OPENINGS: [&str; 6] = [
        "struct ",
        "enum ",
        "trait ",
        "type ",
        "parameters!(",
        "choices!(",
    ];
    let declaration = match line.split_once(' ') {
        Some((visibility, rest)) if visibility.starts_with("pub") => rest,
        _ => line,
    };
    let rest = OPENINGS
        .iter()
        .find_map(|opening| declaration.strip_prefix(opening))?;
    rest.split(|c: char| !c.is_alphanumeric()).next()
}

#[test]
fn no_two_types_share_a_name() {
    // `platform` declares a type once for each operating system.
    let platform = source_folder().join("base").join("platform");
    let mut files = product_files(&source_folder());
    files.retain(|file| !file.starts_with(&platform));

    let mut file_of_type = HashMap::new();
    for file in &files {
        let code = product_code(&fs::read_to_string(file).unwrap());
        for name in code.lines().filter_map(declared_type) {
            if let Some(other) = file_of_type.insert(name.to_owned(), file) {
                panic!("`{name}` is declared in both {other:?} and {file:?}");
            }
        }
    }
}
