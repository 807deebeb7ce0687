# Each hook runs the `alc` on the PATH.
- id: alc-check
  name: alc check
  entry: alc check
  language: system
  files: (?i)\.alb?$
- id: alc-fmt
  name: alc fmt
  entry: alc fmt
  language: system
  files: (?i)\.al$
- id: alc-drift
  name: generated code is as alc wrote it
  entry: alc check
  language: system
  files: \.(rs|py|m?ts)$
