# Any number of labels for each text. Each label has an auction of its own, and all share one alpha.
task: multilabel

data:
  separator: ","  # between the labels in one cell; a list needs none

model:
  ridge: auto

auction:
  fallback: [svm]  # the remainder, if it is refused on little data
  batch: 200
  ridge: 1
  min_bid: 1e-8
  max_terms: 10  # for each label

features:
  words:      {use: bag}
  pairs:      {use: bag, options: {lengths: [2], min_count: 2}}
  characters: {use: bag, options: {unit: character, lengths: [4], min_count: 2}}
  summary:    {use: summary}
  inputs:     {use: columns}
  svm:        {use: svm, options: {group: [words, pairs, characters], cost: 0.05, bayes: 0.5}}

experts:
  classifier: {use: raw, share: 12, options: {group: svm}}
  columns:    {use: raw, share: 2, options: {group: inputs}}
  summary:    {use: raw, options: {group: summary}}
  words:      {use: raw, options: {group: words, limit: 200}}
