name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, name: linux-x86_64 }
          - { os: ubuntu-24.04-arm, name: linux-arm64 }
          - { os: macos-15-intel, name: macos-x86_64 }
          - { os: macos-15, name: macos-arm64 }
          - { os: windows-latest, name: windows-x86_64 }
          - { os: windows-11-arm, name: windows-arm64 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Build and try the command
        env:
          # So that it runs on a Windows with no Visual C++ runtime.
          RUSTFLAGS: ${{ runner.os == 'Windows' && '-C target-feature=+crt-static' || '' }}
          NAME: minebatch-${{ matrix.name }}
        run: |
          if [ "$RUNNER_OS" = Linux ]; then
            # Zig links against glibc 2.28, so that it runs on RHEL 8 and anything newer.
            pip install cargo-zigbuild ziglang
            target="$(uname -m)-unknown-linux-gnu"
            cargo zigbuild --locked --release --target "$target.2.28"
            install -D "target/$target/release/minebatch" staged/bin/minebatch
          else
            cargo install --locked --no-track --path . --root staged
          fi
          staged/bin/minebatch solve data/square.txt -f judge | diff - data/expected/square.txt
          cp README.md LICENSE-* staged/bin
          python -c 'import os, shutil; shutil.make_archive("dist/" + os.environ["NAME"], "zip" if os.name == "nt" else "gztar", "staged/bin")'
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --manifest-path python/Cargo.toml --out wheels
          manylinux: "2_28"
      - name: Try the wheel
        run: |
          pip install wheels/*.whl
          python -c 'import minebatch; assert minebatch.solve_file("data/square.txt")["clicks"].tolist() == [2, 8]'
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --notes ""
        env:
          GH_TOKEN: ${{ github.token }}
