- id: kmquant
  name: kmquant
  description: Shrink PNG and GIF files in place
  entry: kmquant compress --in-place
  language: python
  files: (?i)\.(a?png|gif)$
  require_serial: true
- id: kmquant-check
  name: kmquant (check)
  description: Fail if a PNG or GIF file could be smaller
  entry: kmquant compress --check
  language: python
  files: (?i)\.(a?png|gif)$
  require_serial: true
