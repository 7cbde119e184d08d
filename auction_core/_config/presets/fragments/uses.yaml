# Featurizers that the core puts into a config on the user's behalf.

# For the columns of data.force.
forced: {use: columns, options: {baseline: true}}

# What a plugin's experts are offered in the conformance checks.
conformance: {use: columns}

# The representations of a DocumentIndex, by name.
representations:
  binary: {use: bag, options: {tf: binary, idf: none}}
  count: {use: bag, options: {tf: count, idf: none}}
  tfidf: {use: bag}
  characters: {use: bag, options: {unit: character, lengths: [3, 4, 5]}}
  summary: {use: summary}
  pooled: {use: pooled}
