site_name: Jupyter game kit
site_dir: build/manual
strict: true
use_directory_urls: false # so that the manual also opens from a disk
exclude_docs: |
  screenshots.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # or each page would fetch fonts from another host
  features: [content.code.copy, navigation.footer, navigation.tabs]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
extra_css: [manual.css]

markdown_extensions:
  - attr_list
  - mkdocs-click
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
  - pymdownx.snippets: { check_paths: true }
  - toc: { permalink: true }

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Instructors:
      - instructors/release.md
      - instructors/hand-out.md
      - instructors/import.md
      - instructors/grade.md
      - instructors/held-back.md
      - instructors/mark.md
      - instructors/report.md
      - instructors/export.md
      - instructors/canvas.md
      - instructors/late.md
      - instructors/groups.md
      - instructors/copying.md
      - instructors/events.md
      - instructors/totals.md
      - instructors/hub.md
      - instructors/site.md
      - instructors/gradescope.md
      - instructors/windows-and-macos.md
      - instructors/nbgrader.md
      - instructors/upgrade.md
  - Authors:
      - authors/write.md
      - authors/first-year.md
      - authors/choices.md
      - authors/tables-and-plots.md
      - authors/stronger-checks.md
      - authors/refused.md
      - authors/otter.md
      - authors/versions.md
      - authors/vary-bounty.md
  - Students:
      - students/start.md
      - students/hub.md
      - students/checks.md
      - students/boards.md
  - The curious:
      - curious/demo.md
      - curious/play.md
      - architecture.md
      - benchmarks.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/statuses.md
      - reference/limits.md
      - reference/assignment.md
      - reference/checks.md
      - reference/grading.md
      - reference/confinement.md
      - reference/lms.md
      - reference/marks.md
      - reference/marking.md
      - reference/pages.md
      - reference/similarity.md
      - reference/site.md
      - reference/hub.md
      - reference/games.md
      - reference/platforms.md
      - reference/formats.md
      - reference/glossary.md
  - Changes: changes.md
