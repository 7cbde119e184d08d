# A number for each text, such as a review's rating. The table may have numbers and factors too.
task: ratings

model:
  ridge: auto

auction:
  fallback: [regression]  # the remainder, if it is refused on little data
  batch: 200
  min_bid: 1e-8
  max_terms: 50

features:
  words:      {use: bag}
  pairs:      {use: bag, options: {lengths: [2], min_count: 2}}
  characters: {use: bag, options: {unit: character, lengths: [3, 4, 5], min_count: 2}}
  meaning:    {use: pooled}
  summary:    {use: summary}
  inputs:     {use: columns}
  regression:
    use: regression
    options:
      group: {words: 1, pairs: 0.7, characters: 1, meaning: 0.5}
      standardize: true
      ridge: 2
      forward: true

experts:
  classifier: {use: raw, share: 12, options: {group: regression}}
  columns: {use: raw, share: 2, options: {group: inputs}}
  summary: {use: raw, options: {group: summary}}
  meaning: {use: raw, options: {group: meaning, bundle: 10}}
  words:   {use: raw, options: {group: [words, pairs], limit: 1000}}
  curve:   {use: calibration}
  bends:   {use: segments, income: payouts}
