# A label for each text, with the help of a pretrained encoder. It needs the extra [encoder].
task: documents

model:
  ridge: auto
  scope: encoder  # Confidence falls on a text that is unlike any training text.

auction:
  fallback: [logistic]  # the remainder, if it is refused on little data
  batch: 200
  ridge: 1
  min_bid: 1e-8
  max_terms: 50

features:
  encoder:
    use: text_encoder
    options: {model: sentence-transformers/all-MiniLM-L6-v2}
  words:      {use: bag}
  pairs:      {use: bag, options: {lengths: [2], min_count: 2}}
  characters: {use: bag, options: {unit: character, lengths: [4], min_count: 2}}
  summary:    {use: summary}
  inputs:     {use: columns}

  # Classifiers. Each is one candidate, tested on texts that it has not seen.
  logistic:    {use: logistic, options: {group: encoder, forward: true}}
  encoder_svm: {use: svm, options: {group: encoder, forward: true}}
  svm:
    use: svm
    options:
      group: {encoder: 1, words: 1, pairs: 1, characters: 1}
      cost: 0.3
      bayes: 0.75
      forward: true
  nearest:     {use: nearest, options: {group: encoder, forward: true}}
  tfidf_bayes: {use: naive_bayes, options: {group: [words, pairs], smoothing: 0.05, forward: true}}

experts:
  few_texts:  {use: raw, share: 12, max_rows: 5000, options: {group: logistic}}
  classifier: {use: raw, share: 12, options: {group: [encoder_svm, svm]}}
  scores:     {use: raw, share: 3, options: {group: [nearest, tfidf_bayes]}}
  columns:    {use: raw, share: 2, options: {group: inputs}}
  summary:    {use: raw, options: {group: summary}}
  bends:      {use: segments, income: payouts}
