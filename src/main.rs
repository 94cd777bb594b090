#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: facetry::cli::HugePages = facetry::cli::HugePages;

fn main() -> std::process::ExitCode {
    facetry::cli::main()
}
