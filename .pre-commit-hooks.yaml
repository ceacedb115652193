- id: envkit-lock-check
  name: envkit lock --check
  description: Fails, offline, when a lock no longer fits the manifest.
  entry: envkit lock --check
  language: python
  pass_filenames: false
  # A lock also depends on the requirement files and local projects that the manifest names.
  always_run: true
