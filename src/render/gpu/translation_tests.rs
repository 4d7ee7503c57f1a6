//! Checks that every shader translates to MSL and HLSL, because tests cannot run Metal or DirectX 12.

use std::collections::BTreeSet;

use naga::back::{PipelineConstants, hlsl, msl, pipeline_constants};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::{PassKind, Shaders};

/// Translates each entry point of `text` to MSL and to HLSL. `constants` set its WGSL overrides.
fn translate(text: &str, constants: &[(&str, f64)]) -> Vec<[String; 2]> {
    let module = naga::front::wgsl::parse_str(text).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::default())
        .validate(&module)
        .unwrap();
    let is_declared = |name: &str| {
        module
            .overrides
            .iter()
            .any(|(_, constant)| constant.name.as_deref() == Some(name))
    };
    let declared = constants.iter().filter(|(name, _)| is_declared(name));
    let constants: PipelineConstants = declared
        .map(|&(name, value)| (name.into(), value))
        .collect();
    let entry_point = |entry: &naga::EntryPoint| {
        let chosen = Some((entry.stage, entry.name.as_str()));
        let (module, info) =
            pipeline_constants::process_overrides(&module, &info, chosen, &constants).unwrap();

        let options = msl::Options {
            lang_version: (2, 0),
            ..Default::default()
        };
        let (metal, translation) =
            msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(
            translation.entry_point_names.iter().all(Result::is_ok),
            "{}",
            entry.name
        );

        let mut direct3d = String::new();
        let reflection = hlsl::Writer::new(&mut direct3d, &Default::default(), &Default::default())
            .write(&module, &info, None)
            .unwrap();
        assert!(
            reflection.entry_point_names.iter().all(Result::is_ok),
            "{}",
            entry.name
        );
        [metal, direct3d]
    };
    module.entry_points.iter().map(entry_point).collect()
}

#[test]
fn every_shader_translates_to_msl_and_hlsl() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders");
    let read = |name: &str| std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    let mut texts: BTreeSet<String> = PassKind::ALL
        .map(|pass| Shaders::default().wgsl(pass))
        .into();
    texts.extend([
        read("deform.wgsl"),
        read("screen_geometry.wgsl") + read("kernels.wgsl").as_str(),
    ]);
    for entry in std::fs::read_dir(folder).unwrap() {
        let file = read(entry.unwrap().file_name().to_str().unwrap());
        assert!(
            texts.iter().any(|text| text.contains(&file)),
            "no pass has this shader:\n{file}"
        );
    }
    for text in &texts {
        for (is_rich, view) in [(0.0, 0.0), (1.0, 1.0), (1.0, 2.0)] {
            let constants = [
                ("RICH", is_rich),
                ("PLAIN", 1.0 - is_rich),
                ("VIEW", view),
                ("FARTHEST", 1e3),
                ("BOX_MARGIN", 1e-4),
                ("CLUSTER_FACES", 64.0),
            ];
            let translated = translate(text, &constants);
            assert!(
                !translated.is_empty()
                    && translated.iter().flatten().all(|code| code.contains('{'))
            );
        }
    }
}
