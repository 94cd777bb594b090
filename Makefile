# docs/testing.md says what each target needs.

# Where `make tools` installs the programs that the system's packages lack.
TOOLS ?= $(CURDIR)/target/tools
AARCH64 := aarch64-unknown-linux-gnu
# These are type-checked only, since linking needs their own systems' libraries.
OTHER_SYSTEMS := x86_64-pc-windows-msvc x86_64-apple-darwin
WITH_TOOLS := PATH="$(TOOLS)/python/bin:$(TOOLS)/actionlint/bin:$$PATH" NODE_PATH="$(TOOLS)/node_modules"

.PHONY: build test lint interop aarch64 portable fuzz tools bench gallery goldens

build:
	cargo build --release

test:
	cargo test

lint: tools
	cargo fmt --check
	cargo clippy --all-targets -- -D warnings
	cargo clippy --test interop -- -D warnings
	$(WITH_TOOLS) mypy --strict --allow-untyped-calls --cache-dir "$(TOOLS)/mypy" tests

interop: tools aarch64 portable
	$(WITH_TOOLS) FACETRY_AARCH64="$(TOOLS)/build/$(AARCH64)/debug/facetry" cargo test --test interop

# Another version of the compiler builds it, at another level, which the bytes must not depend on either.
aarch64: tools
	PATH="$(TOOLS)/rust/bin:$$PATH" CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
		CARGO_PROFILE_DEV_OPT_LEVEL=1 CARGO_BUILD_BUILD_DIR="$(TOOLS)/build" \
		cargo build --target $(AARCH64) --target-dir "$(TOOLS)/build"

portable: tools
	PATH="$(TOOLS)/rust/bin:$$PATH" CARGO_BUILD_BUILD_DIR="$(TOOLS)/build" \
		cargo check $(OTHER_SYSTEMS:%=--target %) --target-dir "$(TOOLS)/build"

tools: $(TOOLS)/installed

$(TOOLS)/installed: Makefile tests/interop/requirements.txt
	python3 -m venv "$(TOOLS)/python"
	"$(TOOLS)/python/bin/pip" install --quiet --requirement tests/interop/requirements.txt
	npm install --silent --prefix "$(TOOLS)" gltf-validator@2.0.0-dev.3.10
	micromamba create --quiet --yes --prefix "$(TOOLS)/actionlint" --channel conda-forge actionlint
	micromamba create --quiet --yes --prefix "$(TOOLS)/rust" --channel conda-forge rust=1.94 \
		$(patsubst %,rust-std-%=1.94,$(AARCH64) $(OTHER_SYSTEMS))
	touch $@

bench:
	cargo bench

fuzz:
	MUTANTS=$${MUTANTS:-5000} cargo test --test robust mutants -- --nocapture

gallery:
	REDRAW=1 cargo test --test render gallery

goldens: gallery
	cargo run -- test tests/goldens/facetry.toml --update
