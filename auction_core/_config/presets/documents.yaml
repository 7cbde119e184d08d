# A label for each text. The table may have numbers and factors too.
task: documents

model:
  ridge: auto
  scope: words  # Confidence falls on a text whose words are unlike those of every label.

auction:
  fallback: [svm]  # the remainder, if it is refused on little data
  batch: 200
  ridge: 1
  min_bid: 1e-8
  max_terms: 50

features:
  words:      {use: bag}
  pairs:      {use: bag, options: {lengths: [2], min_count: 2}}
  characters: {use: bag, options: {unit: character, lengths: [4], min_count: 2}}
  meaning:    {use: pooled}
  summary:    {use: summary}
  inputs:     {use: columns}

  # Classifiers. Each is one candidate, tested on texts that it has not seen.
  svm:
    use: svm
    options:
      group: {words: 1, pairs: 1, characters: 1, meaning: 0.5}
      cost: 0.3
      bayes: 0.75
      forward: true
  tfidf_bayes: {use: naive_bayes, options: {group: [words, pairs], smoothing: 0.05, forward: true}}

  # These are fitted only for `auction compare`, or if `model.classifier` or an expert names them.
  counts:      {use: bag, options: {tf: count, idf: none, normalize: false}}
  centroid:    {use: centroid, options: {group: words, forward: true}}
  regression:  {use: regression, options: {group: words, forward: true}}
  fisher:      {use: fisher, options: {group: words, forward: true}}
  perceptron:  {use: perceptron, options: {group: words, forward: true}}
  gaussian:    {use: gaussian, options: {group: words, forward: true}}
  naive_bayes: {use: naive_bayes, options: {group: counts, forward: true}}

experts:
  classifier: {use: raw, share: 12, options: {group: svm}}
  scores:  {use: raw, share: 2, options: {group: tfidf_bayes, bundle: whole}}
  columns: {use: raw, share: 2, options: {group: inputs}}
  summary: {use: raw, options: {group: summary}}
  meaning: {use: raw, options: {group: meaning, bundle: 10}}
  words:   {use: raw, options: {group: [words, pairs], limit: 1000}}
  bends:   {use: segments, income: payouts}
