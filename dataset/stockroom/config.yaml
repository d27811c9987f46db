version: 1
name: stockroom
description: A command-line stock ledger that grows from counting to costing to reordering.
category: data-processing
difficulty: Easy
entry_file: stockroom
timeout: 30
python_version: "3"
tags: [cli, csv]

static_assets:
  catalog:
    path: catalog

markers:
  rounding:
    description: Money that does not come out in whole cents.
    group: Functionality

checkpoints:
  checkpoint_1: {version: 1, order: 1, state: Core Tests}
  checkpoint_2: {version: 1, order: 2, state: Core Tests}
  checkpoint_3: {version: 1, order: 3, state: Core Tests}
