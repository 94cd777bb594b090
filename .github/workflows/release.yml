# Pushing a tag such as v0.2.0 builds the binaries, checks that each draws the golden pictures, and drafts a release.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      # The C library is the system's own, and is not ours to hand out. See build.rs.
      RUSTFLAGS: -C target-feature=-crt-static
      PACKAGE: facetry-${{ github.ref_name }}-${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
      - run: cargo install --locked --path . --root "$PACKAGE" --no-track
      - name: Check the version and the golden pictures
        run: |
          test "$("$PACKAGE/bin/facetry" --version)" = "facetry ${GITHUB_REF_NAME#v}"
          "$PACKAGE/bin/facetry" test tests/goldens/facetry.toml
      - name: Pack it with its manual and completions
        run: |
          "$PACKAGE/bin/facetry" man -o "$PACKAGE/share/man/man1"
          mkdir "$PACKAGE/completions"
          for shell in bash zsh fish powershell; do
            "$PACKAGE/bin/facetry" completions "$shell" > "$PACKAGE/completions/facetry.$shell"
          done
          cp README.md CHANGELOG.md LICENSE-* "$PACKAGE"
          tar -czf "$PACKAGE.tar.gz" "$PACKAGE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: ${{ env.PACKAGE }}.tar.gz
  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum ./*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --notes "See CHANGELOG.md." ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
