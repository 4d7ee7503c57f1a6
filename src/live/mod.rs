pub struct Options {
    pub inputs: crate::session::Inputs,
    pub shaders: Option<std::path::PathBuf>,
    pub size: Option<[u32; 2]>,
    pub name: Option<String>,
}
pub fn run(_: Options) -> anyhow::Result<()> {
    Ok(())
}
pub mod socket {
    pub struct R {
        pub warnings: Vec<String>,
        pub lines: Vec<String>,
        pub errors: Vec<String>,
    }
    pub fn send(_: Option<&str>, _: &str) -> anyhow::Result<R> {
        todo!()
    }
}
