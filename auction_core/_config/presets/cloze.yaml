# The word for a blank, from a given set, and suggestions for the next word. It learns from raw text.
task: cloze

model:
  choices: [of, in, to, for, on, with]
  states: before
  ridge: auto

auction:
  fallback: [svm]  # the remainder, if it is refused on little data
  batch: 200
  ridge: 1
  sample: 40000
  min_bid: 1e-8
  max_terms: 50

features:
  slots:
    use: spans
    options:
      spans: [[-1, -1], [1, 1], [-2, -2], [2, 2], [-2, -1], [1, 2], [-1, 1], [-3, -1], [1, 3]]
      join: true
  nearby:    {use: spans, options: {spans: [[-4, -1], [1, 4], [-8, 8]]}}
  previous:  {use: spans, options: {spans: [[-1, -1]]}}
  following: {use: spans, options: {spans: [[1, 1], [2, 2], [-4, -2]]}}

  phrases: {use: bag, options: {group: slots, idf: none, min_count: 2}}
  words:   {use: bag, options: {group: nearby, min_count: 2}}
  before:  {use: pooled, options: {group: previous, common: 0, min_count: 30}}
  around:  {use: pooled, options: {group: following, common: 0, min_count: 30}}

  # Classifiers. Each is one candidate, tested on texts that it has not seen.
  svm:         {use: svm, options: {group: {phrases: 1.5, words: 0.7}, cost: 0.3, bayes: 0.5, forward: true}}
  naive_bayes: {use: naive_bayes, options: {group: [phrases, words], smoothing: 0.2, forward: true}}

experts:
  classifier: {use: raw, share: 12, options: {group: svm}}
  scores: {use: raw, options: {group: naive_bayes, bundle: whole}}
  states: {use: raw, share: 3, options: {group: [before, around], bundle: 25}}
