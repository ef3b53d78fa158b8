name: plugin-gen check
description: Fail if a plugin is stale, and put what a pull request changes into the job's summary.
inputs:
  directory:
    description: The folder that holds the config.
    default: "."
  released:
    description: With `true`, also fail if a plugin has changed since its version last moved.
    default: "false"
runs:
  using: composite
  steps:
    - name: Install plugin-gen
      shell: bash
      # It gets an environment of its own, so that its libraries cannot change what the project's code says.
      run: |
        python3 -m venv "$RUNNER_TEMP/plugin-gen"
        "$RUNNER_TEMP/plugin-gen/bin/pip" install --quiet "$GITHUB_ACTION_PATH/../../.."
    - name: Check
      shell: bash
      working-directory: ${{ inputs.directory }}
      env:
        RELEASED: ${{ inputs.released }}
      run: bash "$GITHUB_ACTION_PATH/check.sh" "$RUNNER_TEMP/plugin-gen/bin/plugin-gen"
