fn main() -> std::process::ExitCode {
    facetry::cli::main()
}
