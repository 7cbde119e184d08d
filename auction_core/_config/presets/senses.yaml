# Which sense a marked word has in its context.
task: senses

model:
  ridge: auto

auction:
  fallback: [svm]  # the remainder, if it is refused on little data
  batch: 200
  ridge: 1
  min_bid: 1e-8
  max_terms: 50

features:
  slots:
    use: spans
    options:
      spans: [[0, 0], [-1, -1], [1, 1], [-2, -2], [2, 2], [-1, 0], [0, 1], [-2, 0], [0, 2], [-1, 1]]
      join: true
  neighbours: {use: spans, options: {spans: [[-1, -1], [1, 1], [-2, -2], [2, 2]]}}
  nearby:     {use: spans, options: {spans: [[-3, -1], [1, 3], [-7, 7]]}}

  phrases:      {use: bag, options: {group: slots, idf: none}}
  near_words:   {use: bag, options: {group: nearby}}
  words:        {use: bag}
  characters:   {use: bag, options: {unit: character, lengths: [4], min_count: 2}}
  states:       {use: pooled, options: {group: neighbours, common: 0}}
  near_meaning: {use: pooled, options: {group: nearby}}
  meaning:      {use: pooled}

  # Classifiers. Each is one candidate, tested on texts that it has not seen.
  svm:
    use: svm
    options:
      group:
        phrases: 1
        words: 1
        characters: 1
        near_words: 0.7
        states: 0.7
        near_meaning: 0.7
        meaning: 0.7
      cost: 0.3
      bayes: 0.5
      forward: true
  naive_bayes: {use: naive_bayes, options: {group: [phrases, near_words, words], smoothing: 0.05, forward: true}}

experts:
  classifier: {use: raw, share: 12, options: {group: svm}}
  scores:  {use: raw, share: 2, options: {group: naive_bayes, bundle: whole}}
  states:  {use: raw, options: {group: [states, meaning], bundle: 10}}
  phrases: {use: raw, options: {group: [phrases, words], limit: 100}}
