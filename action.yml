name: kmquant
description: Fail if an image in a folder could be smaller, and post a summary of the check
branding:
  icon: image
  color: orange

inputs:
  path:
    description: The folder or file to check
    default: .
  config:
    description: The settings file, if it is not the repository's kmquant.toml or pyproject.toml
    default: ""

# Values reach the scripts through `env` alone, so that the shell never reads them as code.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.13"
        # The job's later steps keep their own Python. This also leaves LD_LIBRARY_PATH unset, which
        # this Python needs in a container or on a self-hosted runner, so each step below sets it.
        update-environment: false

    - name: Install kmquant
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        libraries=$(dirname "$PYTHON")/../lib
        export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        # -I keeps the files of the checked repository off Python's path.
        venv=$RUNNER_TEMP/kmquant-venv
        scripts=$venv/bin
        if [ "$RUNNER_OS" = Windows ]; then scripts=$venv/Scripts; fi
        "$PYTHON" -I -m venv "$venv"
        "$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "python=$scripts/python" >>"$GITHUB_OUTPUT"
        echo "libraries=$LD_LIBRARY_PATH" >>"$GITHUB_OUTPUT"

    - name: Check the images
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LIBRARIES: ${{ steps.install.outputs.libraries }}
        IMAGES: ${{ inputs.path }}
        CONFIG: ${{ inputs.config }}
      run: |
        export LD_LIBRARY_PATH=$LIBRARIES
        summary=$RUNNER_TEMP/kmquant-summary.md
        rm -f "$summary"
        status=0
        "$PYTHON" -I -m kmquant compress --check --report "$summary" \
          ${CONFIG:+"--config=$CONFIG"} -- "$IMAGES" || status=$?
        if [ -f "$summary" ]; then cat "$summary" >>"$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
