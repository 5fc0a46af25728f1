# `files` passes over hidden files and folders, as a run over a directory does.
# `--` lets a file's name start with a dash. It is in `args` and not in `entry`, because a user's
# own `args` come after `entry`, and have to be read as options.
- id: kmquant
  name: kmquant
  description: Shrink images in place
  entry: kmquant compress --in-place
  args: ["--"]
  language: python
  files: (?is)^(?!(.*/)?\.).*\.(a?png|gif|webp|jpe?g)$
  require_serial: true
- id: kmquant-check
  name: kmquant (check)
  description: Fail if an image could be smaller
  entry: kmquant compress --check
  args: ["--"]
  language: python
  files: (?is)^(?!(.*/)?\.).*\.(a?png|gif|webp|jpe?g)$
  require_serial: true
