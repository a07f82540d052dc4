site_name: sklearn_stability
site_description: Proven bounds on a model's future error when the rows are a dependent time series
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            merge_init_into_class: true
            separate_signature: true
nav:
  - Getting started: index.md
  - Guide:
      - records.md
      - record-inputs.md
      - walk-forward.md
      - other-tools.md
      - mixing.md
      - certificates.md
      - losses.md
      - what-voids.md
      - estimators.md
      - time.md
      - model-selection.md
      - scaling.md
      - diagnostics.md
      - plots.md
      - report.md
      - measured-stability.md
      - storage.md
  - Figures:
      - tightness.md
      - record-figures.md
      - coverage.md
      - backtest.md
      - speed.md
  - Proofs:
      - proofs/setting.md
      - proofs/stability.md
      - proofs/betting.md
      - proofs/sequential.md
      - proofs/pac-bayes.md
      - proofs/transfer.md
      - proofs/early-rows-and-seasons.md
      - proofs/panels.md
      - proofs/centre.md
      - proofs/gain.md
      - proofs/error-limit.md
      - proofs/monitor.md
      - proofs/long-run.md
      - proofs/perceptron.md
      - papers.md
      - errata.md
  - api.md
  - contributing.md
