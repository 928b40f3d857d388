site_name: Truemark
site_description: Landmark ground truth, from a folder of images to a checked data set
# So that the built pages also open straight from the disk.
use_directory_urls: false
exclude_docs: scripts/
hooks: [docs/scripts/generated_pages.py]
watch: [README.md, CHANGELOG.md, aam, annotate]

nav:
  - Learn: [index.md, tutorial.md, glossary.md]
  - Do a job: [collection.md, reader-study.md, algorithm.md, from-tpsdig.md, from-deeplabcut.md]
  - "Look up: labels and shapes": [labelling.md, checking.md, dataset.md, curves.md]
  - "Look up: files": [images.md, formats.md, storage.md]
  - "Look up: errors and models":
      [statistics.md, scoring.md, fitters.md, cascade.md, evaluation.md]
  - "Look up: scripts": [reference.md, python.md, api/annotate.md, api/aam.md]
  - The project: [benchmarks.md, papers.md, architecture.md, changelog.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # Or each page would fetch a script from another site.
  navigation_depth: 3
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters:
              - "!^_"
              # A study's methods for the rest of Truemark, not for scripts.
              - "!^(append|commit|current_id|facts|now|setting)$"
              - "!^(labelling_at|labels_on|stored_labellings)$"
            heading_level: 3
            members_order: source
            show_bases: false
            show_root_heading: true
            show_source: false
