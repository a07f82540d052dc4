site_name: sklearn_stability
site_description: Proven bounds on a model's future error when the rows are a dependent time series
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.tabs, content.code.copy]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - tables
  - def_list
  - pymdownx.superfences
  - toc: {permalink: true}
hooks: [docs/gallery.py]
exclude_docs: |
  gallery.py
  __pycache__/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 2
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            merge_init_into_class: true
            separate_signature: true
            filters: ["!^_"]
            inherited_members: [fit, fold_table, residual_dependence]
nav:
  - Start:
      - index.md
      - glossary.md
  - Tutorials:
      - tutorials/first-certificate.md
      - tutorials/weekly-refit.md
      - tutorials/trending-quantile.md
  - Examples: examples/index.md
  - Guide:
      - Prepare the data:
          - time.md
          - losses.md
      - Judge forecasts:
          - records.md
          - record-inputs.md
          - walk-forward.md
      - Certify a model:
          - certificates.md
          - mixing.md
          - estimators.md
          - model-selection.md
          - what-voids.md
          - diagnostics.md
      - Present and deploy:
          - report.md
          - plots.md
          - scaling.md
          - storage.md
  - Measurements:
      - tightness.md
      - coverage.md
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
      - proofs/rounding.md
      - proofs/entropy-mixture.md
      - papers.md
      - errata.md
  - API:
      - api/records.md
      - api/models.md
      - api/certificates.md
      - api/rows.md
      - api/mixing.md
      - api/losses.md
      - api/diagnostics.md
      - api/report.md
      - api/bounds.md
  - contributing.md
