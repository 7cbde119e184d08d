# A label for every token, such as its part of speech.
task: tagging
data: {prefer: labels}

auction:
  batch: 200
  ridge: 1
  sample: 20000

features:
  state:  {use: states}
  near:   {use: window, options: {group: state, offsets: [-1, 1, -2, 2]}}
  usage:  {use: usage}
  word:   {use: indicators, options: {forms: [lower]}}
  words:  {use: window, options: {group: word, offsets: [0, -1, 1, -2, 2]}}
  pairs:  {use: ngrams, options: {group: word, offsets: [[-1, 0], [0, 1]]}}
  shape:  {use: indicators, options: {forms: [shape]}}
  shapes: {use: window, options: {group: shape, offsets: [0, -1, 1]}}
  patterns: {use: ngrams, options: {group: shape, offsets: [[-1, 0], [0, 1], [-1, 0, 1]]}}
  affixes:
    use: indicators
    options: {forms: [exact, suffix1, suffix2, suffix3, suffix4, prefix1, prefix2, prefix3, prefix4]}

experts:
  usage: {use: raw, options: {group: usage, bundle: whole}}
  state: {use: raw, options: {group: [state, near], bundle: 100}}
  shape: {use: raw, options: {group: [shapes, affixes], limit: 10}}

model:
  # The first two matter only on small data, where too little can pass a test.
  background: [state, usage, words, pairs, shapes, patterns, affixes]
