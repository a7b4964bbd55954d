name: pyrity
description: Gates a Rust port on behaving like the Python it replaces
branding:
  icon: check-circle
  color: yellow

inputs:
  command:
    description: verify, check (run with --locked) or merge (of the shards of this workflow run)
    default: verify
  working-directory:
    description: The folder of pyrity.toml
    default: .
  sandbox:
    description: auto, docker or native
    default: auto
  shard:
    description: I/N, to verify one shard; the step then fails only if there is no verdict
    default: ""
  baseline:
    description: A report.json to ratchet against, relative to the working directory
    default: ""
  artifact:
    description: The name of the uploaded reports
    default: pyrity
  cache:
    description: Whether to cache pyrity and the port's build
    default: "true"

outputs:
  exit-code:
    description: 0 passed, 1 diverged, 2 no verdict, 3 failed for another reason
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: The folder of the reports
    value: ${{ steps.prepare.outputs.reports }}

runs:
  using: composite
  steps:
    - id: prepare
      name: Prepare
      shell: bash
      env:
        ARTIFACT: ${{ inputs.artifact }}
        SHARD: ${{ inputs.shard }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        source=$(find . \( -name target -o -name .git \) -prune -o -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        {
          echo "source=${source:0:32}"
          echo "artifact=$ARTIFACT${SHARD:+-shard-${SHARD%/*}}"
          echo "reports=$(mktemp -d -p "$RUNNER_TEMP")"
          echo "shards=$(mktemp -d -p "$RUNNER_TEMP")"
        } >> "$GITHUB_OUTPUT"

    - name: Cache pyrity
      if: inputs.cache == 'true'
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/pyrity
        key: pyrity-tool-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.source }}

    - name: Install pyrity
      shell: bash
      run: |
        if [ ! -x "$RUNNER_TEMP/pyrity/bin/pyrity" ]; then
          # rustup goes by the working folder, where the port may pin a toolchain that is too old for pyrity.
          cd "$GITHUB_ACTION_PATH"
          if command -v rustup >/dev/null; then
            RUSTUP_TOOLCHAIN=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
            export RUSTUP_TOOLCHAIN
            rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          fi
          cargo install --locked --path . --root "$RUNNER_TEMP/pyrity" --target-dir "$RUNNER_TEMP/pyrity-build"
        fi
        echo "$RUNNER_TEMP/pyrity/bin" >> "$GITHUB_PATH"

    - name: Cache the port's build
      if: inputs.cache == 'true' && inputs.command != 'merge'
      uses: actions/cache@v4
      with:
        path: |
          ~/.cargo/registry
          ${{ inputs.working-directory }}/.pyrity
        key: pyrity-work-${{ runner.os }}-${{ inputs.artifact }}-${{ steps.prepare.outputs.source }}-${{ hashFiles('**/Cargo.toml', '**/Cargo.lock') }}
        restore-keys: pyrity-work-${{ runner.os }}-${{ inputs.artifact }}-${{ steps.prepare.outputs.source }}-

    - name: Download the shards
      if: inputs.command == 'merge'
      uses: actions/download-artifact@v4
      with:
        pattern: ${{ inputs.artifact }}-shard-*
        path: ${{ steps.prepare.outputs.shards }}

    - id: run
      name: Run pyrity
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        SANDBOX: ${{ inputs.sandbox }}
        SHARD: ${{ inputs.shard }}
        BASELINE: ${{ inputs.baseline }}
        REPORTS: ${{ steps.prepare.outputs.reports }}
        SHARDS: ${{ steps.prepare.outputs.shards }}
      run: |
        case "$COMMAND" in
          verify) arguments=() ;;
          check) arguments=(--locked) ;;
          merge) mapfile -t arguments < <(find "$SHARDS" -name report.json) ;;
          *) echo "The input 'command' must be verify, check or merge." >&2; exit 2 ;;
        esac
        code=0
        pyrity "$COMMAND" "${arguments[@]}" --sandbox "$SANDBOX" --out "$REPORTS" \
          ${SHARD:+--shard "$SHARD"} ${BASELINE:+--baseline "$BASELINE"} || code=$?
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        if [ -f "$REPORTS/report.md" ]; then cat "$REPORTS/report.md" >> "$GITHUB_STEP_SUMMARY"; fi
        # The merge judges what a shard found.
        if [ -n "$SHARD" ] && [[ "$code" == [13] ]]; then code=0; fi
        exit "$code"

    - name: Upload the reports
      if: ${{ !cancelled() && steps.run.outputs.exit-code != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.reports }}
        if-no-files-found: ignore
        overwrite: true
