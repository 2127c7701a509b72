# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
name: tcroce lab
description: Run tests that need RDMA in a throwaway VM, and show the programs' RDMA mistakes.

inputs:
  run:
    description: The shell commands to run in the lab.
    required: true
  options:
    description: Options of tcroce-lab, as a shell would split them.
    default: --strict --timeout 30m

outputs:
  kept:
    description: The directory with the console logs, the findings and the timeline.
    value: ${{ steps.set-up.outputs.kept }}

runs:
  using: composite
  steps:
    - id: set-up
      shell: bash
      env:
        OPTIONS: ${{ inputs.options }}
      run: '"$GITHUB_ACTION_PATH/set-up"'

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ~/.cache/tcroce
        key: ${{ steps.set-up.outputs.key }}

    - shell: bash
      env:
        OPTIONS: ${{ inputs.options }}
      run: '"$GITHUB_ACTION_PATH/lab" --prepare'

    # Before the tests, so that it is saved even if they fail.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ~/.cache/tcroce
        key: ${{ steps.set-up.outputs.key }}

    - shell: bash
      env:
        OPTIONS: ${{ inputs.options }}
        COMMANDS: ${{ inputs.run }}
        KEPT: ${{ steps.set-up.outputs.kept }}
      run: '"$GITHUB_ACTION_PATH/lab" --keep "$KEPT" -- bash -eo pipefail -c "$COMMANDS"'

    - if: always()
      shell: bash
      env:
        KEPT: ${{ steps.set-up.outputs.kept }}
      run: '"$GITHUB_ACTION_PATH/annotate" "$KEPT"'
