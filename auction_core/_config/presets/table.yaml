# A number or a class from a table of numbers, factors and dates.
task: table

auction:
  passes: [1e-10, 1e-4, 0.25]
  max_terms: 150

features:
  inputs: {use: columns}

experts:
  raw: {use: raw, revisit: true, options: {group: inputs}}
